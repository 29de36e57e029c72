//! A label map with its region graph, and the one place that decides whether a change keeps topology.

mod neighborhood;

pub use neighborhood::Neighborhood;
