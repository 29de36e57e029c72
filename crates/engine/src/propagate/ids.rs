//! Ids for newborn segments.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Label;

/// New ids follow a template's largest, unless fewer than this many are left in as many bits.
const HEADROOM: u64 = 1 << 14;

/// Gives out ids that have not been used, in rising order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdSupply {
    next: u64,
    /// The ids above that which templates have.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    reserved: BTreeSet<Label>,
}

impl IdSupply {
    /// For a template with these ids. It never gives 0.
    pub fn beside(ids: &BTreeSet<Label>) -> Self {
        let above = ids.last().map_or(1, |&id| u64::from(id) + 1);
        let starts = [1].into_iter().chain(ids.iter().map(|&id| u64::from(id) + 1));
        let widest_gap = ids
            .iter()
            .zip(starts)
            .map(|(&end, start)| (u64::from(end).saturating_sub(start), start))
            .max();
        let next = match widest_gap {
            Some((width, start)) if headroom(above) < HEADROOM.min(width) => start,
            _ => above,
        };
        let mut supply = Self { next, reserved: BTreeSet::new() };
        supply.reserve(ids);
        supply
    }

    /// It will give none of these.
    pub fn reserve(&mut self, ids: &BTreeSet<Label>) {
        self.reserved.extend(ids.iter().filter(|&&id| u64::from(id) >= self.next));
        if let Some(above) = self
            .reserved
            .last()
            .map(|&id| u64::from(id) + 1)
            .filter(|&above| headroom(above) >= HEADROOM)
        {
            *self = Self { next: above, reserved: BTreeSet::new() };
        }
    }

    /// None once they have run out.
    pub fn fresh(&mut self) -> Option<Label> {
        loop {
            let id = Label(u32::try_from(self.next).ok()?);
            self.next += 1;
            if !self.reserved.remove(&id) {
                return Some(id);
            }
        }
    }

    /// The ids that were given out between `earlier` and this.
    pub fn given_since(&self, earlier: &Self) -> BTreeSet<Label> {
        let mut supply = earlier.clone();
        std::iter::from_fn(|| supply.fresh()).take_while(|&id| u64::from(id) < self.next).collect()
    }

    /// Every id in use is below this.
    pub fn ceiling(&self) -> u64 {
        self.reserved.last().map_or(self.next, |&id| u64::from(id) + 1)
    }
}

/// How many ids from `first` on fit in as many bits as the one before it: 16 or 32.
fn headroom(first: u64) -> u64 {
    (if first <= 1 << 16 { 1 << 16 } else { 1 << 32 }) - first
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_three(ids: &[u32]) -> Vec<u32> {
        let mut supply = IdSupply::beside(&ids.iter().copied().map(Label).collect());
        std::iter::from_fn(|| supply.fresh()).take(3).map(u32::from).collect()
    }

    #[test]
    fn new_ids_follow_the_largest_or_fill_the_widest_gap() {
        assert_eq!(first_three(&[0, 5]), [6, 7, 8]);
        assert_eq!(first_three(&[0, 2, 65_535]), [3, 4, 5]);
        assert_eq!(first_three(&[70_000, u32::MAX]), [70_001, 70_002, 70_003]);
        assert_eq!(
            first_three(&Vec::from_iter((0..=65_535).filter(|&id| id != 9))),
            [9, 65_536, 65_537]
        );
    }
}
