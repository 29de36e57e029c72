//! Topology-preserving segmentation of image stacks, and shape sampling.
//!
//! Data flows one way, and a module imports only from those listed before it:
//!
//! 1. [`partition`]: a label map with its region graph, and whether a change keeps topology.
//! 2. [`evidence`]: from an image to boundary strength, and the motion between slices.
//! 3. [`propagate`], [`sample`], [`measure`], [`synth`]: the engines. Arrays in, arrays out.
//!    [`segment`] builds on the first, for clicks and edits.
//! 4. `formats`: bytes to arrays and back (feature `formats`).
//! 5. `store`, `jobs`, then `api` and `cli`: the service (feature `service`).

#[cfg(feature = "service")]
pub mod api;
#[cfg(feature = "service")]
pub mod cli;
#[cfg(feature = "service")]
pub mod jobs;
#[cfg(feature = "service")]
pub mod store;

pub use ringcut_engine::*;
#[cfg(feature = "formats")]
pub use ringcut_formats as formats;
