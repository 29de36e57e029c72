//! From an image to boundary strength.
//!
//! [`ImageStatistics`] normalize an image, and a [`Detector`] turns it into a [`Strength`] map. A
//! [`PreparedSlice`] holds all three. [`fragments`] cuts a strength map into watershed basins.

mod detector;
mod distance;
mod features;
mod learn;
mod network;
mod plane;
mod prepared;
mod pyramid;
mod statistics;
mod strips;
#[cfg(test)]
mod tests;
mod watershed;

pub use detector::{Boundary, Detector, Strength};
pub use distance::{outline, squared_distances, widened};
pub use learn::Effort;
pub use network::{Batch, Network};
pub use plane::{LANES, Lanes};
pub use prepared::{PreparedSlice, SliceEvidence};
pub use pyramid::Pyramid;
pub(crate) use statistics::sample_points;
pub use statistics::{Flag, ImageStatistics};
pub use watershed::fragments;
