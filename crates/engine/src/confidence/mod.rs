//! How sure each pixel of a propagated slice is of its label.
//!
//! Label maps with the slice's topology are sampled around it, and their `Spread` shows how far
//! its boundaries could move. Such samples cannot show a missed segment or a slipped id, and most
//! wrong pixels are one of those. So the samples are one of several `Features`, which a small network
//! turns into a probability. `cargo xtask fit` makes its weights from generated stacks.

mod assessor;
mod chain;
mod enclosure;
mod features;

mod ellipse;
mod lineage;
mod segments;
mod spread;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub use assessor::{Assessor, of_slices};
pub use features::FEATURES;
pub use lineage::{History, Lineages};
use multiversion::multiversion;
use ndarray::Array2;
use rayon::prelude::*;
pub use segments::SegmentUncertainty;

use self::features::Features;
use self::spread::{Spread, Sweeps};
use crate::evidence::{LANES, Network, Strength};
use crate::grid::flat_mut;
use crate::labels::Runs;
use crate::{Cancel, Canceled};

/// The start is near the mode and a boundary strays a pixel or two, so short chains are enough.
const SCHEDULE: Sweeps = Sweeps { warm_up: 2, counted: 8 };

/// The number of the network's units.
pub const HIDDEN: usize = 24;

/// From features to the probability that a label is wrong.
static NETWORK: LazyLock<Network> = LazyLock::new(|| {
    let weights = include_str!("weights.txt").split_whitespace();
    Network::new(FEATURES, HIDDEN, weights.map(|one| one.parse().expect("a number")).collect())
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
    let (spread, features) = rayon::join(
        || Spread::sample(labels, strength.view(), SCHEDULE, cancel),
        || {
            history
                .map(|history| Features::gather((labels, &lineages), history.predicted, strength))
        },
    );
    let spread = spread?;
    let mut confidence = spread.kept.clone();
    if let Some(features) = features {
        const PIXELS_A_TASK: usize = 256 * LANES;
        let features = features.with_samples(&spread);
        let tasks = flat_mut(&mut confidence).par_chunks_mut(PIXELS_A_TASK).enumerate();
        tasks.try_for_each(|(task, out)| {
            cancel.check().map(|()| weigh(&features, task * PIXELS_A_TASK, out))
        })?;
    }
    let segments = segments::summarize(labels, &spread.areas, &confidence);
    Ok(Uncertainty { confidence, boundary: spread.boundary, segments, lineages })
}

/// What the network is told of these pixels of a slice, counted in raster order. For fitting it.
pub fn features_at(
    labels: &Runs,
    strength: &Strength,
    history: History,
    pixels: &[usize],
) -> (Vec<[f32; FEATURES]>, Lineages) {
    let lineages = history.extended(labels);
    let spread = Spread::sample(labels, strength.view(), SCHEDULE, &Cancel::default())
        .expect("nobody can cancel it");
    let features =
        Features::gather((labels, &lineages), history.predicted, strength).with_samples(&spread);
    let mut rows = [[0.0; LANES]; FEATURES];
    let of_pixel = |&pixel: &usize| {
        features.write(pixel..pixel + 1, &mut rows);
        rows.each_ref().map(|lanes| lanes[0])
    };
    (pixels.iter().map(of_pixel).collect(), lineages)
}

/// Gives the confidence of the pixels from `first` on.
#[multiversion(targets("x86_64+avx2"))]
fn weigh(features: &Features, first: usize, confidence: &mut [f32]) {
    let mut units = NETWORK.workspace();
    for (out, first) in confidence.chunks_mut(LANES).zip((first..).step_by(LANES)) {
        features.write(first..first + out.len(), &mut units);
        for (sure, wrong) in out.iter_mut().zip(NETWORK.predict(&mut units)) {
            *sure = 1.0 - wrong;
        }
    }
}
