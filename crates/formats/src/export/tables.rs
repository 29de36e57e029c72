//! Measurements as CSV. Columns in micrometers are there only when the spacing is known.

use std::f64::consts::PI;
use std::io::{self, Write};

use ringcut_engine::Label;
use ringcut_engine::measure::{Contact, Grains, Measurements, equivalent_diameter};
use serde::Serialize;

use super::label_stack::{LabelStack, each_slice};
use crate::Result;

const PIXELS: [f64; 2] = [1.0, 1.0];

#[derive(Serialize)]
struct RegionRow<'a> {
    slice: usize,
    label: Label,
    area: u64,
    centroid_x: f64,
    centroid_y: f64,
    equivalent_diameter: f64,
    perimeter: f64,
    neighbors: usize,
    touches_edge: bool,
    pieces: usize,
    holes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    area_um2: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    equivalent_diameter_um: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    perimeter_um: Option<f64>,
    image: &'a str,
}

#[derive(Serialize)]
struct GrainRow {
    label: Label,
    volume: u64,
    first_slice: usize,
    last_slice: usize,
    faces: usize,
    touches_edge: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    volume_um3: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    equivalent_diameter_um: Option<f64>,
}

pub(super) fn regions(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let pixel = stack.spacing().map(|spacing| [spacing.x, spacing.y]);
    let rows = |slice, runs| {
        let mut table = csv::WriterBuilder::new().has_headers(slice == 0).from_writer(Vec::new());
        let image = as_text(stack.image_name(slice)?);
        for segment in Measurements::of(runs).segments {
            let area_um2 = pixel.map(|[x, y]| segment.area as f64 * x * y);
            let row = RegionRow {
                slice,
                label: segment.label,
                area: segment.area,
                centroid_x: rounded(segment.centroid[0]),
                centroid_y: rounded(segment.centroid[1]),
                equivalent_diameter: rounded(equivalent_diameter(segment.area as f64)),
                perimeter: rounded(segment.outline.length(PIXELS)),
                neighbors: segment.neighbors,
                touches_edge: segment.touches_edge,
                pieces: segment.pieces,
                holes: segment.holes,
                area_um2: area_um2.map(rounded),
                equivalent_diameter_um: area_um2.map(equivalent_diameter).map(rounded),
                perimeter_um: pixel.map(|pixel| rounded(segment.outline.length(pixel))),
                image: &image,
            };
            table.serialize(row).map_err(io::Error::from)?;
        }
        Ok(table.into_inner().map_err(csv::IntoInnerError::into_error)?)
    };
    each_slice(stack, rows, |rows| Ok(out.write_all(&rows)?))
}

pub(super) fn grains(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let mut grains = Grains::default();
    for slice in 0..stack.slices() {
        grains.add_slice(stack.labels(slice)?);
    }
    let mut table = csv::Writer::from_writer(out);
    let voxel = stack.spacing().and_then(|spacing| Some(spacing.x * spacing.y * spacing.z?));
    for grain in grains.finish() {
        let volume_um3 = voxel.map(|voxel| grain.volume as f64 * voxel);
        let row = GrainRow {
            label: grain.label,
            volume: grain.volume,
            first_slice: grain.first_slice,
            last_slice: grain.last_slice,
            faces: grain.faces,
            touches_edge: grain.touches_edge,
            volume_um3: volume_um3.map(rounded),
            equivalent_diameter_um: volume_um3.map(|volume| rounded((6.0 * volume / PI).cbrt())),
        };
        table.serialize(row).map_err(io::Error::from)?;
    }
    Ok(table.flush()?)
}

/// Has its header even where no two labels touch.
pub(super) fn adjacency(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let pixel = stack.spacing().map(|spacing| [spacing.x, spacing.y]);
    writeln!(
        out,
        "slice,label_a,label_b,shared_sides,length{}",
        if pixel.is_some() { ",length_um" } else { "" }
    )?;
    let rows = |slice, runs| {
        let mut rows = Vec::new();
        for Contact { labels: (a, b), boundary } in Measurements::of(runs).contacts {
            let length = rounded(boundary.length(PIXELS));
            write!(rows, "{slice},{a},{b},{},{length}", boundary.sides())?;
            match pixel {
                Some(pixel) => writeln!(rows, ",{}", rounded(boundary.length(pixel)))?,
                None => writeln!(rows)?,
            }
        }
        Ok(rows)
    };
    each_slice(stack, rows, |rows| Ok(out.write_all(&rows)?))
}

/// To seven significant digits.
pub(super) fn rounded(value: f64) -> f64 {
    let scale = 10f64.powi((6.0 - value.abs().log10().floor()).clamp(0.0, 40.0) as i32);
    (value * scale).round() / scale
}

/// Keeps a spreadsheet from running a name as a formula, even one that splits cells at semicolons.
fn as_text(name: String) -> String {
    let is_formula =
        |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    let guard = |part: &str| if is_formula(part) { format!("'{part}") } else { part.to_owned() };
    name.replace(char::is_control, " ").split_inclusive(';').map(guard).collect()
}
