//! The chains of one run, moved a batch at a time on the current rayon pool.

use rayon::prelude::*;

use super::Constraint;
use super::catalog::{Catalog, Score};
use super::clock::{Clock, OutOfTime};
use super::moves::{Chain, stream};
use super::plan::MovePlan;
use super::record::BatchRecord;
use super::shape::Shape;
use super::starts::{Starts, targets};
use crate::grid::Mask;

struct Walker<'a> {
    chain: Chain<'a>,
    record: BatchRecord<'a>,
    scores: Vec<Score>,
    /// The least energy that it has met, and that shape. Without a constraint the cut has it.
    lowest: Option<(f64, Mask)>,
}

pub struct Ensemble<'a> {
    starts: &'a Starts<'a>,
    walkers: Vec<Walker<'a>>,
    pub catalog: Catalog,
}

impl<'a> Ensemble<'a> {
    /// `best` is the unbiased cut.
    pub fn new(starts: &'a Starts<'a>, best: &Shape<'a>, sides: &'a [u8], seed: u64) -> Self {
        let constraint = starts.constraint;
        let walker = |(number, target)| {
            let mut random = stream(seed, number);
            let shape = starts.of_chain(number, target, &mut random);
            Walker {
                lowest: (constraint != Constraint::Free)
                    .then(|| (shape.energy(), shape.mask().into())),
                record: BatchRecord::new(&shape, sides),
                scores: Vec::new(),
                chain: Chain::new(shape, constraint, random),
            }
        };
        let targets = targets(best, starts.level_set).into_par_iter();
        Self {
            starts,
            walkers: targets.enumerate().map(walker).collect(),
            catalog: Catalog::default(),
        }
    }

    /// Each chain's last batch.
    pub fn records(&self) -> Vec<&BatchRecord<'a>> {
        self.walkers.iter().map(|walker| &walker.record).collect()
    }

    /// Under a constraint, the shape of least energy that any chain has met.
    pub fn lowest(&self) -> Option<&[bool]> {
        let lowest = self.walkers.iter().filter_map(|walker| walker.lowest.as_ref());
        lowest.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, shape)| &shape[..])
    }

    /// Runs a batch of `sweeps`, the first of which is number `first` of its epoch.
    pub fn batch(
        &mut self,
        plan: &MovePlan,
        first: usize,
        sweeps: u16,
        clock: &Clock,
    ) -> Result<(), OutOfTime> {
        let moves = (self.starts.level_set, &self.catalog);
        self.walkers.par_iter_mut().with_max_len(1).try_for_each(|walker| {
            let Walker { chain, record, scores, lowest } = walker;
            record.restart(sweeps);
            for number in first..first + usize::from(sweeps) {
                plan.sweep(number, chain, moves, scores, clock)?;
                record.observe(&chain.shape);
                if let Some((energy, mask)) = lowest
                    && chain.shape.energy() < *energy
                {
                    *energy = chain.shape.energy();
                    mask.copy_from_slice(chain.shape.mask());
                }
            }
            Ok(())
        })
    }

    /// Drops the jumps that did not pay, and adds some where the chains disagree.
    pub fn revise_jumps(&mut self, clock: &Clock) {
        let Self { starts, walkers, catalog } = self;
        let scores = |entry: usize| walkers.iter().map(move |walker| walker.scores[entry]);
        catalog.prune(|entry| scores(entry).fold(Score::default(), Score::plus));
        let records: Vec<&BatchRecord> = walkers.iter().map(|walker| &walker.record).collect();
        catalog.discover(starts.model, &records, clock);
        for walker in walkers {
            walker.scores = vec![Score::default(); catalog.entries.len()];
        }
    }

    /// A constraint can hold a chain in a mode of no probability. It goes on from a better one.
    pub fn abandon_hopeless_chains(&mut self) {
        let records = self.records();
        let best = records.iter().min_by(|a, b| a.mean_energy().total_cmp(&b.mean_energy()));
        let Some(best) = best.filter(|_| self.starts.constraint != Constraint::Free) else {
            return;
        };
        // Chance, and what entropy could make up for, grow with the number of pixels in play.
        let moving = best.inside().iter().filter(|&&n| n > 0 && usize::from(n) < best.sweeps());
        let limit = best.mean_energy() + 15.0 + 2.0 * (moving.count() as f64).sqrt();
        let (good, hopeless): (Vec<usize>, Vec<usize>) =
            (0..records.len()).partition(|&chain| records[chain].mean_energy() <= limit);
        for (&chain, &better) in hopeless.iter().zip(good.iter().cycle()) {
            self.walkers[chain].chain.shape = self.walkers[better].chain.shape.clone();
        }
    }
}
