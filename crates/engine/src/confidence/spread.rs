//! How far the samples around a label map stray from it.

use std::collections::BTreeMap;

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::chain::{ChainModel, PartitionChain};
use crate::labels::{Partition, Runs};
use crate::sample::moves::stream;
use crate::{Cancel, Canceled, Label};

const CHAINS: usize = 2;

/// The sweeps of each chain.
#[derive(Clone, Copy)]
pub struct Sweeps {
    pub warm_up: u16,
    pub counted: u16,
}

pub struct Spread {
    /// The share of the samples in which a pixel has the label that it started with.
    pub kept: Array2<f32>,
    /// The share in which it shares a side with another label.
    pub boundary: Array2<f32>,
    /// Each label's area in each sample.
    pub areas: BTreeMap<Label, Vec<u32>>,
}

struct SampleCounts {
    away: Vec<u16>,
    on_outline: Vec<u16>,
    /// For each sample, the area of each region.
    sizes: Vec<Vec<u32>>,
}

impl Spread {
    pub fn sample(
        labels: &Runs,
        strength: ArrayView2<'_, u8>,
        schedule: Sweeps,
        cancel: &Cancel,
    ) -> Result<Self, Canceled> {
        let model = ChainModel::new(Partition::from_runs(labels), strength);
        let chains =
            (0..CHAINS).into_par_iter().map(|number| count(&model, number, schedule, cancel));
        let chains = chains.collect::<Result<Vec<_>, _>>()?;
        let samples = CHAINS * usize::from(schedule.counted);
        let mut areas = BTreeMap::new();
        for (region, &label) in model.start.region_labels().iter().enumerate() {
            let sums = areas.entry(label).or_insert_with(|| vec![0; samples]);
            let sizes = chains.iter().flat_map(|counts| &counts.sizes);
            sums.iter_mut().zip(sizes).for_each(|(sum, sizes)| *sum += sizes[region]);
        }
        let share = |count: fn(&SampleCounts) -> &Vec<u16>| {
            let counts: [&[u16]; CHAINS] = std::array::from_fn(|chain| &count(&chains[chain])[..]);
            let total = |pixel: usize| counts.iter().map(|of| f32::from(of[pixel])).sum::<f32>();
            model.grid.unframed(|pixel| total(pixel) / samples as f32)
        };
        Ok(Self { kept: 1.0 - share(|of| &of.away), boundary: share(|of| &of.on_outline), areas })
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn count(
    model: &ChainModel,
    number: usize,
    schedule: Sweeps,
    cancel: &Cancel,
) -> Result<SampleCounts, Canceled> {
    let (home, size) = (model.start.cells(), model.grid.size());
    let mut chain = PartitionChain::new(model, stream(0, number));
    let mut sizes = model.start.runs().areas();
    let mut counts =
        SampleCounts { away: vec![0; size], on_outline: vec![0; size], sizes: Vec::new() };
    for left in (1..=schedule.warm_up + schedule.counted).rev() {
        cancel.check()?;
        // A flip is booked for all the samples to come, so pixels that keep still cost nothing.
        let to_come = left.min(schedule.counted);
        chain.sweep(|pixel, from, to| {
            sizes[from] -= 1;
            sizes[to] += 1;
            counts.away[pixel] += u16::from(from == home[pixel]) * to_come;
            counts.away[pixel] -= u16::from(to == home[pixel]) * to_come;
        });
        if left <= schedule.counted {
            counts.sizes.push(sizes.clone());
            for (word, mut bits) in chain.outline.iter().copied().enumerate() {
                while bits != 0 {
                    counts.on_outline[word * 64 + bits.trailing_zeros() as usize] += 1;
                    bits &= bits - 1;
                }
            }
        }
    }
    Ok(counts)
}
