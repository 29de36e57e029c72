//! Local relabeling: lets segments be born, die, split, merge and swap neighbors.
//!
//! A slice is cut into watershed fragments, which a [`Graph`] joins again wherever a [`Judge`]
//! finds no boundary. The judge weighs the image, and the [`Opinion`] of the slices on either side.

mod graph;
mod identity;
mod judge;
mod logistic;
mod opinion;

pub use graph::{Evidence, Graph};
pub use identity::identify;
pub use judge::Judge;
pub use opinion::{Opinion, Segmentation};
