//! Label maps, and the questions that the engines ask of them.
//!
//! [`Runs`] is the compact, read-only form. From it come a map's [`RegionGraph`], and the
//! [`Overlaps`] of two maps, whose ids [`match_greedily`] pairs. A [`Partition`] changes a map one
//! pixel at a time, and is the one place that decides whether a change keeps topology.

mod adjacency;
mod background;
mod marks;
mod matching;
mod overlaps;
mod partition;
mod reshape;
mod resize;
mod runs;
#[cfg(test)]
mod tests;

pub use adjacency::{RegionGraph, contact_mut};
pub use background::Background;
pub use marks::{Mark, Roles};
pub use matching::match_greedily;
pub use overlaps::{Overlap, Overlaps};
pub use partition::{OUTSIDE, Partition};
pub use reshape::{Flip, Reshaped};
pub use runs::{Border, Regions, Runs, Span};
