//! The segment job.

use super::{Outcome, Output, Problem, Result, Run};

pub(super) fn run(_run: &Run) -> Result<Outcome> {
    Err(Problem::internal("no route submits this kind"))
}

pub(super) fn outputs() -> Vec<Output> {
    Vec::new()
}
