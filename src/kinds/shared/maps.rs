//! Maps of probabilities: how they are stored, and the three formats that they are served in.

use ndarray::Array2;

use crate::formats;
use crate::runtime::{Output, ProblemDetails, Result, Results};

/// Such a map is mostly long runs of 0 and 1, so it packs as labels do, without loss.
pub fn pack_floats(map: &Array2<f32>) -> Vec<u8> {
    formats::pack_labels(&map.mapv(f32::to_bits))
}

pub fn load_bits(results: &Results, name: &str, part: usize) -> Result<Array2<u32>> {
    let runs =
        formats::unpack_runs(&results.bytes(name, part)?).map_err(ProblemDetails::internal)?;
    Ok(runs.map(u32::from).to_array())
}

pub fn load_floats(results: &Results, name: &str, part: usize) -> Result<Array2<f32>> {
    Ok(load_bits(results, name, part)?.mapv(f32::from_bits))
}

/// The map that `load` gives for a path's `{n}`, as a 16-bit PNG, a float TIFF and a NumPy array.
pub fn outputs(
    [png, tiff, npy]: [&'static str; 3],
    summary: &'static str,
    load: fn(&Results, usize) -> Result<Array2<f32>>,
) -> [Output; 3] {
    [
        Output::new(png, "image/png", summary, move |results, wanted| {
            Ok(formats::unit_png(load(results, wanted.n)?.view())?)
        }),
        Output::new(tiff, "image/tiff", summary, move |results, wanted| {
            let spacing = results.description().grid.spacing;
            Ok(formats::float_tiff(load(results, wanted.n)?.view(), spacing)?)
        }),
        Output::new(npy, "application/octet-stream", summary, move |results, wanted| {
            Ok(formats::float_npy(load(results, wanted.n)?.view())?)
        }),
    ]
}
