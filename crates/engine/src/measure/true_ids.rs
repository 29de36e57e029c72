//! What a truth without a lineage file shows about its own ids.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::mistakes::SegmentOverlaps;
use crate::grid::Label;
use crate::labels::{Overlaps, Runs};

/// Follows a truth slice by slice, to tell whether its ids persist and which of them are daughters.
#[derive(Clone, Debug, Default)]
pub struct TrueIds {
    background: Option<Label>,
    seen: FxHashSet<Label>,
    previous: Option<Runs>,
    /// The previous slice, with ended labels left on its background: a cell may vanish as it divides.
    last_places: Option<Runs>,
    matched: u64,
    kept: u64,
}

impl TrueIds {
    pub fn new(background: Option<Label>) -> Self {
        Self { background, ..Self::default() }
    }

    /// Gives the parent of each label that is new on this slice and lies mostly where another last was.
    pub fn add_slice(&mut self, truth: &Runs) -> BTreeMap<Label, Label> {
        if let Some(previous) = self.previous.replace(truth.clone()) {
            for overlap in SegmentOverlaps::of(&previous, truth, self.background).matches() {
                self.matched += 1;
                self.kept += u64::from(overlap.ids.0 == overlap.ids.1);
            }
        }
        let present = truth.ids();
        let is_segment = |id| Some(id) != self.background;
        let mut parents = BTreeMap::new();
        self.last_places = Some(match &self.last_places {
            None => truth.clone(),
            Some(places) => {
                if !present.is_subset(&self.seen) {
                    for overlap in Overlaps::of(places, truth).iter() {
                        let (old, new) = overlap.ids;
                        let is_new = is_segment(new) && !self.seen.contains(&new);
                        if is_new && is_segment(old) && overlap.shared > overlap.areas.1 / 2 {
                            parents.insert(new, old);
                        }
                    }
                }
                places.combine(truth, |(old, new)| {
                    if is_segment(new) || present.contains(&old) { new } else { old }
                })
            }
        });
        self.seen.extend(present);
        parents
    }

    /// Whether most segments that match one on the next slice have kept their id.
    pub fn persist(&self) -> bool {
        2 * self.kept > self.matched
    }
}

#[cfg(test)]
mod tests {
    use ndarray::aview2;

    use super::*;

    /// Whether the ids persist, and the last slice's daughters with their parents.
    fn follow(rows: &[[u32; 6]]) -> (bool, Vec<(u32, u32)>) {
        let mut ids = TrueIds::new(Some(Label(0)));
        let mut parents = BTreeMap::new();
        for &row in rows {
            parents = ids.add_slice(&Runs::from(&aview2(&[row]).mapv(Label)));
        }
        (
            ids.persist(),
            parents.into_iter().map(|(daughter, parent)| (daughter.0, parent.0)).collect(),
        )
    }

    #[test]
    fn ids_persist_when_most_matches_keep_them() {
        let first = [1, 1, 2, 2, 3, 3];
        assert!(follow(&[first, [1, 1, 2, 2, 4, 4]]).0);
        assert!(!follow(&[first, [1, 1, 3, 3, 2, 2]]).0);
        assert!(!follow(&[first]).0);
    }

    #[test]
    fn a_new_label_mostly_on_an_old_one_is_its_daughter() {
        let (parent, divided) = ([1, 1, 1, 1, 0, 0], [2, 2, 0, 3, 3, 0]);
        assert_eq!(follow(&[parent, divided]).1, [(2, 1)]);
        assert_eq!(follow(&[parent, [0; 6], divided]).1, [(2, 1)], "across a gap");
        assert_eq!(follow(&[divided, parent, divided]).1, [], "not new");
    }
}
