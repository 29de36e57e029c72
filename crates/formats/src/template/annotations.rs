//! Reads a JSON template, whether it is COCO or GeoJSON.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::json::Parser;
use super::plane::TemplatePlane;
use super::rasterize::rasterize;
use super::{coco, geojson};
use crate::read::{Format, Pixels};
use crate::{Frame, Result};

/// What tells the formats apart.
#[derive(Deserialize)]
struct Document<'a> {
    annotations: Option<IgnoredAny>,
    #[serde(borrow)]
    features: Option<Vec<&'a RawValue>>,
}

pub(super) fn read(text: &str, frame: Frame) -> Result<TemplatePlane> {
    let parser = Parser::new(text, frame)?;
    let document = match text.trim_start().starts_with('[') {
        true => Document { annotations: None, features: Some(parser.parts(text)?) },
        false => parser.parts(text)?,
    };
    let (format, dim, shapes) = if document.annotations.is_some() {
        let json = parser.tree(text)?;
        let dim = coco::dim(&json).unwrap_or(frame.whole_dim());
        frame.check(dim)?;
        (Format::Coco, dim, coco::shapes(&json, dim)?)
    } else {
        let features: Vec<&str> = match document.features {
            Some(features) => features.into_iter().map(RawValue::get).collect(),
            None => vec![text],
        };
        let features = features.into_iter().map(|feature| parser.tree(feature));
        (Format::Geojson, frame.whole_dim(), geojson::shapes(features)?)
    };
    let (labels, warnings) = rasterize(&shapes, dim)?;
    Ok(TemplatePlane { pixels: Pixels::grey(labels.mapv(f64::from)), format, warnings })
}
