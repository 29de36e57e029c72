//! What a person would have to correct: missed segments, extra ones, and ids that slip.
//!
//! Boundary F hides these: two grains that were joined lose only the short boundary between them.
//! A segment is a 4-connected piece of a label other than the background.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

use rustc_hash::FxHashMap;

use crate::grid::Label;
use crate::labels::{Overlap, Overlaps, Runs};

/// A smaller segment is neither missed nor extra. Drawn truth has many such crumbs.
const SMALLEST_AREA: u32 = 20;

/// The counts of one slice, or the sum of several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mistakes {
    /// True segments that match none of the result's.
    pub missed: u64,
    /// The result's segments that match no true one.
    pub extra: u64,
    /// Matches in which the true segment has another id than it last had, or the id has passed to
    /// a true segment other than its own or a daughter.
    pub slipped: u64,
    /// The result's segments of at least 20 pixels.
    pub segments: u64,
    /// True segments of at least 20 pixels.
    pub true_segments: u64,
    /// Pixels that are foreground in only one map; 0 with no background.
    pub foreground_differs: u64,
    /// Pixels that are foreground in either map; 0 with no background.
    pub foreground_union: u64,
}

impl Mistakes {
    /// Missed, extra and slipped together, for each 100 true segments.
    pub fn per_hundred(&self) -> f64 {
        self.rate(self.missed + self.extra + self.slipped)
    }

    /// `count` for each 100 true segments. An empty truth counts as one, so that extras still show.
    pub fn rate(&self, count: u64) -> f64 {
        100.0 * count as f64 / self.true_segments.max(1) as f64
    }

    /// The share of the union of the two foregrounds that only one of them has.
    /// `None` with no background, or with nothing else.
    pub fn background_error(&self) -> Option<f64> {
        (self.foreground_union > 0)
            .then(|| self.foreground_differs as f64 / self.foreground_union as f64)
    }
}

impl Add for Mistakes {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            missed: self.missed + other.missed,
            extra: self.extra + other.extra,
            slipped: self.slipped + other.slipped,
            segments: self.segments + other.segments,
            true_segments: self.true_segments + other.true_segments,
            foreground_differs: self.foreground_differs + other.foreground_differs,
            foreground_union: self.foreground_union + other.foreground_union,
        }
    }
}

impl AddAssign for Mistakes {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Mistakes {
    fn sum<I: Iterator<Item = Self>>(slices: I) -> Self {
        slices.fold(Self::default(), Add::add)
    }
}

/// Counts the mistakes of a stack, slice by slice. Of earlier slices it keeps only the ids.
#[derive(Clone, Debug)]
pub struct MistakeCounter {
    background: Option<Label>,
    parents: BTreeMap<Label, Label>,
    /// By the result's id.
    last_truth: LastMatches,
    /// By the true id.
    last_result: LastMatches,
}

impl MistakeCounter {
    /// `background` is that of both maps. `parents` leads from a true daughter to its true parent.
    pub fn new(background: Option<Label>, parents: BTreeMap<Label, Label>) -> Self {
        let (last_truth, last_result) = Default::default();
        Self { background, parents, last_truth, last_result }
    }

    /// Replaces the lineage, for a caller that learns it as the slices come.
    pub fn set_parents(&mut self, parents: BTreeMap<Label, Label>) {
        self.parents = parents;
    }

    /// Compares the next slice's two maps, of one size. Add a template's slice too, for its ids.
    pub fn add_slice(&mut self, result: &Runs, truth: &Runs) -> Mistakes {
        assert_eq!(result.dim(), truth.dim(), "only maps of one size can be compared");
        let segments = SegmentOverlaps::of(result, truth, self.background);
        let (found, wanted) = segments.counts;
        let mut mistakes = Mistakes {
            missed: wanted,
            extra: found,
            segments: found,
            true_segments: wanted,
            ..Mistakes::default()
        };
        let mut pairs = Vec::new();
        for Overlap { ids, areas, .. } in segments.matches() {
            mistakes.extra -= u64::from(areas.0 >= SMALLEST_AREA);
            mistakes.missed -= u64::from(areas.1 >= SMALLEST_AREA);
            pairs.push(*ids);
        }
        mistakes.slipped = self.count_slips(pairs);
        if let Some(background) = self.background {
            for &Overlap { ids, shared, .. } in &segments.overlaps {
                let (ours, theirs) = (ids.0 != background, ids.1 != background);
                mistakes.foreground_differs += u64::from(ours != theirs) * u64::from(shared);
                mistakes.foreground_union += u64::from(ours || theirs) * u64::from(shared);
            }
        }
        mistakes
    }

    fn count_slips(&mut self, mut pairs: Vec<(Label, Label)>) -> u64 {
        // A label in several pieces slips once.
        pairs.sort_unstable();
        pairs.dedup();
        let slipped = pairs.iter().filter(|&&(ours, theirs)| {
            let inherits = |&parent: &Label| self.last_truth.allows(ours, parent);
            let stays = self.last_truth.allows(ours, theirs)
                || self.parents.get(&theirs).is_some_and(inherits);
            !(stays && self.last_result.allows(theirs, ours))
        });
        let slipped = slipped.count() as u64;
        self.last_truth.update(pairs.iter().copied());
        self.last_result.update(pairs.iter().map(|&(ours, theirs)| (theirs, ours)));
        slipped
    }
}

/// The ids that each id matched on the last slice where it matched any.
#[derive(Clone, Debug, Default)]
struct LastMatches(FxHashMap<Label, Vec<Label>>);

impl LastMatches {
    fn allows(&self, id: Label, other: Label) -> bool {
        self.0.get(&id).is_none_or(|last| last.binary_search(&other).is_ok())
    }

    /// Each id's partners must come in ascending order.
    fn update(&mut self, pairs: impl Iterator<Item = (Label, Label)>) {
        let mut now: FxHashMap<Label, Vec<Label>> = FxHashMap::default();
        pairs.for_each(|(id, other)| now.entry(id).or_default().push(other));
        self.0.extend(now);
    }
}

/// The overlaps of the pieces of two maps, each piece named by its label.
pub(super) struct SegmentOverlaps {
    overlaps: Vec<Overlap<Label, Label>>,
    background: Option<Label>,
    /// Of each map's segments, without the crumbs.
    counts: (u64, u64),
}

impl SegmentOverlaps {
    pub(super) fn of(first: &Runs, second: &Runs, background: Option<Label>) -> Self {
        let sides = [first, second].map(Runs::pieces);
        let counts = sides.each_ref().map(|(pieces, ids)| {
            let counts =
                |&(&id, area): &(&Label, u32)| Some(id) != background && area >= SMALLEST_AREA;
            ids.iter().zip(pieces.areas()).filter(counts).count() as u64
        });
        let [(first, first_ids), (second, second_ids)] = sides;
        let overlaps = Overlaps::of(&first.map, &second.map);
        let overlaps = overlaps.iter().map(|&Overlap { ids: (a, b), shared, areas }| Overlap {
            ids: (first_ids[a], second_ids[b]),
            shared,
            areas,
        });
        Self { overlaps: overlaps.collect(), background, counts: counts.into() }
    }

    /// The segments that share more than half their union, which none can do with two others.
    pub(super) fn matches(&self) -> impl Iterator<Item = &Overlap<Label, Label>> {
        self.overlaps.iter().filter(|&&Overlap { ids, shared, areas }| {
            let is_segment = |id| Some(id) != self.background;
            // In integers: `jaccard` rounds large segments to exactly a half.
            let union = u64::from(areas.0) + u64::from(areas.1 - shared);
            is_segment(ids.0) && is_segment(ids.1) && 2 * u64::from(shared) > union
        })
    }
}
