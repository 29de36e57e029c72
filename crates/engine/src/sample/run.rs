//! Runs the chains in epochs. Between epochs the plan adapts and the counts start afresh, so the
//! samples that count come from one fixed Markov kernel.

use ndarray::Array2;

use super::batch_means::{BatchMeans, Doubt, FEWEST_BATCHES};
use super::clock::{Clock, OutOfTime};
use super::energy::Energy;
use super::ensemble::Ensemble;
use super::level_set::{LevelSet, UNBIASED};
use super::plan::MovePlan;
use super::posterior::{Convergence, Estimate, Posterior, ShapeTopology, Trace};
use super::record::sides;
use super::shape::Shape;
use super::starts::Starts;
use super::{Constraint, Settings};
use crate::Canceled;
use crate::grid::{Mask, SIDES};

/// The sweeps of each epoch of local moves, in which the chains settle into their own modes.
const SETTLING: [u16; 2] = [4, 4];

/// The sweeps of each short epoch that tries out the jumps and finds the doubtful pixels.
const PILOTS: [u16; 2] = [4, 8];

/// An epoch that looks like needing more batches than this gives way to one with longer batches.
const MOST_BATCHES: f64 = 26.0;

/// A look at a run in progress.
pub struct Progress<'a> {
    /// From 0 to 1, and never falling.
    pub done: f64,
    pub convergence: Convergence,
    batch_means: &'a BatchMeans,
}

impl Progress<'_> {
    /// P(foreground) so far.
    pub fn marginal(&self) -> Array2<f32> {
        self.batch_means.marginal()
    }
}

pub fn run(
    model: &Energy,
    template: &[bool],
    settings: &Settings,
    clock: &Clock,
    watch: &mut dyn FnMut(&Progress),
) -> Result<Posterior, Canceled> {
    let (grid, constraint) = (model.grid, settings.topology);
    let level_set = LevelSet::new(model, clock)?;
    let starts = Starts { model, level_set: &level_set, constraint, template, clock };
    let (sides, mut best) = (sides(&grid), Shape::new(model, &level_set.cut(UNBIASED)));
    let mut run = Sampling {
        model,
        tolerance: settings.tolerance,
        clock,
        watch,
        ensemble: Ensemble::new(&starts, &best, &sides, settings.seed),
        batch_means: BatchMeans::new(grid),
        doubts: Vec::new(),
        earlier: None,
        trace: Trace::default(),
        sweeps: 0,
        done: 0.0,
    };
    clock.check()?;
    let converged = run.converge().is_ok();
    clock.check()?;
    if let Some(lowest) = run.ensemble.lowest() {
        best = starts.polish(lowest, best.mask());
    }
    let topology = || ShapeTopology {
        pieces: grid.pieces(template.to_vec(), SIDES).len(),
        holes: grid.holes(template).len(),
    };
    let (estimate, trace) = run.finish(converged);
    clock.check()?;
    Ok(Posterior {
        estimate,
        best: grid.unframed(|pixel| best.contains(pixel)),
        best_energy: best.energy(),
        start: (constraint != Constraint::Free).then(topology),
        trace,
    })
}

struct Sampling<'a, 'w> {
    model: &'a Energy,
    tolerance: f64,
    clock: &'a Clock,
    watch: &'w mut dyn FnMut(&Progress),
    ensemble: Ensemble<'a>,
    batch_means: BatchMeans,
    doubts: Vec<Doubt>,
    /// The last finished epoch, and the sweep at which it began.
    earlier: Option<(Estimate, usize)>,
    trace: Trace,
    sweeps: usize,
    done: f64,
}

impl Sampling<'_, '_> {
    fn converge(&mut self) -> Result<(), OutOfTime> {
        // The starts are the first batch, so that there is an estimate however soon time is up.
        self.count();
        self.settle()?;
        for sweeps in PILOTS {
            let plan = self.adapt()?;
            self.batch(&plan, sweeps)?;
            self.ensemble.abandon_hopeless_chains();
        }
        let mut sweeps = PILOTS[1];
        loop {
            let plan = self.adapt()?;
            let needed = loop {
                self.batch(&plan, sweeps)?;
                if self.convergence().converged {
                    return Ok(());
                }
                let needed = self.shortfall() * self.batch_means.batches as f64;
                if self.batch_means.batches >= 2 && needed > MOST_BATCHES {
                    break needed;
                }
            };
            sweeps = (f64::from(sweeps) * (needed / MOST_BATCHES).clamp(2.0, 4.0)) as u16;
        }
    }

    /// Lets each chain find its own level by local moves. A start is smoother than any sample, so
    /// a far move would leave it at once and never come back, even if it is the main mode.
    fn settle(&mut self) -> Result<(), OutOfTime> {
        let mut mask: Mask = self.ensemble.records()[0].outline().iter().map(|&n| n > 0).collect();
        self.doubts.iter().for_each(|doubt| mask[doubt.pixel] = true);
        let plan = MovePlan::local(self.model, mask);
        SETTLING.into_iter().try_for_each(|sweeps| {
            self.begin_epoch()?;
            self.batch(&plan, sweeps)
        })
    }

    /// Learns from the epoch that ended, and begins the next.
    fn adapt(&mut self) -> Result<MovePlan, OutOfTime> {
        self.ensemble.revise_jumps(self.clock);
        self.begin_epoch()?;
        Ok(MovePlan::new(self.model, &self.ensemble.catalog, &self.doubts))
    }

    fn begin_epoch(&mut self) -> Result<(), OutOfTime> {
        self.clock.tick()?;
        self.earlier = Some(self.estimate());
        self.batch_means.clear();
        Ok(())
    }

    fn batch(&mut self, plan: &MovePlan, sweeps: u16) -> Result<(), OutOfTime> {
        self.ensemble.batch(plan, self.batch_means.sweeps(), sweeps, self.clock)?;
        self.sweeps += usize::from(sweeps);
        self.count();
        Ok(())
    }

    /// Adds the chains' last batch to the batch_means and the trace, and tells the watcher.
    fn count(&mut self) {
        let records = self.ensemble.records();
        let energies: Vec<&[f64]> = records.iter().map(|record| &record.energies[..]).collect();
        self.trace.extend(self.sweeps, &energies);
        self.batch_means.add(&records);
        self.doubts = self.batch_means.doubts();
        let counted = (self.batch_means.batches as f64 / FEWEST_BATCHES as f64).min(1.0);
        let toward_tolerance = counted / self.shortfall().max(1.0);
        self.done = self.done.max(toward_tolerance).max(self.clock.used()).min(1.0);
        let convergence = self.convergence();
        (self.watch)(&Progress { done: self.done, convergence, batch_means: &self.batch_means });
    }

    fn shortfall(&self) -> f64 {
        self.doubts.iter().map(|doubt| doubt.shortfall(self.tolerance)).fold(0.0, f64::max)
    }

    fn convergence(&self) -> Convergence {
        self.batch_means.convergence(&self.doubts, self.tolerance)
    }

    fn estimate(&self) -> (Estimate, usize) {
        (
            self.batch_means.estimate(self.convergence()),
            self.sweeps.saturating_sub(self.batch_means.sweeps()),
        )
    }

    /// The last epoch, or the one before it if the clock left that the longer.
    fn finish(mut self, converged: bool) -> (Estimate, Trace) {
        let sweeps = self.batch_means.sweeps();
        let earlier =
            self.earlier.take().filter(|(earlier, _)| earlier.convergence.sweeps > sweeps);
        let (estimate, warm_up) = earlier.filter(|_| !converged).unwrap_or_else(|| self.estimate());
        (estimate, Trace { warm_up, ..self.trace })
    }
}
