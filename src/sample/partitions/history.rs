//! What the slice before says about a slice's labels.

use std::collections::BTreeMap;

use ndarray::Array2;

use crate::Label;
use crate::evidence::{outline, squared_distances};
use crate::partition::Runs;

/// For each label, the probability that it is still on the segment that it was given to.
/// A label that is not listed is sure.
pub type Identities = BTreeMap<Label, f32>;

/// The chance that a new label is on a new segment, and not on part of an old one.
const NEWBORN: f32 = 0.55;

/// The chance that an id has slipped to another segment, if none of its pixels were predicted.
const SLIP: f32 = 0.45;

/// The chance that a pixel is wrong, if it lies far outside its label's predicted place.
const STRAY: f32 = 0.3;

/// Depths in the predicted segments are told apart up to this many pixels.
const REACH: usize = 12;

#[derive(Clone, Copy)]
pub struct History<'a> {
    /// The labels of the slice before, moved with the image.
    pub predicted: &'a Runs,
    /// Those of the slice before.
    pub identities: &'a Identities,
}

impl History<'_> {
    pub(super) fn identities_of(&self, labels: &Runs) -> Identities {
        // For each label: its area now, its predicted area, and what the two share.
        let mut areas = BTreeMap::<Label, [f32; 3]>::new();
        labels.for_each_overlap(self.predicted, |[now, predicted], span| {
            let length = span.x.len() as f32;
            areas.entry(predicted).or_default()[1] += length;
            let own = areas.entry(now).or_default();
            own[0] += length;
            own[2] += length * f32::from(now == predicted);
        });
        let identity = |(label, [now, predicted, shared]): (Label, [f32; 3])| {
            let before = match self.identities.get(&label) {
                None if predicted == 0.0 => return (label, NEWBORN),
                known => known.copied().unwrap_or(1.0),
            };
            (label, before * (1.0 - SLIP * (1.0 - shared / now).powi(2)))
        };
        areas.into_iter().filter(|(_, areas)| areas[0] > 0.0).map(identity).collect()
    }

    /// For each pixel, a factor that is 1 deep inside its label's predicted place and falls outside.
    pub(super) fn support(&self, labels: &Runs) -> Array2<f32> {
        let of_depth = |depth: f32| 1.0 - STRAY * (1.0 - depth / depth.hypot(1.0)) / 2.0;
        let table: Vec<[f32; 2]> = (0..=REACH * REACH)
            .map(|square| [-1.0, 1.0].map(|side| of_depth(side * (0.5 + (square as f32).sqrt()))))
            .collect();
        let squares = squared_distances(&outline(self.predicted), REACH);
        let mut support = Array2::zeros(labels.dim());
        labels.for_each_overlap(self.predicted, |[now, predicted], span| {
            for at in span.x.map(|x| (span.y, x)) {
                support[at] = table[usize::from(squares[at]).min(REACH * REACH)]
                    [usize::from(now == predicted)];
            }
        });
        support
    }
}
