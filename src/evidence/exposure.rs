//! An image's brightness, contrast and sharpness, and whether they make it untrustworthy.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::Image;

/// Statistics come from about this many pixels.
const SAMPLES: usize = 6000;
/// Contrast is also measured in each cell of a grid this many cells wide and high.
const CELLS: usize = 4;
const NORM: f32 = 1.0;

/// Why an image was not trusted as it came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    Blank,
    Blurred,
    BadlyLit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exposure {
    /// Each channel's median.
    pub levels: [f32; 3],
    /// The mean distance from the median, in the image's units, ignoring a few extreme pixels.
    pub contrast: f32,
    /// The mean difference between pixels 1, 4 and 12 apart, summed over the channels.
    differences: [f32; 3],
    /// The mean difference between pixels 4 apart, in each cell.
    cells: [f32; CELLS * CELLS],
}

impl Exposure {
    pub fn of(image: &Image) -> Self {
        let mut exposure = Self {
            levels: [0.0; 3],
            contrast: 0.0,
            differences: [0.0; 3],
            cells: [0.0; CELLS * CELLS],
        };
        for channel in 0..image.channels() {
            let plane = image.plane(channel);
            let mut values: Vec<f32> =
                sample_points(image.dim()).map(|at| plane[at]).filter(|v| v.is_finite()).collect();
            let level = quantile(&mut values, 0.5);
            values.iter_mut().for_each(|value| *value = (*value - level).abs());
            // Sparse lines on a clean background are all the contrast there is, so they are no outliers.
            let cap = Some(quantile(&mut values, 0.995)).filter(|&cap| cap > 0.0);
            let capped = values.iter().map(|value| value.min(cap.unwrap_or(f32::MAX)));
            let contrast = capped.map(f64::from).sum::<f64>() / values.len().max(1) as f64;
            exposure.levels[channel] = level;
            exposure.contrast += contrast as f32 / image.channels() as f32;
            exposure.add_differences(plane);
        }
        if NORM > 0.0 {
            exposure.contrast = exposure.differences[NORM as usize] / (2 * image.channels()) as f32;
        }
        exposure
    }

    fn add_differences(&mut self, plane: ArrayView2<'_, f32>) {
        let (height, width) = plane.dim();
        let share = 1.0 / sample_points(plane.dim()).count() as f32;
        for (y, x) in sample_points(plane.dim()) {
            let differences = [1, 4, 12].map(|step| {
                let others = [((y + step).min(height - 1), x), (y, (x + step).min(width - 1))];
                let sum: f32 =
                    others.iter().map(|&other| (plane[other] - plane[(y, x)]).abs()).sum();
                if sum.is_finite() { sum * share } else { 0.0 }
            });
            for (total, difference) in self.differences.iter_mut().zip(differences) {
                *total += difference;
            }
            self.cells[y * CELLS / height * CELLS + x * CELLS / width] += differences[1];
        }
    }

    /// Every pixel that was sampled has the same value.
    pub fn is_flat(&self) -> bool {
        self.contrast == 0.0
    }

    /// What is wrong with this image, beside one that is known to be good.
    pub fn fault(&self, good: &Self) -> Option<Flag> {
        if self.is_flat() {
            return Some(Flag::Blank);
        }
        if good.is_flat() {
            return None;
        }
        // Structure makes distant pixels differ more than neighbors do. Noise alone does not.
        let structure = |exposure: &Self| exposure.differences[2] / exposure.differences[0];
        let (ours, usual) = (structure(self), structure(good));
        if ours < 1.05 && usual > 1.2 {
            return Some(Flag::Blank);
        }
        if ours > 1.6 * usual && self.differences[0] < 0.6 * good.differences[0] {
            return Some(Flag::Blurred);
        }
        let gain = self.differences[1] / good.differences[1];
        let mean_cell = good.differences[1] / good.cells.len() as f32;
        let dim_cells = (self.cells.iter().zip(&good.cells))
            .filter(|&(&ours, &usual)| usual > 0.5 * mean_cell && ours < 0.35 * gain * usual)
            .count();
        let is_off = !(0.5..2.0).contains(&gain) || self.contrast > 2.0 * gain * good.contrast;
        (is_off || dim_cells >= 2).then_some(Flag::BadlyLit)
    }
}

/// `(row, column)` of every pixel of a small image, or of a lattice that does not line up with rows.
pub fn sample_points((height, width): (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
    let count = (height * width).min(SAMPLES);
    (0..count).map(move |i| {
        if count < SAMPLES {
            return (i / width, i % width);
        }
        let golden = (i as u32).wrapping_mul(0x9E37_79B9);
        (i * height / count, ((u64::from(golden) * width as u64) >> 32) as usize)
    })
}

/// Reorders `values`. Zero if there are none.
pub fn quantile(values: &mut [f32], share: f32) -> f32 {
    if values.is_empty() {
        return 0.0;
    }
    let rank = ((values.len() - 1) as f32 * share) as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}
