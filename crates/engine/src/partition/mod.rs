//! A label map with its region graph, and the one place that decides whether a change keeps topology.
//!
//! [`Partition`] holds the map and changes it one pixel at a time, as [`Neighborhood`] allows.
//! [`Runs`] is a compact, read-only form for questions about whole maps.

mod neighborhood;
mod regions;
mod reshape;
mod runs;
#[cfg(test)]
mod tests;

pub use neighborhood::{Neighborhood, SIDES};
pub use regions::{OUTSIDE, Partition, Pixel, Region};
pub use reshape::{Flip, Reshaped};
pub use runs::{Border, Runs, Span};

/// Two ids in ascending order, as the key of an unordered pair.
#[inline]
pub fn pair(a: u32, b: u32) -> (u32, u32) {
    (a.min(b), a.max(b))
}
