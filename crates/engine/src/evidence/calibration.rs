//! Puts every slice of a stack into the same units.
//!
//! In a tiling, the median and the contrast hardly change from slice to slice. On a background they
//! follow the number of objects, so there the level of the background is sought, and the template's unit is kept.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::statistics::{ImageStatistics, lattice, quantile};
use crate::grid::{Image, Point};
use crate::labels::{Mark, Runs};

const SAMPLES: usize = 6000;
/// An object with fewer says little of its contrast.
const FEWEST_SAMPLES: usize = 5;
/// The faintest share of the objects. Values are compressed where the usual one is more than so many times as bright, up to a limit.
const FAINTEST: f32 = 0.03;
const EVEN: f32 = 2.0;
const WIDEST: f32 = 50.0;
/// The usual object is this many units above the background.
pub(super) const STEP: f32 = 4.0;
/// Where a slice's two classes of pixels are closer than this share of the template's, it shows only one.
const DISTINCT: f32 = 0.4;

/// A value's distance from its channel's level, in units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    pub levels: [f32; 3],
    pub unit: f32,
    /// How strongly values are compressed, or 0. Their rise flattens from about its inverse on.
    pub compression: f32,
}

/// How a template's objects stand out from its background.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Phases {
    /// From the background to the objects, in each channel.
    pub step: [f32; 3],
    unit: f32,
    compression: f32,
}

impl Calibration {
    pub fn of_tiling(statistics: &ImageStatistics) -> Self {
        Self {
            levels: statistics.levels,
            unit: if statistics.is_flat() { 1.0 } else { statistics.contrast },
            compression: 0.0,
        }
    }
}

impl Phases {
    pub fn learn(image: &Image, statistics: &ImageStatistics, marks: &Runs<Mark>) -> Self {
        // Small objects would slip through a lattice, so each run gives a sample.
        let mut classes: BTreeMap<Mark, Vec<_>> = BTreeMap::new();
        marks.for_each(|mark, span| {
            let points = span.x.skip(1).step_by(7).map(|x| sample(image, Point::new(x, span.y)));
            classes.entry(mark).or_default().extend(points.filter(|_| span.y % 2 == 0));
        });
        let background = medians(&classes.remove(&Mark::Background).unwrap_or_default());
        classes.remove(&Mark::Unknown);
        let step_to = |colors: &[[f32; 3]]| {
            let color = medians(colors);
            [0, 1, 2].map(|channel| color[channel] - background[channel])
        };
        let step = step_to(&Vec::from_iter(classes.values().flatten().copied()));
        let sizable = classes.values().filter(|colors| colors.len() >= FEWEST_SAMPLES);
        let mut contrasts = Vec::from_iter(sizable.map(|colors| length(step_to(colors), image)));
        let range = quantile(&mut contrasts, 0.5) / quantile(&mut contrasts, FAINTEST);
        // Fluorescent cells can differ a hundredfold, and the faint ones would pass for the background's noise.
        let compression = if range > EVEN { (range - EVEN).min(WIDEST) / STEP / 2.0 } else { 0.0 };
        let unit = (length(step, image) / STEP)
            .max(Calibration::of_tiling(statistics).unit * f32::from(!statistics.is_flat()));
        Self { step, unit: if unit > 0.0 { unit } else { 1.0 }, compression }
    }

    pub fn calibrate(&self, image: &Image) -> Calibration {
        Calibration {
            levels: self.background_levels(image),
            unit: self.unit,
            compression: self.compression,
        }
    }

    /// The medians of the pixels on the background's side of Otsu's threshold.
    fn background_levels(&self, image: &Image) -> [f32; 3] {
        let size = length(self.step, image).max(f32::MIN_POSITIVE);
        let along = |color: &[f32; 3]| {
            (0..image.channels()).map(|i| color[i] * (self.step[i] / size)).sum::<f32>()
                / image.channels() as f32
        };
        let samples = lattice(image.dim(), SAMPLES).map(|at| sample(image, at.into()));
        let mut samples: Vec<(f32, [f32; 3])> =
            samples.map(|color| (along(&color), color)).filter(|one| one.0.is_finite()).collect();
        samples.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (values, colors): (Vec<f32>, Vec<[f32; 3]>) = samples.into_iter().unzip();
        let split = otsu(&values);
        let apart =
            values.get(split.midpoint(values.len())).map_or(0.0, |high| high - values[split / 2]);
        medians(if apart > DISTINCT * size { &colors[..split] } else { &colors })
    }
}

/// Where to part sorted values so that the two classes differ most. The extremes count as the nearest others.
pub(super) fn otsu(values: &[f32]) -> usize {
    let Some(&low) = values.get(values.len() / 200) else { return 0 };
    let high = values[values.len() - 1 - values.len() / 200];
    let clamped = || values.iter().map(|value| f64::from(value.clamp(low, high)));
    let (mean, mut below, mut best) =
        (clamped().sum::<f64>() / values.len() as f64, 0.0, (0.0, values.len()));
    for (count, value) in (1..values.len()).zip(clamped()) {
        below += value - mean;
        let between = below * below / (count * (values.len() - count)) as f64;
        if between > best.0 {
            best = (between, count);
        }
    }
    best.1
}

/// The mean of 3 x 3 pixels, against noise.
pub(super) fn sample(image: &Image, at: Point) -> [f32; 3] {
    let square = crate::grid::Rect::around(&[at], 1, image.dim().into());
    let mut color = [0.0; 3];
    for (channel, value) in color.iter_mut().enumerate().take(image.channels()) {
        let plane = image.plane(channel);
        *value = square.points().map(|point| plane[point.index()]).sum::<f32>()
            / square.size.pixels() as f32;
    }
    color
}

fn medians(colors: &[[f32; 3]]) -> [f32; 3] {
    [0, 1, 2].map(|channel| {
        let mut values: Vec<f32> =
            colors.iter().map(|color| color[channel]).filter(|value| value.is_finite()).collect();
        quantile(&mut values, 0.5)
    })
}

fn length(step: [f32; 3], image: &Image) -> f32 {
    (step.iter().map(|part| part * part).sum::<f32>() / image.channels() as f32).sqrt()
}
