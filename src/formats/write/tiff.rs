//! TIFF in deflated strips, with the spacing where ImageJ looks for it.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;
use tiff::tags::{CompressionMethod, SampleFormat, Tag, Type};

use super::npy::write_plane;
use crate::LabelMap;
use crate::formats::tiff_directory::{ByteOrder, Dialect, NewDirectory};
use crate::formats::{Result, Spacing};

const STRIP_PIXELS: usize = 1 << 16;

/// 32-bit integers, the narrowest that napari opens as labels.
pub fn labels_tiff(labels: &LabelMap, spacing: Option<Spacing>) -> Result<Vec<u8>> {
    one_page(labels.view(), SampleFormat::Uint, spacing)
}

pub fn float_tiff(values: ArrayView2<'_, f32>, spacing: Option<Spacing>) -> Result<Vec<u8>> {
    one_page(values, SampleFormat::IEEEFP, spacing)
}

fn one_page<T: bytemuck::Pod + Sync>(
    plane: ArrayView2<'_, T>,
    format: SampleFormat,
    spacing: Option<Spacing>,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    Pages::new(1, format, spacing).write(plane, &mut out)?;
    Ok(out)
}

/// Writes pages in order without seeking: each is compressed first, so its directory can lead it.
pub struct Pages {
    count: usize,
    format: SampleFormat,
    spacing: Option<Spacing>,
    written: usize,
    position: u64,
}

impl Pages {
    pub fn new(count: usize, format: SampleFormat, spacing: Option<Spacing>) -> Self {
        Self { count, format, spacing, written: 0, position: 0 }
    }

    pub fn write<T: bytemuck::Pod + Sync>(
        &mut self,
        plane: ArrayView2<'_, T>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let (height, width) = plane.dim();
        // The choice comes before the compressed size is known. Deflate may add up to an eighth.
        let most = self.count as u64 * (size_of::<T>() * plane.len() * 9 / 8 + 4096) as u64;
        let dialect =
            Dialect { order: ByteOrder::NATIVE, word: if most > u32::MAX.into() { 8 } else { 4 } };
        let rows = (STRIP_PIXELS / width).clamp(1, height);
        let strips: Vec<_> = plane.axis_chunks_iter(Axis(0), rows).collect();
        let strips: Vec<Vec<u8>> =
            strips.into_par_iter().map(deflate).collect::<io::Result<_>>()?;

        let mut tags = NewDirectory::new(dialect);
        for (tag, value) in
            [(Tag::ImageWidth, width), (Tag::ImageLength, height), (Tag::RowsPerStrip, rows)]
        {
            tags.set(tag, Type::LONG, &[value as u64]);
        }
        for (tag, value) in [
            (Tag::BitsPerSample, 8 * size_of::<T>() as u16),
            (Tag::Compression, CompressionMethod::Deflate.to_u16()),
            (Tag::PhotometricInterpretation, 1),
            (Tag::SamplesPerPixel, 1),
            (Tag::ResolutionUnit, 1),
            (Tag::SampleFormat, self.format.to_u16()),
        ] {
            tags.set(tag, Type::SHORT, &[value.into()]);
        }
        tags.set(Tag::XResolution, Type::RATIONAL, &resolution(self.spacing.map_or(1.0, |s| s.x)));
        tags.set(Tag::YResolution, Type::RATIONAL, &resolution(self.spacing.map_or(1.0, |s| s.y)));
        if self.written == 0 {
            tags.set_bytes(Tag::ImageDescription, Type::ASCII, self.description().into_bytes());
            self.emit(&dialect.header(), out)?;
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

fn deflate<T: bytemuck::Pod>(strip: ArrayView2<'_, T>) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    write_plane(strip, &mut encoder)?;
    encoder.finish()
}

/// Pixels in one unit, as a fraction whose larger part is as large as it can roundly be.
fn resolution(size: f64) -> [u64; 2] {
    let (pixels, units) = if size < 1.0 { (1e9, 1e9 * size) } else { (1e9 / size, 1e9) };
    [pixels, units].map(|part: f64| (part.round() as u64).max(1))
}
