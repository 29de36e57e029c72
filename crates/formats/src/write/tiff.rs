//! TIFF in deflated strips, with the spacing where ImageJ looks for it.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;
use ringcut_engine::Label;
use ringcut_engine::labels::Runs;
use tiff::tags::{CompressionMethod, SampleFormat, Tag, Type};

use super::deflate::RunDeflater;
use super::npy::write_plane;
use crate::tiff_directory::{ByteOrder, NewDirectory, TiffVariant};
use crate::{Result, Spacing};

const STRIP_PIXELS: usize = 1 << 16;
const SAMPLE_BYTES: usize = 4;

/// 32-bit integers, the narrowest that napari opens as labels.
pub fn labels_tiff(labels: impl Into<Runs>, spacing: Option<Spacing>) -> Result<Vec<u8>> {
    EncodedPage::of_labels(&labels.into()).alone(spacing)
}

pub fn float_tiff(values: ArrayView2<'_, f32>, spacing: Option<Spacing>) -> Result<Vec<u8>> {
    EncodedPage::of_floats(values)?.alone(spacing)
}

/// One plane in deflated strips.
pub struct EncodedPage {
    dim: (usize, usize),
    format: SampleFormat,
    strips: Vec<Vec<u8>>,
}

fn rows_per_strip((height, width): (usize, usize)) -> usize {
    (STRIP_PIXELS / width).clamp(1, height)
}

impl EncodedPage {
    pub fn of_labels(runs: &Runs) -> Self {
        let (dim, mut strips) = (runs.dim(), Vec::new());
        let rows = rows_per_strip(dim);
        runs.for_each(|Label(id), span| {
            if span.y == rows * strips.len() {
                strips.push(RunDeflater::new());
            }
            strips.last_mut().expect("one was begun").repeat(id.to_ne_bytes(), span.x.len());
        });
        let strips = strips.into_iter().map(RunDeflater::finish).collect();
        Self { dim, format: SampleFormat::Uint, strips }
    }

    fn of_floats(plane: ArrayView2<'_, f32>) -> io::Result<Self> {
        let deflate = |strip| {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
            write_plane(strip, &mut encoder)?;
            encoder.finish()
        };
        let strips: Vec<_> = plane.axis_chunks_iter(Axis(0), rows_per_strip(plane.dim())).collect();
        let strips = strips.into_par_iter().map(deflate).collect::<io::Result<_>>()?;
        Ok(Self { dim: plane.dim(), format: SampleFormat::IEEEFP, strips })
    }

    fn alone(self, spacing: Option<Spacing>) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        PageWriter::new(1, spacing).write(self, &mut out)?;
        Ok(out)
    }
}

/// Writes pages in order without seeking: each is compressed first, so its directory can lead it.
pub struct PageWriter {
    count: usize,
    spacing: Option<Spacing>,
    written: usize,
    position: u64,
}

impl PageWriter {
    pub fn new(count: usize, spacing: Option<Spacing>) -> Self {
        Self { count, spacing, written: 0, position: 0 }
    }

    pub fn write(&mut self, page: EncodedPage, out: &mut dyn Write) -> Result<()> {
        let EncodedPage { dim: (height, width), format, strips } = page;
        // The choice comes before the compressed size is known. Deflate may add up to an eighth.
        let page_size = SAMPLE_BYTES * height * width * 9 / 8 + 32 * strips.len() + 4096;
        let word = if self.count as u64 * page_size as u64 > u32::MAX.into() { 8 } else { 4 };
        let (variant, rows) =
            (TiffVariant { order: ByteOrder::NATIVE, word }, rows_per_strip((height, width)));

        let mut tags = NewDirectory::new(variant);
        for (tag, value) in
            [(Tag::ImageWidth, width), (Tag::ImageLength, height), (Tag::RowsPerStrip, rows)]
        {
            tags.set(tag, Type::LONG, &[value as u64]);
        }
        for (tag, value) in [
            (Tag::BitsPerSample, 8 * SAMPLE_BYTES as u16),
            (Tag::Compression, CompressionMethod::Deflate.to_u16()),
            (Tag::PhotometricInterpretation, 1),
            (Tag::SamplesPerPixel, 1),
            (Tag::ResolutionUnit, 1),
            (Tag::SampleFormat, format.to_u16()),
        ] {
            tags.set(tag, Type::SHORT, &[value.into()]);
        }
        tags.set(Tag::XResolution, Type::RATIONAL, &resolution(self.spacing.map_or(1.0, |s| s.x)));
        tags.set(Tag::YResolution, Type::RATIONAL, &resolution(self.spacing.map_or(1.0, |s| s.y)));
        if self.written == 0 {
            tags.set_bytes(Tag::ImageDescription, Type::ASCII, self.description().into_bytes());
            self.emit(&variant.header(), out)?;
        }
        let lengths: Vec<u64> = strips.iter().map(|strip| strip.len() as u64).collect();
        tags.set_offsets(Tag::StripByteCounts, &lengths);
        tags.set_offsets(Tag::StripOffsets, &lengths);
        let mut end = self.position + tags.encode(0, 0).len() as u64;
        let place = |length: &u64| {
            end += length;
            end - length
        };
        tags.set_offsets(Tag::StripOffsets, &lengths.iter().map(place).collect::<Vec<_>>());

        self.written += 1;
        let next = if self.written < self.count { end.next_multiple_of(2) } else { 0 };
        self.emit(&tags.encode(self.position, next), out)?;
        strips.iter().try_for_each(|strip| self.emit(strip, out))?;
        Ok(self.emit(&[0][..end as usize % 2], out)?)
    }

    fn emit(&mut self, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        self.position += bytes.len() as u64;
        out.write_all(bytes)
    }

    fn description(&self) -> String {
        let mut text = format!("ImageJ=1.54\nimages={0}\nslices={0}\n", self.count);
        if let Some(spacing) = self.spacing {
            text += "unit=micron\n";
            text.extend(spacing.z.map(|z| format!("spacing={z}\n")));
        }
        text + "\0"
    }
}

/// Pixels in one unit, as a fraction whose larger part is as large as it can roundly be.
fn resolution(size: f64) -> [u64; 2] {
    let (pixels, units) = if size < 1.0 { (1e9, 1e9 * size) } else { (1e9 / size, 1e9) };
    [pixels, units].map(|part: f64| (part.round() as u64).max(1))
}
