//! What each kind of job does, and the workers that do it.
//!
//! A kind is a module with three parts. `prepare` checks a request against an [`Intake`] and
//! returns a [`Draft`], which the [`Service`] stores. `run` does the work in a [`Run`], on one of
//! the pool's threads, and saves artifacts. `outputs` lists the files that can be made from a
//! job's [`Results`]; routes, links and the command line all read that list.

mod attempt;
mod description;
mod draft;
mod files;
mod janitor;
mod job;
mod kind;
mod limits;
mod maps;
mod memory;
mod metrics;
mod open_stacks;
mod output;
mod pool;
mod problem;
mod results;
mod run;
mod service;
mod slices;
mod submission;
mod templates;
mod webhooks;

pub mod edit;
pub mod evaluate;
pub mod export;
pub mod propagate;
pub mod revise;
pub mod sample;
pub mod segment;
pub mod stack;
pub mod uncertainty;

pub use description::{Description, Grid, Outcome, Record};
pub use draft::{Draft, Intake};
pub use files::{Images, InputFile, OpenImages, Upload};
pub use job::Job;
pub use kind::Kind;
pub use limits::{Limits, parse_duration};
pub use output::{Output, Wanted};
pub use pool::{Pool, Workers};
pub use problem::{Code, Problem, Result};
pub use results::Results;
pub use run::Run;
pub use service::{Owner, Service};
pub use submission::{Submission, Tracking};
pub use templates::SliceOfJob;
pub use webhooks::Webhooks;
