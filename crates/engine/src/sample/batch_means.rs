//! Sums over the equally long batches of one epoch, and the errors that follow from them.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::posterior::{Area, Convergence, Estimate, Samples};
use super::record::BatchRecord;
use crate::grid::FramedGrid;

/// Fixed, so that the result does not depend on the number of threads.
pub const CHAINS: usize = 8;

/// Fewer batches a chain say too little about the error.
pub const FEWEST_BATCHES: usize = 4;

/// The usual limit on the potential scale reduction.
const R_HAT_LIMIT: f64 = 1.1;

/// R-hat divides by the variance within chains, which is near zero for a pixel that seldom flips.
/// With this floor one short excursion passes, and one chain in a mode of its own does not.
const LEAST_VARIANCE: f64 = 0.125;

pub struct BatchMeans {
    grid: FramedGrid,
    pub batches: usize,
    batch_sweeps: usize,
    /// For each chain and pixel, the sweeps after which it was foreground.
    totals: Vec<Vec<u32>>,
    /// For each pixel, the sum of the squares of that count over all batches.
    squares: Vec<u64>,
    outline: Vec<u32>,
    areas: BTreeMap<usize, u64>,
    /// The shapes at the ends of the latest batches, one to a bit.
    ends: Vec<u32>,
}

/// A pixel that was not always the same.
pub struct Doubt {
    pub pixel: usize,
    pub marginal: f64,
    pub standard_error: f64,
    pub r_hat: f64,
}

impl Doubt {
    /// How many times longer the epoch must be for this pixel to pass.
    pub fn shortfall(&self, tolerance: f64) -> f64 {
        let disagreement = (self.r_hat.powi(2) - 1.0) / (R_HAT_LIMIT.powi(2) - 1.0);
        (self.standard_error / tolerance).powi(2).max(disagreement)
    }
}

impl BatchMeans {
    pub fn new(grid: FramedGrid) -> Self {
        Self {
            grid,
            batches: 0,
            batch_sweeps: 0,
            totals: vec![vec![0; grid.size()]; CHAINS],
            squares: vec![0; grid.size()],
            outline: vec![0; grid.size()],
            areas: BTreeMap::new(),
            ends: vec![0; grid.size()],
        }
    }

    pub fn clear(&mut self) {
        self.batches = 0;
        self.totals.iter_mut().chain([&mut self.outline]).for_each(|sums| sums.fill(0));
        self.squares.fill(0);
        self.areas.clear();
    }

    /// The sweeps that each chain has counted.
    pub fn sweeps(&self) -> usize {
        self.batches * self.batch_sweeps
    }

    /// Adds one batch of every chain.
    pub fn add(&mut self, records: &[&BatchRecord]) {
        /// Few enough pixels that the shared sums stay in the cache from one chain to the next.
        const BLOCK: usize = 2048;
        for start in (0..self.grid.size()).step_by(BLOCK) {
            let block = start..(start + BLOCK).min(self.grid.size());
            for (record, totals) in records.iter().zip(&mut self.totals) {
                let (inside, outline) = (&record.inside()[start..], &record.outline()[start..]);
                fold(&mut totals[block.clone()], inside, |sum, count| sum + u32::from(count));
                fold(&mut self.squares[block.clone()], inside, |sum, n| sum + u64::from(n).pow(2));
                fold(&mut self.outline[block.clone()], outline, |sum, n| sum + u32::from(n));
                let last = &record.last()[start..];
                fold(&mut self.ends[block.clone()], last, |bits, bit| bits << 1 | u32::from(bit));
            }
        }
        for &area in records.iter().flat_map(|record| &record.areas) {
            *self.areas.entry(area).or_default() += 1;
        }
        self.batches += 1;
        self.batch_sweeps = records[0].sweeps();
    }

    pub fn doubts(&self) -> Vec<Doubt> {
        let always = (CHAINS * self.batches * self.batch_sweeps.pow(2)) as u64;
        let varies = |&pixel: &usize| self.squares[pixel] != 0 && self.squares[pixel] != always;
        (0..self.grid.size()).filter(varies).map(|pixel| self.doubt(pixel)).collect()
    }

    fn doubt(&self, pixel: usize) -> Doubt {
        let (chains, batches) = (CHAINS as f64, (CHAINS * self.batches) as f64);
        let means: [f64; CHAINS] = std::array::from_fn(|chain| {
            f64::from(self.totals[chain][pixel]) / self.sweeps() as f64
        });
        let marginal = means.iter().sum::<f64>() / chains;
        let within = means.iter().map(|mean| mean * (1.0 - mean)).sum::<f64>() / chains;
        let between =
            means.iter().map(|mean| (mean - marginal).powi(2)).sum::<f64>() / (chains - 1.0);

        let squares = self.squares[pixel] as f64 / (self.batch_sweeps as f64).powi(2);
        let of_batches = (squares - batches * marginal.powi(2)).max(0.0) / (batches - 1.0);
        // Batches that vary as much as single draws do are not independent of each other either.
        let persistence = (of_batches / (marginal * (1.0 - marginal))).min(1.0);
        // Where batches are too short to show a slow mode, the chains' means still do. They are
        // few, so only a spread that is far beyond chance counts.
        let variance = (of_batches * (1.0 + persistence) / batches).max(between / chains / 3.0);
        let r_hat = (1.0 + between / within.max(LEAST_VARIANCE)).sqrt();
        Doubt { pixel, marginal, standard_error: variance.sqrt(), r_hat }
    }

    pub fn convergence(&self, doubts: &[Doubt], tolerance: f64) -> Convergence {
        let draws = (CHAINS * self.sweeps()) as f64;
        let effective =
            |doubt: &Doubt| doubt.marginal * (1.0 - doubt.marginal) / doubt.standard_error.powi(2);
        let uncertain = doubts.iter().filter(|doubt| (0.05..=0.95).contains(&doubt.marginal));
        Convergence {
            converged: self.batches >= FEWEST_BATCHES
                && doubts.iter().all(|doubt| doubt.shortfall(tolerance) <= 1.0),
            standard_error: doubts.iter().map(|doubt| doubt.standard_error).fold(0.0, f64::max),
            r_hat: doubts.iter().map(|doubt| doubt.r_hat).fold(1.0, f64::max),
            effective_sample_size: uncertain.map(effective).fold(draws, f64::min),
            chains: CHAINS,
            sweeps: self.sweeps(),
        }
    }

    pub fn marginal(&self) -> Array2<f32> {
        let mut sums = vec![0; self.grid.size()];
        self.totals.iter().for_each(|totals| fold(&mut sums, totals, |sum, total| sum + total));
        self.share(&sums)
    }

    fn share(&self, counts: &[u32]) -> Array2<f32> {
        let draws = (CHAINS * self.sweeps()) as f32;
        self.grid.unframed(|pixel| counts[pixel] as f32 / draws)
    }

    pub fn estimate(&self, convergence: Convergence) -> Estimate {
        let count = (CHAINS * self.batches).min(Samples::MOST);
        let kept = u32::MAX >> (Samples::MOST - count);
        Estimate {
            marginal: self.marginal(),
            boundary: self.share(&self.outline),
            samples: Samples { count, bits: self.grid.unframed(|pixel| self.ends[pixel] & kept) },
            area: Area::new(&self.areas),
            convergence,
        }
    }
}

#[inline]
fn fold<S: Copy, V: Copy>(sums: &mut [S], values: &[V], add: impl Fn(S, V) -> S) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum = add(*sum, value));
}
