//! An image of which nothing has been learned, laid out for the U-Net.

use ndarray::{Array2, Zip};

use super::calibration::{otsu, sample};
use super::detector::to_byte;
use super::statistics::quantile;
use super::unet::Conditions;
use super::{PreparedSlice, sample_points};
use crate::grid::{gaussian, resized};

/// The local level and contrast are taken over blocks of this side, blurred by this many blocks.
const BLOCK: usize = 6;
const SPREAD: f32 = 3.0;
/// Where there is less than this share of the image's mean contrast, there is only noise.
const FLOOR: f32 = 0.15;

/// What only the whole image shows: how clearly it falls into a dark and a bright phase, and their shares.
/// Each is from about -1 to 1.
pub fn unaided_conditions(slice: &PreparedSlice) -> Conditions {
    let points =
        sample_points(slice.image.dim()).map(|at| sample(&slice.image, at.into()).iter().sum());
    let mut values: Vec<f32> = points.filter(|value: &f32| value.is_finite()).collect();
    values.sort_unstable_by(f32::total_cmp);
    let (dark, bright) = values.split_at(otsu(&values));
    let [dark_spread, bright_spread, spread] = [dark, bright, &values].map(|values| {
        let at =
            |share: f32| values.get((share * values.len() as f32) as usize).copied().unwrap_or(0.0);
        at(0.84) - at(0.16) + f32::MIN_POSITIVE
    });
    let share = dark.len() as f32 / values.len().max(1) as f32;
    let mut conditions = Conditions::default();
    conditions[..4].copy_from_slice(&[
        2.0 * share - 1.0,
        4.0 * share * (1.0 - share) - 0.5,
        (dark_spread / spread / 0.5).ln().clamp(-1.5, 1.5),
        (bright_spread / spread / 0.5).ln().clamp(-1.5, 1.5),
    ]);
    conditions
}

/// Its tone; the same over its full range; and against the level and contrast nearby, which undoes uneven light.
pub fn unaided_planes(slice: &PreparedSlice) -> Vec<Array2<u8>> {
    let (dim, channels) = (slice.image.dim(), slice.image.channels() as f32);
    let grey = slice.image.planes().sum_axis(ndarray::Axis(0)) / channels;
    let mut values: Vec<f32> =
        sample_points(dim).map(|at| grey[at]).filter(|value| value.is_finite()).collect();
    let [low, middle, high] = [0.002, 0.5, 0.998].map(|share| quantile(&mut values, share));
    let range = if high > low {
        high - low
    } else {
        grey.fold(f32::MIN_POSITIVE, |most, value| (value - middle).abs().max(most))
    };
    let grey = grey.mapv(|value| {
        (((if value.is_nan() { middle } else { value }) - low) / range).clamp(-1.0, 2.0)
    });
    let local_mean = |plane: &Array2<f32>| {
        let coarse = resized(plane.view(), (dim.0.div_ceil(BLOCK), dim.1.div_ceil(BLOCK)));
        resized(gaussian(coarse.view(), SPREAD).view(), dim)
    };
    let detail = &grey - &local_mean(&grey);
    let contrast = local_mean(&detail.abs());
    let floor = FLOOR * contrast.mean().unwrap_or(0.0) + 1e-6;
    let local = Zip::from(&detail).and(&contrast).map_collect(|detail, contrast| {
        let value = detail / (contrast + floor);
        to_byte((0.35 + 0.7 * value / (value.abs() + 3.0)).clamp(0.0, 1.0))
    });
    vec![slice.tone.clone(), grey.mapv(|value| to_byte(value.clamp(0.0, 1.0))), local]
}
