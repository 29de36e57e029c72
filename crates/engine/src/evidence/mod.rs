//! From an image to boundary strength, and the motion between slices.
//!
//! An [`Exposure`] normalizes an image. A [`Detector`] turns it into a [`Strength`] map, which
//! [`fragments`] cuts into pieces and from two of which [`Motion`] is estimated.

mod bands;
mod detector;
mod distance;
mod exposure;
mod features;
mod flow;
mod learn;
mod motion;
mod network;
mod parallax;
mod plane;
mod pyramid;
mod reach;
mod stereo;
#[cfg(test)]
mod tests;
mod watershed;

pub use detector::{Boundary, Detector, Strength};
pub use distance::{outline, squared_distances, widened};
pub use exposure::{Exposure, Flag};
pub use learn::Effort;
pub use motion::Motion;
pub use network::{Batch, Network};
pub use parallax::parallax;
pub use plane::{LANES, Lanes};
pub use pyramid::Pyramid;
pub use reach::Reach;
pub use watershed::fragments;
