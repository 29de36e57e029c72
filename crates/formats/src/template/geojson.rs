//! GeoJSON polygons in pixel units, as QuPath writes them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::plane::more_than_one;
use super::shapes::{Geometry, LabeledShape, LinearRing, malformed, whole_number};
use crate::Result;

/// Takes features or bare geometries, one at a time.
pub(super) fn shapes(features: impl Iterator<Item = Result<Value>>) -> Result<Vec<LabeledShape>> {
    let (mut shapes, mut numbers, mut planes) = (Vec::new(), Vec::new(), BTreeSet::new());
    for feature in features {
        let feature = feature?;
        let geometry = feature.get("geometry").unwrap_or(&feature);
        if geometry.is_null() {
            continue;
        }
        planes.insert(["z", "t"].map(|axis| geometry["plane"][axis].as_i64().unwrap_or(0)));
        let properties = &feature["properties"];
        let id = whole_number(&properties["label"]);
        let others = [&properties["id"], &properties["name"], &feature["id"]];
        numbers.push(others.into_iter().find_map(whole_number).filter(|_| id.is_none()));
        shapes.push(LabeledShape { id, areas: areas(geometry)? });
    }
    if planes.len() > 1 {
        return Err(more_than_one(planes.len(), "planes"));
    }
    // Rows counted from 0, as GeoPandas writes them, would make the first one with the background.
    if !numbers.contains(&Some(0)) {
        shapes.iter_mut().zip(numbers).for_each(|(shape, number)| shape.id = shape.id.or(number));
    }
    Ok(shapes)
}

fn areas(geometry: &Value) -> Result<Vec<Geometry>> {
    let coordinates = &geometry["coordinates"];
    let found = match geometry["type"].as_str() {
        Some("Polygon") => polygon(coordinates).map(|area| vec![area]),
        Some("MultiPolygon") => list(coordinates, polygon),
        Some("GeometryCollection") => {
            let parts = geometry["geometries"].as_array().into_iter().flatten().map(areas);
            Some(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        }
        Some(other) => {
            return Err(malformed(&format!("it has a {other:.40}, which encloses nothing")));
        }
        None => return Err(malformed("it has an entry that is not a geometry")),
    };
    found.ok_or_else(|| malformed("a polygon's coordinates are not rings of [x, y]"))
}

fn polygon(rings: &Value) -> Option<Geometry> {
    let ring = |points: &Value| -> Option<LinearRing> {
        list(points, |point| Some([point[0].as_f64()?, point[1].as_f64()?]))
    };
    list(rings, ring).map(Geometry::Polygon)
}

fn list<T>(values: &Value, read: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    values.as_array()?.iter().map(read).collect()
}
