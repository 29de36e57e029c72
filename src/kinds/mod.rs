//! What each kind of job does.
//!
//! A kind is a module with three parts. `prepare` checks a request and returns a draft of the job.
//! `run` does the work and saves artifacts. `outputs` lists the files that can be made from those.
//! [`catalog`] hands the last two to the runtime.

pub mod edit;
pub mod evaluate;
pub mod propagate;
pub mod revise;
pub mod sample;
pub mod segment;
mod shared;
pub mod stack;

use std::sync::LazyLock;

use crate::runtime::{JobCatalog, Kind, Outcome, Output, Result, Run};

pub fn catalog() -> JobCatalog {
    JobCatalog { perform, outputs: outputs() }
}

/// Routes, the spec, a job's links and the command line all read this list.
pub fn outputs() -> &'static [Output] {
    static ALL: LazyLock<Vec<Output>> = LazyLock::new(|| {
        let lists = [
            shared::slices::outputs(),
            propagate::outputs(),
            shared::export::outputs(),
            propagate::uncertainty::outputs(),
            sample::outputs(),
            segment::outputs(),
            evaluate::outputs(),
        ];
        lists.into_iter().flatten().collect()
    });
    &ALL
}

fn perform(run: &Run) -> Result<Outcome> {
    match run.description().kind {
        // All its work was done when it was accepted.
        Kind::Stack => Ok(Outcome::default()),
        Kind::Propagate => propagate::run(run),
        Kind::Segment => segment::run(run),
        Kind::Edit => edit::run(run),
        Kind::Sample => sample::run(run),
        Kind::Evaluate => evaluate::run(run),
    }
}
