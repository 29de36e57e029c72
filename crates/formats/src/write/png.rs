//! PNG, tuned for speed over size.

use ndarray::ArrayView2;
use png::{BitDepth, ColorType, DeflateCompression, Encoder, EncodingError, Filter, Writer, chunk};
use ringcut_engine::Label;
use ringcut_engine::labels::Runs;

use super::deflate::RunDeflater;
use crate::{ErrorKind, Result};

/// 16-bit grey. Refuses ids that do not fit.
pub fn labels_png(labels: impl Into<Runs>) -> Result<Vec<u8>> {
    const NO_FILTER: [u8; 1] = [0];
    let (runs, mut deflater, mut largest) = (labels.into(), RunDeflater::new(), 0);
    runs.for_each(|Label(id), span| {
        if span.x.start == 0 {
            deflater.repeat(NO_FILTER, 1);
        }
        deflater.repeat((id as u16).to_be_bytes(), span.x.len());
        largest = id.max(largest);
    });
    if largest > u16::MAX.into() {
        return Err(ErrorKind::TooNarrow.because(format!(
            "PNG holds ids up to 65535 and this slice has {largest}; use labels.tif or labels.npy"
        )));
    }
    file(runs.dim(), 2, |writer| writer.write_chunk(chunk::IDAT, &deflater.finish()))
}

/// Values from 0 to 1, over the full range of 16 bits.
pub fn unit_png(values: ArrayView2<'_, f32>) -> Result<Vec<u8>> {
    grey(values, |value| ((value * 65535.0 + 0.5) as u16).to_be_bytes())
}

/// 255 inside and 0 outside.
pub fn mask_png(mask: ArrayView2<'_, bool>) -> Result<Vec<u8>> {
    grey(mask, |inside| [255 * u8::from(inside)])
}

pub fn grey_png(values: ArrayView2<'_, u8>) -> Result<Vec<u8>> {
    grey(values, |value| [value])
}

fn grey<T: Copy, const SIZE: usize>(
    values: ArrayView2<'_, T>,
    sample: impl Fn(T) -> [u8; SIZE],
) -> Result<Vec<u8>> {
    let values = values.as_standard_layout();
    let samples: Vec<_> =
        values.as_slice().expect("standard layout").iter().map(|&v| sample(v)).collect();
    encode(values.dim(), &samples)
}

pub(super) fn encode<const SIZE: usize>(
    dim: (usize, usize),
    pixels: &[[u8; SIZE]],
) -> Result<Vec<u8>> {
    file(dim, SIZE, |writer| writer.write_image_data(pixels.as_flattened()))
}

/// By its size, a pixel is 8-bit grey, 16-bit grey or RGB.
fn file(
    (height, width): (usize, usize),
    pixel_size: usize,
    write: impl FnOnce(&mut Writer<&mut Vec<u8>>) -> Result<(), EncodingError>,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut encoder = Encoder::new(&mut out, width as u32, height as u32);
    encoder.set_color(if pixel_size == 3 { ColorType::Rgb } else { ColorType::Grayscale });
    encoder.set_depth(if pixel_size == 2 { BitDepth::Sixteen } else { BitDepth::Eight });
    // Rows mostly repeat the one above, and this compressor is fastest on values near zero.
    encoder.set_deflate_compression(DeflateCompression::FdeflateUltraFast);
    encoder.set_filter(Filter::Up);
    let written = encoder.write_header().and_then(|mut writer| {
        write(&mut writer)?;
        writer.finish()
    });
    written.map_err(|error| ErrorKind::Io.because(error.to_string()))?;
    Ok(out)
}
