//! PNG, tuned for speed over size.

use ndarray::ArrayView2;
use png::{BitDepth, ColorType, DeflateCompression, Encoder, Filter};

use crate::LabelMap;
use crate::formats::{ErrorKind, Result};

/// 16-bit grey. Refuses ids that do not fit.
pub fn labels_png(labels: &LabelMap) -> Result<Vec<u8>> {
    if labels.fold(0, |bits, &id| bits | id) > u16::MAX.into() {
        let largest = labels.fold(0, |largest, &id| id.max(largest));
        return Err(ErrorKind::TooNarrow.because(format!(
            "PNG holds ids up to 65535 and this slice has {largest}; use labels.tif or labels.npy"
        )));
    }
    grey(labels.view(), |id| (id as u16).to_be_bytes())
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

/// By its size, a pixel is 8-bit grey, 16-bit grey or RGB.
pub(super) fn encode<const SIZE: usize>(
    (height, width): (usize, usize),
    pixels: &[[u8; SIZE]],
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut encoder = Encoder::new(&mut out, width as u32, height as u32);
    encoder.set_color(if SIZE == 3 { ColorType::Rgb } else { ColorType::Grayscale });
    encoder.set_depth(if SIZE == 2 { BitDepth::Sixteen } else { BitDepth::Eight });
    // Rows of labels mostly repeat the one above, and this compressor is fastest on zeros.
    encoder.set_deflate_compression(DeflateCompression::FdeflateUltraFast);
    encoder.set_filter(Filter::Up);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(pixels.as_flattened())?;
        writer.finish()
    });
    written.map_err(|error| ErrorKind::Io.because(error.to_string()))?;
    Ok(out)
}
