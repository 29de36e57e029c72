//! COCO annotations of one image: polygons, and masks as runs.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;

use super::plane::more_than_one;
use super::shapes::{Geometry, LabeledShape, malformed, whole_number};
use crate::{Result, coco_runs};

#[derive(Deserialize)]
#[serde(untagged)]
enum CocoSegmentation {
    /// Each is x, y, x, y…
    Polygons(Vec<Vec<f64>>),
    Mask {
        size: [f64; 2],
        counts: RleCounts,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum RleCounts {
    Plain(Vec<Value>),
    Compressed(String),
}

/// The `(height, width)` that the file gives for its annotated image.
pub(super) fn dim(json: &Value) -> Option<(usize, usize)> {
    let annotated = &json["annotations"][0]["image_id"];
    let image = json["images"].as_array()?.iter().find(|image| image["id"] == *annotated)?;
    Some((whole_number(&image["height"])? as usize, whole_number(&image["width"])? as usize))
}

pub(super) fn shapes(json: &Value, dim: (usize, usize)) -> Result<Vec<LabeledShape>> {
    let annotations =
        json["annotations"].as_array().ok_or_else(|| malformed("`annotations` is not a list"))?;
    let images: FxHashSet<_> =
        annotations.iter().map(|annotation| &annotation["image_id"]).collect();
    if images.len() > 1 {
        return Err(more_than_one(images.len(), "annotated images"));
    }
    // Ids from 0, as some tools write them, would make the first shape one with the background.
    let ids = |key: &dyn Fn(&Value) -> &Value| {
        annotations.iter().map(|one| whole_number(key(one))).collect::<Option<Vec<_>>>()
    };
    let ids = ids(&|one| &one["attributes"]["label"])
        .or_else(|| ids(&|one| &one["id"]).filter(|ids| !ids.contains(&0)));
    let shape = |(index, annotation): (usize, &Value)| {
        let areas = areas(&annotation["segmentation"], dim).ok_or_else(|| {
            malformed(&format!(
                "annotation {index} has no polygon, and no mask of {} x {}",
                dim.1, dim.0
            ))
        })?;
        Ok(LabeledShape { id: ids.as_ref().map(|ids| ids[index]), areas })
    };
    annotations.iter().enumerate().map(shape).collect()
}

fn areas(segmentation: &Value, dim: (usize, usize)) -> Option<Vec<Geometry>> {
    match CocoSegmentation::deserialize(segmentation).ok()? {
        CocoSegmentation::Polygons(polygons) => {
            let area = |flat: &Vec<f64>| {
                let (points, odd) = flat.as_chunks();
                odd.is_empty().then(|| Geometry::Polygon(vec![points.to_vec()]))
            };
            polygons.iter().map(area).collect::<Option<Vec<_>>>().filter(|areas| !areas.is_empty())
        }
        CocoSegmentation::Mask { size, counts } => {
            let runs = match counts {
                RleCounts::Plain(runs) => runs
                    .iter()
                    .map(|run| Some(whole_number(run)? as usize))
                    .collect::<Option<_>>()?,
                RleCounts::Compressed(text) => coco_runs::decode(&text)?,
            };
            let total = runs.iter().try_fold(0usize, |total, &run| total.checked_add(run))?;
            (size == [dim.0 as f64, dim.1 as f64] && total == dim.0 * dim.1)
                .then(|| vec![Geometry::Runs(runs)])
        }
    }
}
