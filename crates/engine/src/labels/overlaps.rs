//! The pixels that the ids of two maps share.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Runs;
use crate::grid::Id;

/// One id of each map, and what they have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overlap<A, B> {
    pub ids: (A, B),
    pub shared: u32,
    /// Of each id in its own map.
    pub areas: (u32, u32),
}

impl<A, B> Overlap<A, B> {
    /// The shared pixels as a share of the union.
    pub fn jaccard(&self) -> f32 {
        self.shared as f32 / (self.areas.0 + self.areas.1 - self.shared) as f32
    }
}

/// The contingency table of two maps of one size. It derefs to its entries, largest first.
#[derive(Clone, Debug)]
pub struct Overlaps<A, B>(Vec<Overlap<A, B>>);

impl<A: Id, B: Id> Overlaps<A, B> {
    pub fn of(first: &Runs<A>, second: &Runs<B>) -> Self {
        let mut counts: FxHashMap<(A, B), u32> = FxHashMap::default();
        first.for_each_overlap(second, |ids, span| {
            *counts.entry(ids).or_default() += span.x.len() as u32;
        });
        let mut areas: (FxHashMap<A, u32>, FxHashMap<B, u32>) = Default::default();
        for (&(a, b), shared) in &counts {
            *areas.0.entry(a).or_default() += shared;
            *areas.1.entry(b).or_default() += shared;
        }
        let entry = |(ids, shared): ((A, B), u32)| Overlap {
            ids,
            shared,
            areas: (areas.0[&ids.0], areas.1[&ids.1]),
        };
        let mut entries: Vec<_> = counts.into_iter().map(entry).collect();
        entries.sort_unstable_by_key(|entry| (Reverse(entry.shared), entry.ids));
        Self(entries)
    }

    /// The entries that `score` gives at least `least`, best first.
    pub fn ranked(&self, least: f32, score: impl Fn(&Overlap<A, B>) -> f32) -> Vec<Overlap<A, B>> {
        let scored = self.0.iter().map(|entry| (score(entry), *entry));
        let mut scored: Vec<_> = scored.filter(|(score, _)| *score >= least).collect();
        scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.ids.cmp(&b.1.ids)));
        scored.into_iter().map(|(_, entry)| entry).collect()
    }
}

impl<A, B> std::ops::Deref for Overlaps<A, B> {
    type Target = [Overlap<A, B>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
