//! The kinds of job, and what each has. Every match names every kind, so that a new one must decide.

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
        match self {
            Self::Propagate | Self::Segment | Self::Edit => true,
            Self::Stack | Self::Sample | Self::Evaluate => false,
        }
    }

    /// Whether it keeps an image for each slice, to show and for other jobs to start from.
    pub fn has_images(self) -> bool {
        match self {
            Self::Stack | Self::Propagate | Self::Segment | Self::Edit | Self::Sample => true,
            Self::Evaluate => false,
        }
    }

    /// Whether it labels a single slice, which can then be the template for the stack around it.
    pub fn labels_one_slice(self) -> bool {
        match self {
            Self::Segment | Self::Edit => true,
            Self::Stack | Self::Propagate | Self::Sample | Self::Evaluate => false,
        }
    }

    pub fn can_be_revised(self) -> bool {
        match self {
            Self::Propagate => true,
            Self::Stack | Self::Segment | Self::Edit | Self::Sample | Self::Evaluate => false,
        }
    }
}
