//! What the caller chooses.

use serde::{Deserialize, Serialize};

use crate::agglomerate::LOOK_AHEAD;
use crate::evidence::Boundary;
use crate::labels::Background;
use crate::{Label, LabelMap};

/// Whether segments may change from slice to slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Topology {
    /// Segments are born, die, split, merge and swap neighbors where the images show it.
    #[default]
    Adaptive,
    /// Every label keeps its neighbors, pieces and holes.
    Strict,
}

/// How the images differ from one to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum MotionKind {
    /// Smooth, unless there are only two images and a stereo pair explains them better.
    #[default]
    Auto,
    /// They are slices or frames, in which neighbors move alike.
    Smooth,
    /// They are rectified views from side by side.
    Stereo,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub topology: Topology,
    pub boundary: Boundary,
    /// How far a boundary may move from its predicted place, in pixels: the paper's d.
    /// With adaptive topology, one that moves further only needs more evidence.
    /// `None` chooses it from the data. From 1 to [`Settings::MAX_SHIFT_LIMIT`].
    pub max_shift: Option<u32>,
    /// The id of what lies between the segments.
    #[serde(default)]
    pub background: Background,
    /// The id of pixels that nobody drew. They teach nothing, and are segmented like the rest.
    #[serde(default)]
    pub unlabeled: Option<Label>,
    #[serde(default)]
    pub motion: MotionKind,
}

impl Settings {
    pub const MAX_SHIFT_LIMIT: u32 = 100;

    /// How many slices after a slice have a say in its labels.
    pub fn look_ahead(self) -> usize {
        match self.topology {
            Topology::Adaptive => LOOK_AHEAD,
            Topology::Strict => 0,
        }
    }
}

/// Labels to start from, of the same size as the images.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    /// The slice that it labels, or `None` for an unseen slice before the first.
    /// No two templates have the same.
    pub slice: Option<usize>,
    pub labels: LabelMap,
}
