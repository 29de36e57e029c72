//! Lowers the paper's energy (equation 1) with the topology fixed.
//!
//! Data costs are 0 or infinite and the grid is planar, so the minimum cut between two regions is a
//! shortest path along pixel corners, and a junction belongs where its paths sum least.
//! `corners` finds the sites to work on, and each site's `junction` asks for a `field` of
//! shortest `paths` along its arms. `search` picks the best, and `sweep` commits as much of each
//! as the [`Partition`](crate::labels::Partition) allows.

mod band;
mod corners;
mod field;
mod fit;
mod islands;
mod junction;
mod paths;
mod search;
mod sweep;
#[cfg(test)]
mod tests;
mod width;

pub use band::Band;
pub use fit::{Fit, fit, predict};
pub use sweep::cut;
pub use width::BandWidth;
