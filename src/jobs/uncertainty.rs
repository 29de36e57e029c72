//! What `uncertainty=true` adds to a propagate job.

use super::{Draft, Output, Problem, Result, Run};
use crate::propagate::Finished;
use crate::store::Artifact;

/// The names of what [`of_slice`] makes. A revision shares them for the slices that it reuses.
pub(super) const ARTIFACTS: &[&str] = &[];

/// Adds the cost and memory of sampling.
pub(super) fn budget(_draft: &mut Draft) {}

/// Saved together with the slice's labels.
pub(super) fn of_slice(_run: &Run, _finished: &Finished) -> Result<Vec<Artifact>> {
    Err(Problem::internal("uncertainty is not wired to the sampler"))
}

pub(super) fn outputs() -> Vec<Output> {
    Vec::new()
}
