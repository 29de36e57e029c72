//! The ways in which a template's values can stand for segments.

use serde::{Deserialize, Serialize};

use ringcut_engine::LabelMap;

/// What a template's values mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "interface", value(rename_all = "snake_case"))]
pub enum TemplateKind {
    /// Found from the template.
    #[default]
    Auto,
    /// Every stored value is an id, 0 included.
    Labels,
    /// Every color is a segment.
    Colors,
    /// Lines, dark on light or light on dark, enclose the segments.
    Boundaries,
    /// Ids, with 0 on the lines between segments.
    ZeroLines,
}

/// Labels, and the kind of template that they were taken to be.
pub(crate) struct Interpretation {
    pub labels: LabelMap,
    pub kind: TemplateKind,
    pub warning: Option<String>,
}
