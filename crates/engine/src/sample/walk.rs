//! One chain with one kind of move, to compare kernels by.

use std::ops::ControlFlow;

use super::clock::Clock;
use super::level_set::LevelSet;
use super::moves::{Chain, stream};
use super::shape::Shape;
use super::{Problem, Settings};
use crate::{Cancel, Canceled};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// Single-site Gibbs sweeps.
    Gibbs,
    /// Gibbs sweeps, each after one of the poster's moves at every scale. The level set is
    /// computed first.
    LevelSet,
}

/// Walks from the problem's template, and gives `watch` the energy after each sweep until it breaks.
pub fn walk(
    problem: &Problem,
    settings: &Settings,
    kernel: Kernel,
    cancel: &Cancel,
    mut watch: impl FnMut(f64) -> ControlFlow<()>,
) -> Result<(), Canceled> {
    let clock = Clock::start(f64::INFINITY, cancel);
    let model = problem.energy(settings, &clock)?;
    let start = Shape::new(&model, &problem.starting_shape(&model, settings, &clock));
    let mut chain = Chain::new(start, settings.topology, stream(settings.seed, 0));
    let level_set =
        (kernel == Kernel::LevelSet).then(|| LevelSet::new(&model, &clock)).transpose()?;
    while watch(chain.shape.energy()).is_continue() {
        clock.check()?;
        if let Some(level_set) = &level_set {
            chain.shift_at_every_scale(level_set);
        }
        chain.gibbs_sweep();
    }
    Ok(())
}
