//! Puts a page's strips or tiles together.
//!
//! The `tiff` crate's decoder is not used. It refuses palettes and 12-bit samples, inverts
//! WhiteIsZero, misses the planes of a large ImageJ stack, and fails on many tiles in LZW.

use std::io::{Read, Seek};

use ndarray::{Axis, Zip};
use tiff::tags::Tag;

use super::chunk::Codec;
use super::page::TiffPage;
use crate::input_file::SourceReader;
use crate::read::{ColorModel, Decoder, Layout, Pixels, SampleBuffer, with_samples};
use crate::tiff_directory::{ByteOrder, Directory, TiffVariant};
use crate::{Result, Source};

/// All twelve tables that a JPEG can have come to less.
const MAX_JPEG_TABLES: usize = 4096;

pub(super) struct Tiff {
    pub variant: TiffVariant,
    /// The directory of each page.
    pub offsets: Vec<u64>,
    /// The first directory stands for all planes, which follow each other.
    pub contiguous: bool,
}

impl Decoder for Tiff {
    fn decode(&self, source: &Source, layout: &Layout, index: usize) -> Result<Pixels> {
        let mut reader = source.reader()?;
        let offset = self.offsets[if self.contiguous { 0 } else { index }];
        let mut tags = Directory::read(&mut reader, self.variant, offset)?;
        let mut page = TiffPage::read(&mut tags, source.len())?;
        if self.contiguous {
            let skipped = index as u64 * page.size();
            page.offsets.iter_mut().for_each(|offset| *offset += skipped);
        }
        let codec = Codec {
            order: self.variant.order,
            jpeg_tables: tags
                .bytes(Tag::JPEGTables)?
                .filter(|tables| tables.len() <= MAX_JPEG_TABLES)
                .unwrap_or_default(),
            reversed_bits: tags.number(Tag::FillOrder, 1)? == 2 && !page.layout.lossy,
            page: &page,
        };
        let mut samples = arrange(assemble(&mut reader, &codec)?, &page, self.variant.order)?;
        if page.ycbcr {
            to_rgb(&mut samples);
        }
        // Each page may have a palette of its own, unless the file's is not used as one.
        let color = if matches!(layout.color, ColorModel::Palette(_)) {
            &page.layout.color
        } else {
            &layout.color
        };
        Ok(Pixels { samples, layout: Layout { color: color.clone(), ..page.layout } })
    }
}

/// The page's rows, one plane after another.
fn assemble(reader: &mut SourceReader, codec: &Codec<'_>) -> Result<Vec<u8>> {
    let page = codec.page;
    let ((height, width), (rows, columns)) = (page.layout.dim, page.chunk_dim());
    let (stride, chunk_stride) = (page.row_size(width), page.row_size(columns));
    let mut bytes = vec![0; page.size() as usize];
    let (mut packed, mut tile) = (Vec::new(), Vec::new());
    // No compression does worse than this, whatever length the file claims.
    let longest = (4 * rows * chunk_stride + ((16 << 20) / page.offsets.len()).max(2048)) as u64;
    let mut chunks = page.offsets.iter().zip(&page.lengths);
    for band in bytes.chunks_mut(height * stride).flat_map(|plane| plane.chunks_mut(rows * stride))
    {
        for (column, (&offset, &length)) in (0..width.div_ceil(columns)).zip(&mut chunks) {
            let size = band.len() / stride * chunk_stride;
            let length = length.min(longest);
            let step = offset as i64 - reader.stream_position()? as i64;
            reader.seek_relative(step)?;
            packed.clear();
            reader.by_ref().take(length).read_to_end(&mut packed)?;
            if columns == width {
                codec.decode(&mut packed, band)?;
                continue;
            }
            tile.resize(size, 0);
            codec.decode(&mut packed, &mut tile)?;
            for (row, part) in band.chunks_mut(stride).zip(tile.chunks(chunk_stride)) {
                let rest = &mut row[column * chunk_stride..];
                let count = rest.len().min(chunk_stride);
                rest[..count].copy_from_slice(&part[..count]);
            }
        }
    }
    Ok(bytes)
}

fn arrange(bytes: Vec<u8>, page: &TiffPage, order: ByteOrder) -> Result<SampleBuffer> {
    let Layout { dim: (height, width), samples, number, .. } = page.layout;
    if !page.planar {
        return SampleBuffer::interleaved(bytes, &page.layout, order);
    }
    let mut rows = SampleBuffer::from_bytes(bytes, number, order, [samples * height, width, 1])?;
    with_samples!(&mut rows, array => {
        let planes = std::mem::take(array).into_shape_with_order([samples, height, width]);
        *array = planes.expect("the number of samples is the same");
    });
    Ok(rows)
}

/// From YCbCr as JPEG defines it.
fn to_rgb(samples: &mut SampleBuffer) {
    let SampleBuffer::U8(array) = samples else { return };
    Zip::from(array.lanes_mut(Axis(0))).for_each(|mut pixel| {
        let y = f32::from(pixel[0]) + 0.5;
        let (cb, cr) = (f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0);
        pixel[0] = (y + 1.402 * cr) as u8;
        pixel[1] = (y - 0.344_136 * cb - 0.714_136 * cr) as u8;
        pixel[2] = (y + 1.772 * cb) as u8;
    });
}
