//! What the caller chooses.

use serde::{Deserialize, Serialize};

use crate::LabelMap;

/// Whether segments may change from slice to slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Topology {
    /// Segments are born, die, split, merge and swap neighbors where the images show it.
    #[default]
    Adaptive,
    /// Every label keeps its neighbors, pieces and holes.
    Strict,
}

/// What a boundary looks like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Boundary {
    /// Found from the template and the images.
    #[default]
    Auto,
    /// A bright line.
    Bright,
    /// A dark line.
    Dark,
    /// A step in brightness or color.
    Step,
    /// The images are boundary probabilities, from 0 to 1.
    Probability,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub topology: Topology,
    pub boundary: Boundary,
    /// How far a boundary may move from its predicted place, in pixels: the paper's d.
    /// `None` chooses it from the data. From 1 to [`Settings::MAX_SHIFT_LIMIT`].
    pub max_shift: Option<u32>,
}

impl Settings {
    pub const MAX_SHIFT_LIMIT: u32 = 100;
}

/// Labels to start from, of the same size as the images.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    /// The slice that it labels, or `None` for an unseen slice before the first.
    /// With several templates, each has a slice of its own.
    pub slice: Option<usize>,
    pub labels: LabelMap,
}
