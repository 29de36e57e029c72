//! The kinds of job.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Stack,
    Propagate,
    Segment,
    Edit,
    Sample,
    Evaluate,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Stack => "stack",
            Self::Propagate => "propagate",
            Self::Segment => "segment",
            Self::Edit => "edit",
            Self::Sample => "sample",
            Self::Evaluate => "evaluate",
        }
    }

    /// Whether its result is a label map for each slice.
    pub fn has_labels(self) -> bool {
        matches!(self, Self::Propagate | Self::Segment | Self::Edit)
    }
}
