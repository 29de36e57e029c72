//! Undoes the compression and the predictor of one strip or tile.

use std::io::Read;

use flate2::bufread::ZlibDecoder;
use tiff::tags::CompressionMethod;
use weezl::BitOrder;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::page::TiffPage;
use crate::tiff_directory::ByteOrder;
use crate::{Error, Result};

const DIFFERENCES: u64 = 2;
const FLOAT_DIFFERENCES: u64 = 3;

pub(super) struct Codec<'a> {
    pub page: &'a TiffPage,
    pub order: ByteOrder,
    /// A JPEG without pixels, whose tables all chunks share.
    pub jpeg_tables: Vec<u8>,
    /// The file fills each byte from its lowest bit.
    pub reversed_bits: bool,
}

impl Codec<'_> {
    /// Fills `out` with the chunk's first rows, in the file's byte order.
    pub fn decode(&self, packed: &mut [u8], out: &mut [u8]) -> Result<()> {
        if self.reversed_bits {
            packed.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        let (mut packed, width) = (&*packed, self.page.chunk_dim().1);
        let done = match self.page.compression {
            CompressionMethod::None => packed.read_exact(out).ok(),
            CompressionMethod::LZW => lzw(packed, out),
            CompressionMethod::PackBits => pack_bits(packed, out),
            CompressionMethod::Fax4 => group_4(packed, width, out),
            CompressionMethod::ModernJPEG => self.jpeg(packed, out),
            _ => ZlibDecoder::new(packed).read_exact(out).ok(),
        };
        done.ok_or_else(|| Error::damaged("a strip or tile cannot be decompressed"))?;

        let rows = out.chunks_exact_mut(self.page.row_size(width));
        let step = self.page.interleaved();
        match (self.page.predictor, self.page.layout.number.bits() / 8) {
            (DIFFERENCES, 1) => rows.for_each(|row| accumulate::<1>(row, step, self.order)),
            (DIFFERENCES, 2) => rows.for_each(|row| accumulate::<2>(row, step, self.order)),
            (DIFFERENCES, 4) => rows.for_each(|row| accumulate::<4>(row, step, self.order)),
            (DIFFERENCES, _) => rows.for_each(|row| accumulate::<8>(row, step, self.order)),
            (FLOAT_DIFFERENCES, size) => {
                rows.for_each(|row| gather_floats(row, step, size, self.order))
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives the samples as they were compressed; the page says which colors they are.
    fn jpeg(&self, packed: &[u8], out: &mut [u8]) -> Option<()> {
        let whole = match self.jpeg_tables.split_last_chunk::<2>() {
            Some((tables, _end_marker)) => [tables, packed.get(2..)?].concat(),
            None => packed.to_vec(),
        };
        let (rows, columns) = self.page.chunk_dim();
        let options = DecoderOptions::default()
            .set_max_width(columns)
            .set_max_height(rows.next_multiple_of(16));
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(whole), options);
        decoder.decode_headers().ok()?;
        let (stored, (width, _)) = (decoder.input_colorspace()?, decoder.dimensions()?);
        if width != columns || stored.num_components() != self.page.interleaved() {
            return None;
        }
        decoder.set_options(options.jpeg_set_out_colorspace(stored));
        decoder.decode().ok()?.as_slice().read_exact(out).ok()
    }
}

fn lzw(mut packed: &[u8], mut out: &mut [u8]) -> Option<()> {
    let mut decoder = weezl::decode::Decoder::with_tiff_size_switch(BitOrder::Msb, 8);
    while !out.is_empty() {
        let step = decoder.decode_bytes(packed, out);
        (packed, out) = (&packed[step.consumed_in..], &mut out[step.consumed_out..]);
        // What follows the last wanted byte does not matter, and some writers leave junk there.
        if !out.is_empty() && !matches!(step.status, Ok(weezl::LzwStatus::Ok)) {
            return None;
        }
    }
    Some(())
}

fn pack_bits(mut packed: &[u8], mut out: &mut [u8]) -> Option<()> {
    while !out.is_empty() {
        let code = *packed.split_off_first()? as i8;
        if code == i8::MIN {
            continue;
        }
        let run = out.split_off_mut(..out.len().min(usize::from(code.unsigned_abs()) + 1))?;
        match code {
            0.. => packed.read_exact(run).ok()?,
            _ => run.fill(*packed.split_off_first()?),
        }
    }
    Some(())
}

fn group_4(packed: &[u8], width: usize, out: &mut [u8]) -> Option<()> {
    out.fill(0);
    let mut rows = out.chunks_exact_mut(width.div_ceil(8));
    let height = rows.len() as u32;
    fax::decoder::decode_g4(packed.iter().copied(), width as u32, Some(height), |changes| {
        let Some(row) = rows.next() else { return };
        for (x, color) in fax::decoder::pels(changes, width as u32).enumerate() {
            row[x / 8] |= u8::from(color == fax::Color::Black) << (7 - x % 8);
        }
    })
}

/// Adds to each number the one `step` before it.
fn accumulate<const SIZE: usize>(row: &mut [u8], step: usize, order: ByteOrder) {
    let numbers = row.as_chunks_mut::<SIZE>().0;
    for at in step..numbers.len() {
        let sum = order.read(&numbers[at]).wrapping_add(order.read(&numbers[at - step]));
        numbers[at].copy_from_slice(&sum.to_le_bytes()[..SIZE]);
        if order == ByteOrder::Big {
            numbers[at].reverse();
        }
    }
}

/// The float predictor stores a row's highest bytes first, then the next, all as differences.
fn gather_floats(row: &mut [u8], step: usize, size: usize, order: ByteOrder) {
    accumulate::<1>(row, step, order);
    for (rank, bytes) in row.to_vec().chunks_exact(row.len() / size).enumerate() {
        let place = if order == ByteOrder::Big { rank } else { size - 1 - rank };
        row.chunks_exact_mut(size).zip(bytes).for_each(|(float, &byte)| float[place] = byte);
    }
}
