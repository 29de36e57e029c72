//! How sure each pixel of a propagated slice is of its label.
//!
//! Label maps with the slice's topology are sampled around it, and their `Spread` shows how far
//! its boundaries could move. Such samples cannot show a missed segment or a slipped id, and most
//! wrong pixels are one of those. So the samples are one of several `Clues`, which a small network
//! turns into a probability. `fitting` makes its weights from generated stacks.

mod chain;
mod clues;
mod enclosure;
#[cfg(test)]
mod fitting;
mod lineage;
mod moments;
mod segments;
mod spread;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use multiversion::multiversion;
use ndarray::Array2;
use rayon::prelude::*;

pub use lineage::{History, Lineages};
pub use segments::SegmentUncertainty;

use self::clues::{CLUES, Clues, flat_mut};
use self::spread::{Schedule, Spread};
use crate::evidence::{LANES, Network, Strength};
use crate::partition::Runs;
use crate::{Cancel, Canceled};

/// The start is near the mode and a boundary strays a pixel or two, so short chains are enough.
const SCHEDULE: Schedule = Schedule { warm_up: 2, counted: 8 };

const HIDDEN: usize = 24;

/// From clues to the probability that a label is wrong.
static NETWORK: LazyLock<Network> = LazyLock::new(|| {
    let weights = include_str!("weights.txt").split_whitespace();
    Network::new(CLUES, HIDDEN, weights.map(|one| one.parse().expect("a number")).collect())
});

pub struct Uncertainty {
    /// The probability that a pixel's label is right.
    pub confidence: Array2<f32>,
    /// The probability that a pixel shares a side with another label.
    pub boundary: Array2<f32>,
    /// By rising label.
    pub segments: Vec<SegmentUncertainty>,
    /// For the next slice's [`History`].
    pub lineages: Lineages,
}

/// A template's slice has no `history`: its segments are taken as given, and only the places of
/// its boundaries are in doubt. Runs on the current rayon pool, with the same result on any number
/// of threads.
pub fn assess(
    labels: &Runs,
    strength: &Strength,
    history: Option<History>,
    cancel: &Cancel,
) -> Result<Uncertainty, Canceled> {
    let lineages = history.map(|history| history.extended(labels)).unwrap_or_default();
    let (spread, clues) = rayon::join(
        || Spread::sample(labels, strength.view(), SCHEDULE, cancel),
        || history.map(|history| Clues::gather((labels, &lineages), history.predicted, strength)),
    );
    let spread = spread?;
    let mut confidence = spread.kept.clone();
    if let Some(clues) = clues {
        const PIXELS_A_TASK: usize = 256 * LANES;
        let clues = clues.with_samples(&spread);
        let tasks = flat_mut(&mut confidence).par_chunks_mut(PIXELS_A_TASK).enumerate();
        tasks.try_for_each(|(task, out)| {
            cancel.check().map(|()| weigh(&clues, task * PIXELS_A_TASK, out))
        })?;
    }
    let segments = segments::summarize(labels, &spread.areas, &confidence);
    Ok(Uncertainty { confidence, boundary: spread.boundary, segments, lineages })
}

/// Gives the confidence of the pixels from `first` on.
#[multiversion(targets("x86_64+avx2"))]
fn weigh(clues: &Clues, first: usize, confidence: &mut [f32]) {
    let mut units = NETWORK.workspace();
    for (out, first) in confidence.chunks_mut(LANES).zip((first..).step_by(LANES)) {
        clues.write(first..first + out.len(), &mut units);
        for (sure, wrong) in out.iter_mut().zip(NETWORK.predict(&mut units)) {
            *sure = 1.0 - wrong;
        }
    }
}
