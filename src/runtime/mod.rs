//! Accepts, queues and runs jobs, without knowing what they do.
//!
//! Front ends hold a [`Service`], which is opened with a [`JobCatalog`] of what jobs do. A request is
//! checked against an [`Intake`] and becomes a [`Draft`], which the service stores. The [`Pool`]
//! claims the job and performs it in a [`Run`], which saves artifacts. An [`Output`] makes a file
//! from those, which it reads as [`Results`].

mod attempt;
mod catalog;
mod delivery;
mod description;
mod draft;
mod files;
mod janitor;
mod job;
mod kind;
mod limits;
mod memory;
mod metrics;
mod open_stacks;
mod output;
mod pool;
mod problem;
mod results;
mod run;
mod service;
mod submission;
mod webhooks;

pub use catalog::{JobCatalog, Perform};
pub(crate) use description::object;
pub use description::{Description, Outcome, Record, SourceSlice, StackGeometry};
pub use draft::{Draft, Intake};
pub use files::{Images, InputFile, OpenImages, Upload};
pub use job::Job;
pub use kind::Kind;
pub use limits::{Limits, parse_duration};
pub use output::{Output, Wanted};
pub use pool::{Pool, Workers};
pub use problem::{Code, ProblemDetails, Result};
pub(crate) use results::LABELS;
pub use results::Results;
pub use run::Run;
pub use service::{Caller, Owner, Service};
pub use submission::{Submission, Tracking};
pub use webhooks::Webhooks;
