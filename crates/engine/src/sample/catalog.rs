//! The jumps worth trying: found where chains disagree, and dropped when they are never accepted.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::clock::Clock;
use super::energy::Energy;
use super::moves::{Jump, JumpProposal};
use super::record::BatchRecord;
use crate::grid::{FramedGrid, Mask, Point};

/// How one jump has fared.
#[derive(Clone, Copy, Default)]
pub struct Score {
    tries: u64,
    /// The tries that set out from the second mode.
    seconds: u64,
    /// The sum of the chances of acceptance.
    chances: f64,
}

impl Score {
    pub fn add(&mut self, JumpProposal { from, log_ratio }: JumpProposal) {
        *self =
            self.plus(Self { tries: 1, seconds: from as u64, chances: log_ratio.min(0.0).exp() });
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            tries: self.tries + other.tries,
            seconds: self.seconds + other.seconds,
            chances: self.chances + other.chances,
        }
    }

    /// About how many tries it takes for a chain to forget which mode it was in.
    pub fn memory(&self) -> f64 {
        let second = (self.seconds as f64 + 1.0) / (self.tries as f64 + 2.0);
        2.0 * second * (1.0 - second) / self.rate()
    }

    /// The mean chance of acceptance, taken to be 1 before there is any evidence.
    pub fn rate(&self) -> f64 {
        if self.tries < 8 { 1.0 } else { self.chances / self.tries as f64 }
    }
}

/// A jump accepted less often than this leads to a mode of no weight, or cannot find its way.
const USELESS: f64 = 1e-4;

/// Top, left, bottom, right and area of a patch: enough to tell one that is already known.
type Outline = [usize; 5];

pub struct Entry {
    pub jump: Jump,
    /// From the last epoch.
    pub score: Score,
    outline: Outline,
}

#[derive(Default)]
pub struct Catalog {
    pub entries: Vec<Entry>,
}

impl Catalog {
    /// Notes how each entry fared in the last epoch, and drops the useless.
    pub fn prune(&mut self, score: impl Fn(usize) -> Score) {
        self.entries.iter_mut().enumerate().for_each(|(at, entry)| entry.score = score(at));
        self.entries.retain(|entry| entry.score.rate() > USELESS);
    }

    /// Adds a jump for each patch on which two chains disagreed for most of their last batch.
    /// Each chain is compared with the next, and with the one of least energy.
    pub fn discover(&mut self, model: &Energy, records: &[&BatchRecord], clock: &Clock) {
        let sweeps = records[0].sweeps() as u16;
        let majority =
            |record: &&BatchRecord| record.inside().iter().map(|&n| n > sweeps / 2).collect();
        let modes: Vec<Mask> = records.iter().map(majority).collect();
        let energy = |chain: &usize| records[*chain].mean_energy();
        let lowest = (0..records.len()).min_by(|a, b| energy(a).total_cmp(&energy(b))).unwrap_or(0);
        let with_lowest = (0..records.len()).filter(|chain| chain.abs_diff(lowest) > 1);
        let pairs: Vec<[usize; 2]> = ((1..records.len()).map(|chain| [chain - 1, chain]))
            .chain(with_lowest.map(|chain| [lowest, chain]))
            .collect();

        let patches = |&pair: &[usize; 2]| {
            let [first, second] = pair.map(|chain| records[chain].inside());
            let apart =
                first.iter().zip(second).map(|(a, b)| a.abs_diff(*b) > sweeps / 2).collect();
            let mut patches = model.grid.pieces(apart, u8::MAX);
            let firmly =
                |&pixel: &usize| first[pixel].abs_diff(second[pixel]) >= sweeps - sweeps / 8;
            patches.retain(|patch| patch.len() > 2 && patch.iter().any(firmly));
            patches.into_iter().map(move |patch| (outline(&model.grid, &patch), patch, pair))
        };
        let mut found: Vec<_> = pairs.par_iter().flat_map_iter(patches).collect();
        let mut known: BTreeSet<Outline> = self.entries.iter().map(|entry| entry.outline).collect();
        found.retain(|&(outline, ..)| !has_like(&known, outline) && known.insert(outline));
        let entries =
            found.into_par_iter().filter(|_| !clock.is_out()).map(|(outline, core, pair)| {
                let jump = Jump::new(model, &core, pair.map(|chain| &modes[chain][..]));
                Entry { jump, score: Score::default(), outline }
            });
        self.entries.par_extend(entries);
    }
}

fn outline(grid: &FramedGrid, patch: &[usize]) -> Outline {
    let empty = [usize::MAX, usize::MAX, 0, 0, patch.len()];
    patch.iter().map(|&pixel| grid.position(pixel)).fold(
        empty,
        |[top, left, bottom, right, area], Point { x, y }| {
            [top.min(y), left.min(x), bottom.max(y), right.max(x), area]
        },
    )
}

fn has_like(known: &BTreeSet<Outline>, new: Outline) -> bool {
    let slack = 1 + usize::from(new[4] > 30);
    let rows = [new[0].saturating_sub(slack), 0, 0, 0, 0]..[new[0] + slack + 1, 0, 0, 0, 0];
    known.range(rows).any(|old| {
        (1..4).all(|side| old[side].abs_diff(new[side]) <= slack)
            && old[4].abs_diff(new[4]) <= 1 + new[4] / 5
    })
}
