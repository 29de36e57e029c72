//! A machine-learning backend for Label Studio.
//!
//! [`Backend`] answers the calls of its protocol, and keeps no state. It asks Label Studio for
//! tasks, annotations and images, and the work is done by ordinary jobs, which are found again by
//! their metadata.

mod backend;
mod clicks;
mod config;
mod following;
mod regions;
mod simplify;
mod studio;
mod work;

pub use backend::{Backend, LabelStudioSettings, Predict, Setup};
