//! What the runtime is told about the kinds of job.

use super::{Outcome, Output, Result, Run};

/// Does a job's work, on one of the pool's threads.
pub type Perform = fn(&Run) -> Result<Outcome>;

#[derive(Clone, Copy)]
pub struct JobCatalog {
    pub perform: Perform,
    /// Every file that some job offers.
    pub outputs: &'static [Output],
}
