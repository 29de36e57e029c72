//! What the sampler gives back.

use std::collections::BTreeMap;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub struct Posterior {
    pub estimate: Estimate,
    /// The shape of least energy: exact without a constraint, and otherwise the best one met.
    pub best: Array2<bool>,
    pub best_energy: f64,
    /// What the constraint keeps. `None` without one.
    pub start: Option<ShapeTopology>,
    pub trace: Trace,
}

/// What follows from the counted sweeps.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// P(foreground).
    pub marginal: Array2<f32>,
    /// The probability that a pixel shares a side with one of the other label.
    pub boundary: Array2<f32>,
    pub samples: Samples,
    pub area: Area,
    pub convergence: Convergence,
}

/// A few of the counted shapes, far apart in their chains.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Samples {
    pub count: usize,
    /// Bit `n` of a pixel is its label in sample `n`.
    pub bits: Array2<u32>,
}

impl Samples {
    pub const MOST: usize = u32::BITS as usize;

    pub fn get(&self, number: usize) -> Option<Array2<bool>> {
        (number < self.count).then(|| self.bits.mapv(|bits| bits >> number & 1 == 1))
    }
}

/// How far the marginal can be trusted. Each figure is that of the worst pixel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct Convergence {
    /// The standard error is within the tolerance, and R-hat is at most 1.1.
    pub converged: bool,
    /// The Monte Carlo standard error of the marginal.
    pub standard_error: f64,
    /// The potential scale reduction: 1 when the chains agree.
    pub r_hat: f64,
    /// Among the pixels whose marginal is between 0.05 and 0.95.
    pub effective_sample_size: f64,
    pub chains: usize,
    /// The sweeps of each chain that count, after warm-up.
    pub sweeps: usize,
}

/// The number of 4-connected pieces of foreground, and of 8-connected holes in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct ShapeTopology {
    pub pieces: usize,
    pub holes: usize,
}

/// The distribution of the number of foreground pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct Area {
    pub mean: f64,
    pub standard_deviation: f64,
    pub median: usize,
    /// The central 95% credible interval, ends included.
    pub interval: [usize; 2],
    /// Each area that was met, rising.
    pub values: Vec<usize>,
    /// The share of the samples that had each of those areas.
    pub probabilities: Vec<f64>,
}

impl Area {
    /// From the number of samples of each area. There must be some.
    pub(super) fn new(counts: &BTreeMap<usize, u64>) -> Self {
        let total = counts.values().sum::<u64>() as f64;
        let expected = |of: &dyn Fn(f64) -> f64| {
            counts.iter().map(|(&area, &count)| of(area as f64) * count as f64).sum::<f64>() / total
        };
        let quantile = |share: f64| {
            let mut below = 0;
            let reached = counts.iter().find(|&(_, &count)| {
                below += count;
                below as f64 >= share * total
            });
            *reached.expect("there are samples").0
        };
        let mean = expected(&|area| area);
        Self {
            mean,
            standard_deviation: expected(&|area| (area - mean).powi(2)).sqrt(),
            median: quantile(0.5),
            interval: [quantile(0.025), quantile(0.975)],
            values: counts.keys().copied().collect(),
            probabilities: counts.values().map(|&count| count as f64 / total).collect(),
        }
    }
}

/// The energy of each chain as it ran, warm-up included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct Trace {
    /// The sweep of each point.
    pub sweeps: Vec<usize>,
    /// For each chain, its energy at each point.
    pub energy: Vec<Vec<f64>>,
    /// Sweeps up to this one were warm-up.
    pub warm_up: usize,
}

impl Trace {
    const MOST_POINTS: usize = 1000;

    /// Adds a few evenly spaced points from a batch that ended at `sweep`.
    pub(super) fn extend(&mut self, sweep: usize, batch: &[&[f64]]) {
        let length = batch[0].len();
        let places = (0..length).rev().step_by(length.div_ceil(8)).rev();
        self.sweeps.extend(places.clone().map(|place| sweep + place + 1 - length));
        self.energy.resize(batch.len(), Vec::new());
        for (trace, energies) in self.energy.iter_mut().zip(batch) {
            trace.extend(places.clone().map(|place| energies[place]));
        }
        if self.sweeps.len() > Self::MOST_POINTS {
            self.sweeps = self.sweeps.iter().step_by(2).copied().collect();
            self.energy.iter_mut().for_each(|all| *all = all.iter().step_by(2).copied().collect());
        }
    }
}
