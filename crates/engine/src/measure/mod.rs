//! Numbers about label maps.
//!
//! [`Measurements`] describes one slice, and [`Grains`] and [`Sizes`] add up many. [`outlines`]
//! traces segments. [`MistakeCounter`] and [`score`] compare a result with the truth.

mod crossings;
mod grains;
mod matching;
mod mistakes;
mod outlines;
mod scores;
mod segments;
mod sizes;
#[cfg(test)]
mod tests;
mod true_ids;

pub use crossings::Crossings;
pub use grains::{Grain, Grains};
pub use matching::{MatchedBy, TopologyDifferences};
pub use mistakes::{MistakeCounter, Mistakes};
pub use outlines::{Polygon, outlines};
pub use scores::{MeanScores, Scores, score};
pub use segments::{Contact, Measurements, Segment};
pub use sizes::{Diameters, GrainSize, Sizes, equivalent_diameter};
pub use true_ids::TrueIds;
