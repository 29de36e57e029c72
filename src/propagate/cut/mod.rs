//! Lowers the paper's energy (equation 1) with the topology fixed.
//!
//! Data costs are 0 or infinite and the grid is planar, so the minimum cut between two regions is a
//! shortest path along pixel corners, and a ring's junction belongs where its paths sum least.
//! [`corners`] finds the places to work on, [`search`] finds the best paths at one of them, and
//! [`sweep`] commits as much of each as the [`Partition`](crate::partition::Partition) allows.

mod band;
mod corners;
mod paths;
mod search;
mod sweep;
#[cfg(test)]
mod tests;

pub use band::Band;
pub use sweep::cut;
