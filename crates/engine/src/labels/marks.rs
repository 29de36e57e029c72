//! What a template's ids stand for.

use serde::{Deserialize, Serialize};

use super::Runs;
use crate::grid::Label;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    /// Nobody has said what is here.
    #[default]
    Unknown,
    Background,
    Segment(Label),
}

/// The ids that are no segments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roles {
    pub background: Option<Label>,
    pub unlabeled: Option<Label>,
}

impl Mark {
    pub fn label(self) -> Option<Label> {
        match self {
            Self::Segment(label) => Some(label),
            Self::Unknown | Self::Background => None,
        }
    }
}

impl Roles {
    pub fn mark(self, label: Label) -> Mark {
        match Some(label) {
            id if id == self.unlabeled => Mark::Unknown,
            id if id == self.background => Mark::Background,
            _ => Mark::Segment(label),
        }
    }

    pub fn marks(self, labels: &Runs) -> Runs<Mark> {
        labels.map(|label| self.mark(label))
    }
}
