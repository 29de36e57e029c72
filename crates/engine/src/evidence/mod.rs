//! From an image to boundary strength.
//!
//! [`ImageStatistics`] normalize an image, and a [`Detector`] turns it into a [`Strength`] map. A
//! [`PreparedSlice`] holds all three. [`fragments`] cuts a strength map into watershed basins.

mod calibration;
mod crowd;
mod detector;
mod distance;
mod features;
mod learn;
mod margins;
mod network;
mod plane;
mod prepared;
mod pyramid;
mod scale;
mod statistics;
mod strips;
#[cfg(test)]
mod tests;
mod unaided;
pub mod unet;
mod watershed;

pub use detector::{Boundary, Detector, Strength};
pub use distance::{outline, outline_by, squared_distances, widened};
pub use learn::{Effort, Lesson};
pub use margins::{margins, without_margins};
pub use network::{Batch, Network, logistic};
pub use plane::{LANES, Lanes};
pub use prepared::PreparedSlice;
pub use pyramid::Pyramid;
pub use scale::{girth, resized_bytes, zoom_for, zoomed, zoomed_dim};
pub use statistics::{Flag, ImageStatistics};
pub(crate) use statistics::{quantile, sample_points};
pub use unaided::{unaided_conditions, unaided_planes};
pub use watershed::fragments;
