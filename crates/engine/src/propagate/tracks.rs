//! What is known of each segment's past. An id is only a name, and says nothing of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Label;
use crate::labels::Runs;

/// A newborn is old once this share of the slice's regions have been born after it.
const TURNOVER: f32 = 0.3;
/// The age of an old newborn, beside 1 for a segment of the template.
const ELDEST: f32 = 0.5;

/// The state of a walk, beside its labels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracks {
    pub(super) ids: IdSupply,
    /// The number of segments that have been born since the template.
    births: u64,
    /// Those of them that live. Every other segment is the template's.
    newborns: BTreeMap<Label, Track>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Track {
    /// The number of births before its own.
    born_after: u64,
}

/// Gives out ids that have not been used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct IdSupply {
    pub next: u64,
}

impl IdSupply {
    /// None once they have run out.
    pub fn fresh(&mut self) -> Option<Label> {
        let id = u32::try_from(self.next).ok()?;
        self.next += 1;
        Some(Label(id))
    }
}

impl Tracks {
    /// On a template's slice.
    pub(super) fn new(ids: IdSupply) -> Self {
        Self { ids, ..Self::default() }
    }

    /// Starts a track, unless the ids have run out.
    pub(super) fn begin(&mut self) -> Option<Label> {
        let label = self.ids.fresh()?;
        self.newborns.insert(label, Track { born_after: self.births });
        self.births += 1;
        Some(label)
    }

    /// Ends the tracks that these labels lack.
    pub(super) fn keep(&mut self, labels: &Runs) {
        let living = labels.ids();
        self.newborns.retain(|label, _| living.contains(label));
    }

    /// From 0 for the latest newborn to 1 for a template's segment, on a slice of that many regions.
    pub(super) fn age(&self, label: Label, regions: usize) -> f32 {
        self.newborns.get(&label).map_or(1.0, |track| {
            ELDEST
                * ((self.births - track.born_after) as f32 / (TURNOVER * regions as f32)).min(1.0)
        })
    }

    pub(super) fn renamed(self, name: impl Fn(Label) -> Label, ids: IdSupply) -> Self {
        let newborns = self.newborns.into_iter().map(|(label, track)| (name(label), track));
        Self { ids, births: self.births, newborns: newborns.collect() }
    }
}
