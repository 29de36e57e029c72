//! Ids for newborn segments.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Label;

const NARROW: u64 = 1 << 16;
const WIDE: u64 = 1 << 32;
/// Legs start apart by an id for every so many segments and each slice, which is more than are born.
const SEGMENTS_A_BIRTH: u64 = 4;

/// Gives out ids that have not been used, and never 0. They rise, until they would outgrow 16 or 32 bits
/// and lower ones are still free.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdSupply {
    next: u64,
    /// Every id in use is below this.
    ceiling: u64,
    /// The ids that it has given or passed over, in order.
    spent: Vec<Range<u64>>,
}

impl IdSupply {
    /// For a job of which only this is known: no id from `ceiling` on is in use.
    pub fn from_ceiling(ceiling: u64) -> Self {
        Self { next: ceiling, ceiling, spent: Vec::from_iter(Some(0..ceiling)) }
    }

    /// Goes on at the place of a leg that leaves a template with these ids, and whose lowest slice is `slice`.
    ///
    /// The place depends on nothing else. So a leg keeps its ids when a correction changes the births of another.
    pub(super) fn begin_leg(&mut self, template: &BTreeSet<Label>, slice: usize) {
        let largest = template.last().map_or(0, |&id| u64::from(id));
        let apart =
            slice.saturating_sub(1) as u64 * (template.len() as u64).div_ceil(SEGMENTS_A_BIRTH);
        self.next = (largest + apart) % if largest < NARROW { NARROW } else { WIDE } + 1;
        self.ceiling = self.ceiling.max(largest + 1);
    }

    /// For labels with these ids, whose newborns follow the largest.
    pub(super) fn beside(ids: &BTreeSet<Label>) -> Self {
        let mut supply = Self::default();
        supply.begin_leg(ids, 0);
        supply
    }

    /// It will give nothing that `other` has spent, and goes on above that.
    pub fn join(&mut self, other: &Self) {
        self.ceiling = self.ceiling.max(other.ceiling);
        other.spent.iter().for_each(|range| self.spend(range.clone()));
        self.next = self.ceiling;
    }

    /// It will give none of these, and goes on above them.
    pub fn avoid(&mut self, ids: impl IntoIterator<Item = Label>) {
        BTreeSet::from_iter(ids)
            .into_iter()
            .for_each(|id| self.spend(id.into()..u64::from(id) + 1));
        self.next = self.ceiling;
    }

    /// The next id that `is_free` allows, or None once they have run out.
    pub fn fresh(&mut self, is_free: impl Fn(Label) -> bool) -> Option<Label> {
        loop {
            let mut id = self.first_unspent(self.next.max(1));
            if id >= if self.next <= NARROW { NARROW } else { WIDE } {
                id = self.first_unspent(1);
            }
            let label = Label(u32::try_from(id).ok()?);
            self.next = id + 1;
            self.spend(id..id + 1);
            if is_free(label) {
                return Some(label);
            }
        }
    }

    /// Whether it gave this id, or passed over it.
    pub fn has_spent(&self, id: Label) -> bool {
        self.first_unspent(id.into()) != u64::from(id)
    }

    pub(super) fn spent(&self) -> impl Iterator<Item = Label> {
        self.spent.iter().cloned().flatten().map(|id| Label(id as u32))
    }

    pub fn ceiling(&self) -> u64 {
        self.ceiling
    }

    fn first_unspent(&self, from: u64) -> u64 {
        let range = self.spent.get(self.spent.partition_point(|range| range.end <= from));
        range.filter(|range| range.start <= from).map_or(from, |range| range.end)
    }

    fn spend(&mut self, range: Range<u64>) {
        let touched = self.spent.partition_point(|other| other.end < range.start)
            ..self.spent.partition_point(|other| other.start <= range.end);
        let joined = self.spent[touched.clone()]
            .iter()
            .fold(range, |all, one| all.start.min(one.start)..all.end.max(one.end));
        self.ceiling = self.ceiling.max(joined.end);
        self.spent.splice(touched, [joined]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_three(ids: &[u32], slice: usize) -> Vec<u32> {
        let (ids, mut supply) = (ids.iter().copied().map(Label).collect(), IdSupply::default());
        supply.begin_leg(&ids, slice);
        std::iter::from_fn(|| supply.fresh(|id| !ids.contains(&id)))
            .take(3)
            .map(u32::from)
            .collect()
    }

    #[test]
    fn new_ids_follow_the_largest_and_keep_to_as_many_bits_while_any_is_free() {
        assert_eq!(first_three(&[0, 5], 1), [6, 7, 8]);
        assert_eq!(first_three(&[0, 5], 11), [16, 17, 18]);
        assert_eq!(first_three(&[2, 65_534], 1), [65_535, 1, 3]);
        assert_eq!(first_three(&[2, 65_535], 11), [10, 11, 12]);
        assert_eq!(first_three(&[70_000], 1), [70_001, 70_002, 70_003]);
        assert_eq!(first_three(&[2, u32::MAX], 1), [1, 3, 4]);
        let full = Vec::from_iter((0..=65_535).filter(|&id| id != 9));
        assert_eq!(first_three(&full, 1), [9, 65_536, 65_537]);
    }

    #[test]
    fn legs_that_run_into_each_other_share_no_id() {
        let (template, mut supply) = (BTreeSet::from([Label(1), Label(2)]), IdSupply::default());
        let mut given = BTreeSet::new();
        for slice in [9, 0, 4, 9] {
            supply.begin_leg(&template, slice);
            assert!((0..6).all(|_| given.insert(supply.fresh(|_| true).unwrap())));
        }
        assert!(supply.spent().eq(given));
    }
}
