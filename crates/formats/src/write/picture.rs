//! Pictures for people to look at.

use ndarray::ArrayView2;
use ringcut_engine::labels::Runs;
use ringcut_engine::{Image, Label, LabelMap};

use super::png::encode;
use crate::Result;

type Rgb = [u8; 3];

/// Yellow stands out from grey at any brightness, and for every kind of color vision.
const BOUNDARY: Rgb = [255, 221, 0];
const HEAT: [Rgb; 5] =
    [[20, 10, 80], [110, 30, 140], [210, 70, 90], [250, 150, 30], [255, 250, 150]];

/// The image in 8 bits, with its contrast stretched. Missing data is black.
pub fn display_png(image: &Image) -> Result<Vec<u8>> {
    match &stretched(image)[..] {
        [grey] => encode(image.dim(), grey.as_chunks::<1>().0),
        planes => encode(image.dim(), &interleaved(planes)),
    }
}

/// The image with each segment tinted by its id, and the boundaries drawn.
pub fn overlay_png(image: &Image, labels: &LabelMap) -> Result<Vec<u8>> {
    let mut pixels = interleaved(&stretched(image));
    let (runs, width) = (Runs::new(labels.view()), labels.ncols());
    runs.for_each(|id, span| {
        let tint = tint(id);
        pixels[span.indices(width)].iter_mut().for_each(|pixel| *pixel = mix(*pixel, tint, 48));
    });
    runs.for_each_border(|border| pixels[border.span.indices(width)].fill(BOUNDARY));
    encode(image.dim(), &pixels)
}

/// The image under a heat map of values from 0 to 1, which is clear at 0.
pub fn heat_png(image: &Image, heat: ArrayView2<'_, f32>) -> Result<Vec<u8>> {
    let mut pixels = interleaved(&stretched(image));
    for (pixel, &value) in pixels.iter_mut().zip(heat) {
        let level = ((value * 1024.0) as usize).min(1023);
        let color = mix(HEAT[level / 256], HEAT[level / 256 + 1], level as u16 % 256);
        *pixel = mix(*pixel, color, level.min(170) as u16);
    }
    encode(image.dim(), &pixels)
}

/// `share` is out of 256.
fn mix(base: Rgb, top: Rgb, share: u16) -> Rgb {
    std::array::from_fn(|i| {
        ((u16::from(base[i]) * (256 - share) + u16::from(top[i]) * share) >> 8) as u8
    })
}

/// A full hue that is the same on every slice, and far from those of the next ids.
fn tint(id: Label) -> Rgb {
    const GOLDEN_TURN: u32 = 0x9e37_79b9;
    let hue = id.0.wrapping_mul(GOLDEN_TURN) as f32 / u32::MAX as f32;
    let turn = |sixths: f32| if sixths < 6.0 { sixths } else { sixths - 6.0 };
    [0.0, 4.0, 2.0].map(|phase| (255.0 * ((turn(6.0 * hue + phase) - 3.0).abs() - 1.0)) as u8)
}

/// Each plane from 0 to 255, with the darkest and brightest thousandth clipped.
fn stretched(image: &Image) -> Vec<Vec<u8>> {
    let planes = image.planes();
    let values = planes.as_slice().expect("standard layout");
    let step = (values.len() / 20_000) | 1;
    let mut sample: Vec<f32> =
        values.iter().step_by(step).copied().filter(|v| v.is_finite()).collect();
    let count = sample.len();
    let range = |clipped: usize| {
        let ranks = [clipped, count.checked_sub(1 + clipped)?];
        Some(ranks.map(|rank| *sample.select_nth_unstable_by(rank, f32::total_cmp).1))
    };
    let mut ranges = [count / 1000, 0].into_iter().filter_map(range);
    let [low, high] = ranges.find(|[low, high]| low < high).unwrap_or([0.0, 255.0]);
    let scale = 255.0 / (high - low);
    let plane = |plane: &[f32]| plane.iter().map(|value| to_byte((value - low) * scale)).collect();
    values.chunks(values.len() / image.channels()).map(plane).collect()
}

/// Adding 2²³ leaves the rounded value in the lowest bits. Unlike a cast, that is vectorized.
fn to_byte(value: f32) -> u8 {
    let within = if value > 0.0 { value.min(255.0) } else { 0.0 };
    (within + 8_388_608.0).to_bits() as u8
}

fn interleaved(planes: &[Vec<u8>]) -> Vec<Rgb> {
    let [red, green, blue] = [0, 1, 2].map(|channel| &planes[channel % planes.len()]);
    red.iter().zip(green).zip(blue).map(|((&red, &green), &blue)| [red, green, blue]).collect()
}
