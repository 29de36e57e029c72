//! Draws shapes from p ∝ exp(−E), after Chang and Fisher's Gibbs-inspired sampler.
//!
//! A [`Problem`] becomes an `Energy`, whose minimum cuts under a rising bias make a `LevelSet`.
//! Each `Chain` starts near one of those cuts and walks by the kernels in `moves`, in the mix that a
//! `MovePlan` sets. Its `BatchRecord` of each batch goes into a `BatchMeans`, which says when to stop and gives
//! the [`Posterior`].

mod appearance;
mod catalog;
mod clock;
mod cut;
pub(crate) mod energy;
mod ensemble;

mod level_set;
pub(crate) mod moves;

mod batch_means;
mod plan;
mod posterior;
mod problem;
mod record;
mod run;
mod settings;
mod shape;
mod starts;
#[cfg(test)]
pub(crate) mod tests;
mod topology;
mod walk;

pub use moves::{Random, stream};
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
