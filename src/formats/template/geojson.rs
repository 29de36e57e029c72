//! GeoJSON polygons in pixel units, as QuPath writes them.

use serde_json::Value;

use super::more_than_one;
use super::shapes::{Area, Ring, Shape, malformed, whole_number};
use crate::formats::Result;

/// Takes a feature collection, a list of features, a feature or a bare geometry.
pub(super) fn shapes(json: &Value) -> Result<Vec<Shape>> {
    let list = json.get("features").unwrap_or(json).as_array();
    let features = list.map_or(std::slice::from_ref(json), Vec::as_slice);
    let plane = |feature: &Value| {
        ["z", "t"].map(|axis| geometry(feature)["plane"][axis].as_i64().unwrap_or(0))
    };
    let planes: std::collections::BTreeSet<_> = features.iter().map(plane).collect();
    if planes.len() > 1 {
        return Err(more_than_one(planes.len(), "planes"));
    }
    let label = |feature: &Value| whole_number(&feature["properties"]["label"]);
    let number = |feature: &Value| {
        let properties = &feature["properties"];
        [&properties["id"], &properties["name"], &feature["id"]].into_iter().find_map(whole_number)
    };
    // Rows counted from 0, as GeoPandas writes them, would make the first one with the background.
    let from_zero = features.iter().any(|one| label(one).is_none() && number(one) == Some(0));
    let shape = |feature: &Value| {
        let id = label(feature).or_else(|| number(feature).filter(|_| !from_zero));
        Ok(Shape { id, areas: areas(geometry(feature))? })
    };
    features.iter().filter(|feature| !geometry(feature).is_null()).map(shape).collect()
}

fn geometry(feature: &Value) -> &Value {
    feature.get("geometry").unwrap_or(feature)
}

fn areas(geometry: &Value) -> Result<Vec<Area>> {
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

fn polygon(rings: &Value) -> Option<Area> {
    let ring = |points: &Value| -> Option<Ring> {
        list(points, |point| Some([point[0].as_f64()?, point[1].as_f64()?]))
    };
    list(rings, ring).map(Area::Polygon)
}

fn list<T>(values: &Value, read: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    values.as_array()?.iter().map(read).collect()
}
