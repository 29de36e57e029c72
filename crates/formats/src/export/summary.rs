//! The size distribution and grain size of a whole stack.

use std::io::{self, Write};

use ringcut_engine::measure::{Measurements, Sizes};
use serde_json::json;

use super::label_stack::{LabelStack, each_slice};
use super::tables::rounded;
use crate::Result;

pub(super) fn write(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let (mut sizes, dim) = (Sizes::default(), stack.labels(0)?.dim());
    let add = |measurements| {
        sizes.add_slice(&measurements);
        Ok(())
    };
    each_slice(stack, |_, runs| Ok(Measurements::of(runs)), add)?;
    let pixel = stack.spacing().map(|spacing| [spacing.x, spacing.y]);
    let diameters = sizes.diameters(pixel.unwrap_or([1.0, 1.0]));
    let [min, p10, median, p90, max] = diameters.quantiles.map(rounded);
    let summary = json!({
        "slices": stack.slices(),
        "width": dim.1,
        "height": dim.0,
        "spacing": stack.spacing(),
        "labels": sizes.labels(),
        "regions": sizes.sections(),
        "equivalent_diameter": {
            "unit": if pixel.is_some() { "um" } else { "px" },
            "mean": rounded(diameters.mean),
            "std": rounded(diameters.deviation),
            "min": min, "p10": p10, "median": median, "p90": p90, "max": max,
            "histogram": {"bin_width": rounded(diameters.bin_width), "counts": diameters.histogram},
        },
        "astm_e112": pixel.map(|pixel| sizes.grain_size(pixel)).map(|size| json!({
            "grain_size": rounded(size.planimetric),
            "grains_per_mm2": rounded(size.grains_per_mm2),
            "intercept_grain_size": size.intercept.map(rounded),
            "mean_intercept_um": size.mean_intercept.map(rounded),
        })),
    });
    serde_json::to_writer_pretty(&mut *out, &summary).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}
