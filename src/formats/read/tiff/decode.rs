//! Decodes a page by showing it to the `tiff` crate under a plain directory.
//!
//! Given the real one, the crate refuses palettes and 12-bit samples, inverts WhiteIsZero and
//! misses the planes of a large ImageJ stack. Told that every page is grey, it gives stored values.

use std::io::{self, Read, Seek, SeekFrom};

use ndarray::{Axis, Zip};
use tiff::TiffError;
use tiff::decoder::Limits;
use tiff::tags::{Tag, Type};

use super::page::{Page, chunk_tags};
use crate::formats::read::{Color, Decoder, Layout, Number, Pixels, Samples, with_samples};
use crate::formats::source::Reader;
use crate::formats::tiff_directory::{ByteOrder, Dialect, Directory, NewDirectory};
use crate::formats::{Error, Result, Source};

pub(super) struct Tiff {
    pub dialect: Dialect,
    /// The directory of each page.
    pub offsets: Vec<u64>,
    /// The first directory stands for all planes, which follow each other.
    pub contiguous: bool,
}

impl Decoder for Tiff {
    fn decode(&self, source: &Source, layout: &Layout, index: usize) -> Result<Pixels> {
        let mut reader = source.reader()?;
        let offset = self.offsets[if self.contiguous { 0 } else { index }];
        let mut tags = Directory::read(&mut reader, self.dialect, offset)?;
        let mut page = Page::read(&mut tags, source.len())?;
        if self.contiguous {
            let skipped = index as u64 * page.size();
            page.offsets.iter_mut().for_each(|offset| *offset += skipped);
        }
        let jpeg_tables = tags.bytes(Tag::JPEGTables)?;
        let reversed_bits = tags.number(Tag::FillOrder, 1)? == 2 && !page.layout.lossy;

        let planes = page.layout.samples / page.interleaved();
        let mut bytes = vec![0; page.size() as usize];
        for (plane, out) in bytes.chunks_exact_mut(page.size() as usize / planes).enumerate() {
            let front = plain_front(&page, self.dialect.order, plane, jpeg_tables.clone());
            let file = Refronted { front, rest: &mut reader, reversed_bits, position: 0 };
            let decoder = tiff::decoder::Decoder::new(file).map_err(refusal)?;
            decoder.with_limits(Limits::unlimited()).read_image_bytes(out).map_err(refusal)?;
        }

        let order = if page.has_machine_samples() { ByteOrder::NATIVE } else { self.dialect.order };
        let mut samples = arrange(bytes, &page, order)?;
        if page.ycbcr {
            to_rgb(&mut samples);
        }
        let color =
            if layout.color == Color::Grey { Color::Grey } else { page.layout.color.clone() };
        Ok(Pixels { samples, layout: Layout { color, ..page.layout } })
    }
}

/// A header and a directory that show one plane of `page` as grey, to be put before the file.
fn plain_front(
    page: &Page,
    order: ByteOrder,
    plane: usize,
    jpeg_tables: Option<Vec<u8>>,
) -> Vec<u8> {
    let dialect = Dialect { order, word: 8 };
    let mut tags = NewDirectory::new(dialect);
    let number = page.layout.number;
    // Samples of odd sizes pass as rows of bytes. Fax codes count pixels, so single bits stay bits.
    let as_bytes = !page.has_machine_samples() && number.bits() != 1;
    let across = |width: usize| if as_bytes { page.row_size(width) } else { width };
    let mut set = |tag: Tag, value: usize| tags.set(tag, Type::LONG, &[value as u64]);
    set(Tag::ImageLength, page.layout.dim.0);
    set(Tag::ImageWidth, across(page.layout.dim.1));
    match page.tile {
        Some((height, width)) => {
            set(Tag::TileLength, height);
            set(Tag::TileWidth, across(width));
        }
        None => set(Tag::RowsPerStrip, page.rows_per_strip as usize),
    }
    let mut set = |tag: Tag, value: usize| tags.set(tag, Type::SHORT, &[value as u64]);
    set(Tag::PhotometricInterpretation, 1);
    set(Tag::Compression, page.compression.to_u16().into());
    set(Tag::Predictor, page.predictor as usize);
    set(Tag::BitsPerSample, if as_bytes { 8 } else { number.bits() });
    set(Tag::SamplesPerPixel, if as_bytes { 1 } else { page.interleaved() });
    set(Tag::SampleFormat, if matches!(number, Number::Float(_)) { 3 } else { 1 });
    if let Some(tables) = jpeg_tables {
        tags.set_bytes(Tag::JPEGTables, Type::UNDEFINED, tables);
    }

    let count = page.offsets.len() * page.interleaved() / page.layout.samples;
    let chunks = plane * count..(plane + 1) * count;
    let (offsets_tag, lengths_tag) = chunk_tags(page.tile.is_some());
    tags.set_offsets(lengths_tag, &page.lengths[chunks.clone()]);
    tags.set_offsets(offsets_tag, &page.offsets[chunks.clone()]);
    let mut front = dialect.header();
    let shift = (front.len() + tags.encode(0, 0).len()) as u64;
    let shifted: Vec<u64> = page.offsets[chunks].iter().map(|offset| offset + shift).collect();
    tags.set_offsets(offsets_tag, &shifted);
    front.extend(tags.encode(front.len() as u64, 0));
    front
}

fn arrange(bytes: Vec<u8>, page: &Page, order: ByteOrder) -> Result<Samples> {
    let Layout { dim: (height, width), samples, number, .. } = page.layout;
    if !page.planar {
        return Samples::interleaved(bytes, &page.layout, order);
    }
    let mut rows = Samples::from_bytes(bytes, number, order, [samples * height, width, 1])?;
    with_samples!(&mut rows, array => {
        let planes = std::mem::take(array).into_shape_with_order([samples, height, width]);
        *array = planes.expect("the number of samples is the same");
    });
    Ok(rows)
}

/// From YCbCr as JPEG defines it.
fn to_rgb(samples: &mut Samples) {
    let Samples::U8(array) = samples else { return };
    Zip::from(array.lanes_mut(Axis(0))).for_each(|mut pixel| {
        let y = f32::from(pixel[0]) + 0.5;
        let (cb, cr) = (f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0);
        pixel[0] = (y + 1.402 * cr) as u8;
        pixel[1] = (y - 0.344_136 * cb - 0.714_136 * cr) as u8;
        pixel[2] = (y + 1.772 * cb) as u8;
    });
}

fn refusal(error: TiffError) -> Error {
    match error {
        TiffError::IoError(error) if error.raw_os_error().is_some() => error.into(),
        error => Error::damaged(error),
    }
}

/// `front`, then the whole of the real file.
struct Refronted<'a> {
    front: Vec<u8>,
    rest: &'a mut Reader,
    /// The file fills each byte from its lowest bit.
    reversed_bits: bool,
    position: u64,
}

impl Read for Refronted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.position.checked_sub(self.front.len() as u64) {
            None => (&self.front[self.position as usize..]).read(buffer)?,
            Some(offset) => {
                let step = offset as i64 - self.rest.stream_position()? as i64;
                self.rest.seek_relative(step)?;
                let count = self.rest.read(buffer)?;
                if self.reversed_bits {
                    buffer[..count].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
                }
                count
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Refronted<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position = match target {
            SeekFrom::Start(offset) => offset,
            SeekFrom::Current(step) => self.position.saturating_add_signed(step),
            SeekFrom::End(_) => return Err(io::ErrorKind::Unsupported.into()),
        };
        Ok(self.position)
    }
}
