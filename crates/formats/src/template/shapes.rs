//! Polygons and masks, as every JSON format gives them.

use serde_json::Value;

use crate::{Error, ErrorKind};

pub(super) type LinearRing = Vec<[f64; 2]>;

pub(super) enum Geometry {
    /// Rings under the even-odd rule: an outline and its holes.
    Polygon(Vec<LinearRing>),
    /// The lengths of runs down the columns, outside and inside by turns.
    Runs(Vec<usize>),
}

pub(super) struct LabeledShape {
    /// The id that the file gives it, if any.
    pub id: Option<u32>,
    pub areas: Vec<Geometry>,
}

pub(super) fn malformed(cause: &str) -> Error {
    ErrorKind::InvalidLabels
        .because(format!("{cause}; send GeoJSON or COCO polygons in pixel units"))
}

/// A whole number, or text that holds one.
pub(super) fn whole_number(value: &Value) -> Option<u32> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    Some(number as u32).filter(|&id| f64::from(id) == number)
}
