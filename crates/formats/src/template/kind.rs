//! The ways in which a template's values can stand for segments.

use serde::{Deserialize, Serialize};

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

/// A whole number for each pixel. Only once it is known what they stand for are they labels.
pub(crate) type Values = ndarray::Array2<u32>;

/// Without a copy, since a template may be very large.
pub(crate) fn into_labels(values: Values) -> ringcut_engine::LabelMap {
    let dim = values.dim();
    let values =
        if values.is_standard_layout() { values } else { values.as_standard_layout().into_owned() };
    let labels = bytemuck::cast_vec(values.into_raw_vec_and_offset().0);
    ndarray::Array2::from_shape_vec(dim, labels).expect("a label for each value")
}

/// Labels, and the kind of template that they were taken to be.
pub(crate) struct Interpretation {
    pub labels: Values,
    pub kind: TemplateKind,
    pub warning: Option<String>,
}
