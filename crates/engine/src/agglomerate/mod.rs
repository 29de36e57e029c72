//! Joins watershed fragments into segments, which lets them be born, die, split, merge and swap neighbors.
//!
//! A [`FragmentGraph`] joins its nodes wherever a [`BoundaryClassifier`] finds no boundary. That
//! weighs the image, and a [`TemporalPrior`] from the slices before and after.

mod classifier;
mod edges;
mod graph;
mod identity;
mod logistic;
mod relation;

pub use classifier::{BoundaryClassifier, TemporalPrior};
pub use graph::FragmentGraph;
pub use identity::identify;
