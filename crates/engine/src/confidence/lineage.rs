//! What each label has been through since the template. An id slips to another segment in a
//! birth, a death or a leap, and stays wrong afterward, when nothing on the slice shows it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Label;
use crate::labels::{Overlap, Overlaps, Runs};

/// Empty for a template.
pub type Lineages = BTreeMap<Label, Lineage>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    /// The slices that it has been carried to.
    steps: u32,
    /// It is not one of the template's.
    born: bool,
    /// In pixels.
    area: u32,
    smallest: u32,
    latest: Turnover,
    /// The squares of every step's turnover, summed.
    total: Turnover,
}

/// The shares of a label's pixels that changed hands in one step.
type Turnover = [f32; 4];
const GAINED: usize = 0;
const LOST: usize = 1;
const GAINED_FROM_THE_DEAD: usize = 2;
const LOST_TO_NEWBORNS: usize = 3;

/// What the slice before says about a slice.
#[derive(Clone, Copy)]
pub struct History<'a> {
    /// Its labels, moved with the image.
    pub predicted: &'a Runs,
    pub lineages: &'a Lineages,
}

impl History<'_> {
    /// The lineages of `labels`, one step on.
    pub(super) fn extended(&self, labels: &Runs) -> Lineages {
        let overlaps = Overlaps::of(labels, self.predicted);
        let mut areas = FxHashMap::<Label, [u32; 2]>::default();
        for overlap in overlaps.iter() {
            areas.entry(overlap.ids.0).or_default()[0] = overlap.areas.0;
            areas.entry(overlap.ids.1).or_default()[1] = overlap.areas.1;
        }
        let mut changes = FxHashMap::<Label, [u32; 4]>::default();
        for &Overlap { ids: (now, before), shared: pixels, .. } in
            overlaps.iter().filter(|one| one.ids.0 != one.ids.1)
        {
            let winner = changes.entry(now).or_default();
            winner[GAINED] += pixels;
            winner[GAINED_FROM_THE_DEAD] += pixels * u32::from(areas[&before][0] == 0);
            let loser = changes.entry(before).or_default();
            loser[LOST] += pixels;
            loser[LOST_TO_NEWBORNS] += pixels * u32::from(areas[&now][1] == 0);
        }
        let extend = |(&label, &[area, predicted]): (&Label, &[u32; 2])| {
            let born = predicted == 0;
            let first = Lineage {
                born,
                smallest: if born { area } else { predicted },
                ..Lineage::default()
            };
            let before = self.lineages.get(&label).unwrap_or(&first);
            let pixels = changes.get(&label).copied().unwrap_or_default();
            let wholes = [area, predicted, area, predicted];
            let latest = std::array::from_fn(|i| pixels[i] as f32 / wholes[i].max(1) as f32);
            let total = std::array::from_fn(|i| before.total[i] + latest[i] * latest[i]);
            let (steps, smallest) = (before.steps + 1, before.smallest.min(area));
            (label, Lineage { steps, born: before.born, area, smallest, latest, total })
        };
        areas.iter().filter(|(_, areas)| areas[0] > 0).map(extend).collect()
    }
}

impl Lineage {
    pub(super) const FEATURES: usize = 11;

    /// Each from 0 to 1, however long the stack.
    pub(super) fn features(&self) -> impl Iterator<Item = f32> {
        let regrowth = (self.smallest as f32 / self.area as f32).sqrt();
        let totals = self.total.map(|total| (total / (total + 0.5)).sqrt());
        let own = [f32::from(self.born), (self.steps as f32).sqrt().recip(), regrowth];
        own.into_iter().chain(self.latest).chain(totals)
    }

    /// The share of its predicted place that other labels took in the last step.
    pub(super) fn lost(&self) -> f32 {
        self.latest[LOST]
    }
}
