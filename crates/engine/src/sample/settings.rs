//! What the caller chooses.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// What every sample has in common with the starting shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Constraint {
    /// Nothing.
    #[default]
    Free,
    /// The number of pieces and the number of holes.
    Preserve,
    /// The number of holes.
    Genus,
    /// The number of pieces.
    Components,
}

/// The pairs of pixels that the length of an outline is counted over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Neighbors {
    /// Pairs that share a side.
    Four,
    /// Pairs that share a side or a corner, weighted to approach Euclidean length.
    #[default]
    Eight,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub topology: Constraint,
    /// The cost of one pixel of outline, within [`Settings::SMOOTHNESS`].
    pub smoothness: f64,
    pub neighbors: Neighbors,
    /// The Monte Carlo standard error to reach at the worst pixel, within [`Settings::TOLERANCE`].
    pub tolerance: f64,
    /// When to stop without converging, within [`Settings::MAX_SECONDS`].
    pub max_seconds: f64,
    pub seed: u64,
}

impl Settings {
    /// The upper end keeps the exponential of a pair's cost within an `f32`.
    pub const SMOOTHNESS: RangeInclusive<f64> = 0.0..=40.0;
    pub const TOLERANCE: RangeInclusive<f64> = 0.001..=0.5;
    pub const MAX_SECONDS: RangeInclusive<f64> = 0.01..=3600.0;
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            topology: Constraint::Free,
            smoothness: 3.0,
            neighbors: Neighbors::Eight,
            tolerance: 0.05,
            max_seconds: 30.0,
            seed: 0,
        }
    }
}
