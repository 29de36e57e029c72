//! Topology-preserving segmentation of image stacks, and shape sampling.
//!
//! The engines (arrays in, arrays out) are re-exported from `ringcut-engine`, and the readers and
//! writers of files as `formats` (feature `formats`). This crate adds the service around them
//! (feature `service`). Each of its modules imports only from those listed before it:
//!
//! 1. `store`: job rows and blobs.
//! 2. `runtime`: accepts, queues and runs jobs, without knowing what they do.
//! 3. `kinds`: what each kind of job does, and the files that it offers.
//! 4. `label_studio`: predictions for Label Studio, made by ordinary jobs.
//! 5. `api`: the HTTP front end.
//! 6. `cli`: the command line.

#[cfg(feature = "service")]
pub mod api;
#[cfg(feature = "service")]
pub mod cli;
#[cfg(feature = "service")]
pub mod kinds;
#[cfg(feature = "service")]
pub mod label_studio;
#[cfg(feature = "service")]
pub mod runtime;
#[cfg(feature = "service")]
pub mod store;

pub use ringcut_engine::*;
// The names that these modules have in release 0.1.
pub use ringcut_engine::{edit as segment, labels as partition};
#[cfg(feature = "formats")]
pub use ringcut_formats as formats;
