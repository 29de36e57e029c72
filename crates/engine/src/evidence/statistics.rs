//! An image's brightness, contrast and sharpness, and whether they make it untrustworthy.

use serde::{Deserialize, Serialize};

use crate::Image;

/// Statistics come from about this many pixels.
const SAMPLES: usize = 2500;
/// Contrast is also measured in each cell of a grid this many cells wide and high.
const CELLS: usize = 4;
/// Where fewer of the sampled pixels differ from their neighbors, the statistics are luck, and show no fault.
const FEWEST_CHANGES: usize = 50;

/// Why an image was not trusted as it came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    Blank,
    Blurred,
    BadlyLit,
    /// It equals the slice next to it, to the last bit.
    Duplicate,
    /// It does not continue the stack, and was bridged.
    Foreign,
    /// The stack goes on from here, but nothing connects it with the slices before. All ids are new.
    Break,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImageStatistics {
    /// Each channel's median.
    pub levels: [f32; 3],
    /// The mean difference between pixels 4 apart, in the image's units.
    pub contrast: f32,
    /// The same for pixels 1 and 12 apart.
    grain: f32,
    structure: f32,
    /// Each cell's typical difference, which a few bright lines hardly sway. NaN where most is missing.
    cells: [f32; CELLS * CELLS],
    /// The number of samples that differ from a pixel near them.
    changes: usize,
    /// Every pixel has the same value, or none.
    is_blank: bool,
}

impl ImageStatistics {
    pub fn of(image: &Image) -> Self {
        let (mut statistics, (height, width)) = (Self::default(), image.dim());
        let points: Vec<_> = sample_points(image.dim()).collect();
        // Of the points, and of those with data. Then the sum of the differences' roots.
        let mut tallies = [[0.0f32; 3]; CELLS * CELLS];
        let cells = [height, width].map(|side| CELLS as f32 / side as f32);
        for channel in 0..image.channels() {
            let plane = image.plane(channel).to_slice().expect("standard layout");
            let values = points.iter().map(|&(y, x)| plane[y * width + x]);
            let mut values: Vec<f32> = values.filter(|value| value.is_finite()).collect();
            let level = quantile(&mut values, 0.5);
            statistics.levels[channel] = level;
            // A few hot pixels must not count. But sparse lines on a clean background are all there is.
            values.iter_mut().for_each(|value| *value = (*value - level).abs());
            let cap = Some(2.0 * quantile(&mut values, 0.995))
                .filter(|&cap| cap > 0.0)
                .unwrap_or(f32::MAX);
            for &(y, x) in &points {
                let difference = |step: usize| {
                    let to = |other: usize| (plane[other] - plane[y * width + x]).abs();
                    let sum = to((y + step).min(height - 1) * width + x)
                        + to(y * width + (x + step).min(width - 1));
                    sum.is_finite().then(|| sum.min(2.0 * cap))
                };
                let [row, column] = [y as f32 * cells[0], x as f32 * cells[1]]
                    .map(|at| (at as usize).min(CELLS - 1));
                let [all, known, roots] = &mut tallies[row * CELLS + column];
                *all += 1.0;
                if let [Some(near), Some(middle), Some(far)] = [1, 4, 12].map(difference) {
                    (*known, *roots) = (*known + 1.0, *roots + middle.sqrt());
                    statistics.changes += usize::from(middle > 0.0);
                    statistics.grain += near;
                    statistics.contrast += middle;
                    statistics.structure += far;
                }
            }
        }
        let mut finite = image.planes().into_iter().filter(|value| value.is_finite());
        let is_blank = finite.next().is_none_or(|first| finite.all(|value| value == first));
        let count = 2.0 * tallies.iter().map(|tally| tally[1]).sum::<f32>().max(1.0);
        let [contrast, grain, structure] =
            [statistics.contrast, statistics.grain, statistics.structure].map(|sum| sum / count);
        let cells = tallies.map(
            |[all, known, roots]| {
                if 2.0 * known > all { (roots / known).powi(2) } else { f32::NAN }
            },
        );
        Self { contrast, grain, structure, cells, is_blank, ..statistics }
    }

    /// Every pixel that was sampled has the same value.
    pub fn is_flat(&self) -> bool {
        self.contrast == 0.0
    }

    /// What is wrong with this image, beside one that is known to be good.
    pub fn fault(&self, good: &Self) -> Option<Flag> {
        if self.is_blank {
            return Some(Flag::Blank);
        }
        if self.changes.min(good.changes) < FEWEST_CHANGES {
            return None;
        }
        // Structure makes distant pixels differ more than neighbors do. Noise alone does not.
        let structure = |statistics: &Self| statistics.structure / statistics.grain;
        let (ours, usual) = (structure(self), structure(good));
        if ours < 1.05 && usual > 1.2 {
            return Some(Flag::Blank);
        }
        if ours > 1.6 * usual && self.grain < 0.6 * good.grain {
            return Some(Flag::Blurred);
        }
        let gain = self.contrast / good.contrast;
        (!(0.25..4.0).contains(&gain) || self.is_patchy(good)).then_some(Flag::BadlyLit)
    }

    /// Part of the image has lost the contrast that the rest has kept.
    pub fn is_patchy(&self, good: &Self) -> bool {
        let [ours, mean_cell] = [self, good].map(|statistics| {
            let known = statistics.cells.iter().filter(|cell| cell.is_finite());
            known.clone().sum::<f32>() / known.count() as f32
        });
        let gain = ours / mean_cell;
        let is_dim =
            |&(&ours, &usual): &(&f32, &f32)| usual > 0.5 * mean_cell && ours < 0.35 * gain * usual;
        self.cells.iter().zip(&good.cells).filter(is_dim).count() >= 2
    }
}

/// `(row, column)` of every pixel of a small image, or of a lattice that does not line up with rows.
pub fn sample_points(dim: (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
    lattice(dim, SAMPLES)
}

/// The same, for any number of samples.
pub fn lattice(
    (height, width): (usize, usize),
    samples: usize,
) -> impl Iterator<Item = (usize, usize)> {
    let count = (height * width).min(samples);
    (0..count).map(move |i| {
        if count < samples {
            return (i / width, i % width);
        }
        let golden = (i as u32).wrapping_mul(0x9E37_79B9);
        (i * height / samples, ((u64::from(golden) * width as u64) >> 32) as usize)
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
