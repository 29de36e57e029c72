//! Local relabeling: lets segments be born, die, split, merge and swap neighbors.
//!
//! A slice is cut into watershed fragments, which a [`Graph`] joins again wherever a [`Judge`]
//! finds no boundary. The judge weighs the image, the prediction from the slice before, and the
//! echo of each boundary on the slice after.

mod edges;
mod graph;
mod identity;
mod judge;
mod logistic;
mod overlap;

pub use graph::{Evidence, Graph, Segmentation};
pub use identity::identify;
pub use judge::{Advice, Judge};
