//! Draws shapes from p ∝ exp(−E), after Chang and Fisher's Gibbs-inspired sampler.
//!
//! A [`Problem`] becomes an `Energy`, whose minimum cuts under a rising bias make a `LevelSet`.
//! Each `Chain` starts near one of those cuts and walks by the kernels in `moves`, in the mix that a
//! `Plan` sets. Its `Record` of each batch goes into a `Tally`, which says when to stop and gives
//! the [`Posterior`].

mod appearance;
mod catalog;
mod clock;
mod cut;
mod energy;
mod ensemble;
mod grid;
mod level_set;
mod moves;
pub mod partitions;
mod plan;
mod posterior;
mod problem;
mod record;
mod run;
mod settings;
mod shape;
mod starts;
mod tally;
#[cfg(test)]
mod tests;
mod topology;
mod walk;

pub use posterior::{Area, Convergence, Estimate, Posterior, Samples, ShapeTopology, Trace};
pub use problem::{Evidence, Problem};
pub use run::Progress;
pub use settings::{Constraint, Neighbors, Settings};
pub use walk::{Kernel, walk};

use crate::{Cancel, Canceled};

/// Samples until the marginal has converged or time is up, on the current rayon pool.
/// `watch` is called after each batch of sweeps.
///
/// # Panics
/// If the problem's arrays differ in size.
pub fn sample(
    problem: &Problem,
    settings: &Settings,
    cancel: &Cancel,
    mut watch: impl FnMut(&Progress),
) -> Result<Posterior, Canceled> {
    let clock = clock::Clock::start(settings.max_seconds, cancel);
    let model = problem.energy(settings, &clock)?;
    clock.check()?;
    let start = problem.starting_shape(&model, settings, &clock);
    run::run(&model, &start, settings, &clock, &mut watch)
}
