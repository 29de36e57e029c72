//! The tags that describe one page's pixels.

use tiff::tags::{CompressionMethod, PhotometricInterpretation as Photometric, Tag};

use crate::read::{ColorModel, Layout, Number};
use crate::tiff_directory::Directory;
use crate::{Error, ErrorKind, Result};

pub(super) struct TiffPage {
    pub layout: Layout,
    pub compression: CompressionMethod,
    pub predictor: u64,
    /// Each sample has strips or tiles of its own.
    pub planar: bool,
    pub ycbcr: bool,
    /// `(height, width)`, if the page is in tiles.
    tile: Option<(usize, usize)>,
    rows_per_strip: u64,
    /// The place of each strip or tile.
    pub offsets: Vec<u64>,
    pub lengths: Vec<u64>,
}

impl TiffPage {
    pub fn read(tags: &mut Directory<'_>, file_len: u64) -> Result<Self> {
        let compression = compression(tags)?;
        let photometric =
            Photometric::from_u16(tags.number(Tag::PhotometricInterpretation, 1)? as u16);
        let layout = layout(tags, photometric, compression)?;
        let tile =
            (tags.number(Tag::TileLength, 0)? as usize, tags.number(Tag::TileWidth, 0)? as usize);
        let tile = (tile != (0, 0)).then_some(tile);
        tile.map_or(Ok(()), |dim| Layout { dim, ..layout.clone() }.check())?;
        let (offsets, lengths) = match tile {
            Some(_) => (Tag::TileOffsets, Tag::TileByteCounts),
            None => (Tag::StripOffsets, Tag::StripByteCounts),
        };
        // Writers leave the tag on pages whose compression has no use for it.
        let predicted = matches!(
            compression,
            CompressionMethod::LZW | CompressionMethod::Deflate | CompressionMethod::OldDeflate
        );
        let page = Self {
            compression,
            predictor: if predicted { tags.number(Tag::Predictor, 1)? } else { 1 },
            planar: layout.samples > 1 && tags.number(Tag::PlanarConfiguration, 1)? == 2,
            ycbcr: photometric == Some(Photometric::YCbCr),
            tile,
            rows_per_strip: tags.number(Tag::RowsPerStrip, u64::MAX)?.min(layout.dim.0 as u64),
            offsets: tags.numbers(offsets)?,
            lengths: tags.numbers(lengths)?,
            layout,
        };
        page.check(file_len)?;
        Ok(page)
    }

    fn check(&self, file_len: u64) -> Result<()> {
        let (height, width) = self.layout.dim;
        let (rows, columns) = self.chunk_dim();
        let planes = if self.planar { self.layout.samples } else { 1 };
        let chunks = height.div_ceil(rows) * width.div_ceil(columns) * planes;
        if self.offsets.len() != chunks || self.lengths.len() != chunks {
            return Err(Error::damaged("its strips or tiles do not cover the image"));
        }
        let mut ends =
            self.offsets.iter().zip(&self.lengths).map(|(at, &len)| at.saturating_add(len));
        let stored = self.compression == CompressionMethod::None;
        if ends.any(|end| end > file_len) || (stored && self.size() > file_len) {
            return Err(Error::damaged("it ends too soon"));
        }
        let number = self.layout.number;
        if !matches!((self.predictor, number.bits()), (1, _) | (2 | 3, 8 | 16 | 32 | 64)) {
            return Err(unsupported(&format!("predictor {} on {number} samples", self.predictor)));
        }
        // The standard asks for tiles in steps of 16 pixels, and none needs to dwarf its image.
        if self.tile.is_some()
            && (columns % 8 != 0 || rows < 8 || rows * columns > 4 * height * width + (1 << 24))
        {
            return Err(unsupported(&format!("tiles of {columns} x {rows} pixels")));
        }
        Ok(())
    }

    /// The `(height, width)` of a strip or tile.
    pub fn chunk_dim(&self) -> (usize, usize) {
        self.tile.unwrap_or((self.rows_per_strip.max(1) as usize, self.layout.dim.1))
    }

    /// Samples that lie side by side in a strip or tile.
    pub fn interleaved(&self) -> usize {
        if self.planar { 1 } else { self.layout.samples }
    }

    pub fn row_size(&self, width: usize) -> usize {
        (width * self.interleaved() * self.layout.number.bits()).div_ceil(8)
    }

    /// The bytes of the decoded page.
    pub fn size(&self) -> u64 {
        let Layout { dim: (height, width), samples, .. } = self.layout;
        (self.row_size(width) * height * samples / self.interleaved()) as u64
    }

    /// Whether no other plane can follow this one without a directory of its own.
    pub fn is_alone(&self, directory: u64, file_len: u64) -> bool {
        let end = self.offsets[0] + self.size();
        self.compression != CompressionMethod::None
            || end == file_len
            || (end..end + self.size()).contains(&directory)
    }

    /// How many planes like this one fit from its start to the end of the file.
    pub fn contiguous_planes(&self, file_len: u64) -> usize {
        ((file_len - self.offsets[0]) / self.size()) as usize
    }
}

fn unsupported(what: &str) -> Error {
    ErrorKind::Unsupported.because(format!(
        "the TIFF uses {what}; save it as gray or RGB, uncompressed or with LZW or deflate"
    ))
}

fn compression(tags: &mut Directory<'_>) -> Result<CompressionMethod> {
    use CompressionMethod::{Deflate, Fax4, LZW, ModernJPEG, None, OldDeflate, PackBits};
    let code = tags.number(Tag::Compression, 1)? as u16;
    match CompressionMethod::from_u16_exhaustive(code) {
        known @ (None | LZW | Deflate | OldDeflate | PackBits | ModernJPEG | Fax4) => Ok(known),
        other => Err(unsupported(&format!("compression {code} ({other:?})"))),
    }
}

fn layout(
    tags: &mut Directory<'_>,
    photometric: Option<Photometric>,
    compression: CompressionMethod,
) -> Result<Layout> {
    let dim =
        (tags.number(Tag::ImageLength, 0)? as usize, tags.number(Tag::ImageWidth, 0)? as usize);
    let samples = tags.number(Tag::SamplesPerPixel, 1)?.clamp(1, u16::MAX.into()) as usize;
    let depths = tags.numbers(Tag::BitsPerSample)?;
    let bits = depths.first().map_or(1, |&bits| bits as usize);
    let number = match tags.number(Tag::SampleFormat, 1)? {
        _ if depths.iter().any(|&other| other != depths[0]) => {
            return Err(unsupported("channels of different depths"));
        }
        1 | 4 => Number::Unsigned(bits),
        2 => Number::Signed(bits),
        3 => Number::Float(bits),
        _ => return Err(unsupported("complex numbers")),
    };
    let lossy = compression == CompressionMethod::ModernJPEG;
    if (lossy && bits != 8) || (compression == CompressionMethod::Fax4 && (bits, samples) != (1, 1))
    {
        return Err(unsupported(&format!("{compression:?} compression on {number} samples")));
    }
    let alpha = samples > 1 && matches!(tags.numbers(Tag::ExtraSamples)?.last(), Some(1 | 2));
    let color = match (photometric, samples - usize::from(alpha)) {
        (Some(Photometric::BlackIsZero), 1) => ColorModel::Grey,
        (Some(Photometric::WhiteIsZero), 1) => ColorModel::WhiteIsZero,
        (Some(Photometric::RGBPalette), 1) => palette(&tags.numbers(Tag::ColorMap)?),
        (Some(Photometric::RGB), 3 | 4) => ColorModel::Rgb,
        (Some(Photometric::YCbCr), 3)
            if number == Number::Unsigned(8)
                && (lossy || tags.numbers(Tag::ChromaSubsampling)? == [1, 1]) =>
        {
            ColorModel::Rgb
        }
        (Some(Photometric::BlackIsZero | Photometric::WhiteIsZero | Photometric::RGB), _) => {
            ColorModel::Bands
        }
        (Some(other), _) => return Err(unsupported(&format!("{other:?} color"))),
        (None, _) => return Err(unsupported("an unknown kind of color")),
    };
    let orientation = Some(tags.number(Tag::Orientation, 1)?).filter(|code| (1..=8).contains(code));
    let orientation = orientation.unwrap_or(1) as u8;
    let layout = Layout { dim, samples, number, color, alpha, orientation, lossy };
    layout.check()?;
    Ok(layout)
}

/// `map` holds all the reds, then the greens, then the blues.
fn palette(map: &[u64]) -> ColorModel {
    // The standard asks for 16 bits, and some writers give 8.
    let shift = if map.iter().any(|&value| value > 255) { 8 } else { 0 };
    let count = map.len() / 3;
    let part = |index: usize| (map[index] >> shift) as u8;
    let colors = (0..count).map(|i| [part(i), part(count + i), part(2 * count + i), u8::MAX]);
    // A table for 16-bit samples is a way to show them, like ImageJ's.
    if (1..=256).contains(&count) {
        ColorModel::Palette(colors.collect())
    } else {
        ColorModel::Grey
    }
}
