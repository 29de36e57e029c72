//! One slice's outlines, for QuPath.

use std::io::{self, Write};

use ringcut_engine::labels::Runs;
use ringcut_engine::measure::outlines;

use crate::Result;

/// A feature for each label, in pixels from the top left corner.
pub fn regions_geojson(labels: impl Into<Runs>, slice: usize) -> Result<Vec<u8>> {
    let mut out = br#"{"type":"FeatureCollection","features":["#.to_vec();
    for (index, (label, polygons)) in outlines(labels).iter().enumerate() {
        let kind = if polygons.len() == 1 { "Polygon" } else { "MultiPolygon" };
        out.extend(if index == 0 { &b"\n"[..] } else { b",\n" });
        write!(out, r#"{{"type":"Feature","geometry":{{"type":"{kind}","coordinates":"#)?;
        match &polygons[..] {
            [polygon] => serde_json::to_writer(&mut out, polygon),
            several => serde_json::to_writer(&mut out, several),
        }
        .map_err(io::Error::from)?;
        write!(out, r#","plane":{{"c":-1,"z":{slice},"t":0}}}},"#)?;
        write!(
            out,
            r#""properties":{{"objectType":"annotation","name":"{label}","label":{label}}}}}"#
        )?;
    }
    out.extend(b"]}\n");
    Ok(out)
}
