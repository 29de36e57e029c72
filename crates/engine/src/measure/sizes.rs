//! How large a stack's sections are: their distribution, and the ASTM E112 grain size.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use rustc_hash::FxHashSet;

use super::{Crossings, Measurements};
use crate::Label;

const BINS: usize = 20;

/// The diameter of the circle of this area.
pub fn equivalent_diameter(area: f64) -> f64 {
    2.0 * (area / PI).sqrt()
}

/// Adds up slices. A section is one label on one slice.
#[derive(Default)]
pub struct Sizes {
    /// The number of sections of each area.
    areas: BTreeMap<u64, u64>,
    labels: FxHashSet<Label>,
    /// Sections that the image's edge cuts.
    cut: u64,
    boundaries: Crossings,
}

/// Of the sections' equivalent diameters.
pub struct Diameters {
    pub mean: f64,
    pub deviation: f64,
    /// At 0, 10, 50, 90 and 100 percent, by nearest rank.
    pub quantiles: [f64; 5],
    pub bin_width: f64,
    /// Equal bins from 0 to the largest.
    pub histogram: [u64; BINS],
}

pub struct GrainSize {
    /// Cut grains count as half.
    pub grains_per_mm2: f64,
    /// G from that count.
    pub planimetric: f64,
    /// In micrometers, along every row and column. `None` without a boundary.
    pub mean_intercept: Option<f64>,
    /// G from that length.
    pub intercept: Option<f64>,
}

impl Sizes {
    pub fn add_slice(&mut self, slice: &Measurements) {
        for segment in &slice.segments {
            *self.areas.entry(segment.area).or_default() += 1;
            self.labels.insert(segment.label);
            self.cut += u64::from(segment.touches_edge);
        }
        slice.contacts.iter().for_each(|contact| self.boundaries += contact.boundary);
    }

    pub fn labels(&self) -> usize {
        self.labels.len()
    }

    pub fn sections(&self) -> u64 {
        self.areas.values().sum()
    }

    /// For pixels of this width and height.
    pub fn diameters(&self, [width, height]: [f64; 2]) -> Diameters {
        let count = self.sections() as f64;
        let diameters = || {
            self.areas
                .iter()
                .map(|(&area, &n)| (equivalent_diameter(area as f64 * width * height), n))
        };
        let mean = diameters().map(|(diameter, n)| diameter * n as f64).sum::<f64>() / count;
        let spread: f64 =
            diameters().map(|(diameter, n)| (diameter - mean).powi(2) * n as f64).sum();
        let quantiles = [0.0, 0.1, 0.5, 0.9, 1.0].map(|share: f64| {
            let mut seen = 0;
            let reached = diameters().find(|&(_, n)| {
                seen += n;
                seen as f64 >= share * count
            });
            reached.map_or(0.0, |(diameter, _)| diameter)
        });
        let (bin_width, mut histogram) = (quantiles[4] / BINS as f64, [0; BINS]);
        diameters().for_each(|(diameter, n)| {
            histogram[((diameter / bin_width) as usize).min(BINS - 1)] += n
        });
        Diameters { mean, deviation: (spread / count).sqrt(), quantiles, bin_width, histogram }
    }

    /// For pixels of this width and height in micrometers.
    pub fn grain_size(&self, [width, height]: [f64; 2]) -> GrainSize {
        let pixels = self.areas.iter().map(|(area, n)| area * n).sum::<u64>() as f64;
        let grains = self.sections() as f64 - self.cut as f64 / 2.0;
        let grains_per_mm2 = grains / (pixels * width * height * 1e-6);
        let crossings = self.boundaries.sides();
        let mean_intercept = (crossings > 0).then(|| pixels * (width + height) / crossings as f64);
        GrainSize {
            grains_per_mm2,
            planimetric: grains_per_mm2.log2() - 2.954,
            mean_intercept,
            intercept: mean_intercept.map(|length| -2.0 * (length * 1e-3).log2() - 3.288),
        }
    }
}
