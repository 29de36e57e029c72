//! The evaluate job.

use super::{Outcome, Problem, Result, Run};

pub(super) fn run(_run: &Run) -> Result<Outcome> {
    Err(Problem::internal("no route submits this kind"))
}
