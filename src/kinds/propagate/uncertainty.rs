//! What `uncertainty=true` adds to a propagate job.

use ndarray::Array2;

use crate::confidence::{Assessor, SegmentUncertainty};
use crate::formats::{self, ImageStack, Source, StackOptions};
use crate::kinds::shared::maps;
use crate::propagate::Finished;
use crate::runtime::{Draft, Output, ProblemDetails, Result, Results, Run};
use crate::store::Artifact;

/// One less the confidence.
const DOUBT: &str = "doubt";
const BOUNDARY: &str = "boundary";
const SEGMENTS: &str = "segments";
const LINEAGES: &str = "lineages";

/// The names of what [`artifacts`] makes. A revision shares them for the slices that it reuses.
pub const ARTIFACTS: &[&str] = &[DOUBT, BOUNDARY, SEGMENTS, LINEAGES];

const BYTES_A_PIXEL: u64 = 64;
const COST_FACTOR: u64 = 4;

/// Offers the outputs below, and adds the cost and memory of sampling.
pub(super) fn add_to(draft: &mut Draft) {
    draft.description.has_uncertainty = true;
    draft.cost *= COST_FACTOR;
    draft.memory += BYTES_A_PIXEL * draft.description.grid.pixels();
}

/// Saved together with the slice's labels. `is_stored` knows the slices of earlier attempts.
pub(super) fn artifacts(
    assessor: &Assessor,
    run: &Run,
    finished: &Finished,
    is_stored: impl Fn(usize) -> bool,
) -> Result<Vec<Artifact>> {
    let stored = |slice| is_stored(slice).then(|| run.json(LINEAGES, slice)).transpose();
    let (found, slice) = (assessor.assess(finished, stored, &run.cancel)?, finished.report.slice);
    Ok(vec![
        Artifact::new(DOUBT, slice, pack(&(1.0 - found.confidence))?),
        Artifact::new(BOUNDARY, slice, pack(&found.boundary)?),
        Artifact::new(SEGMENTS, slice, serde_json::to_vec(&found.segments)?),
        Artifact::new(LINEAGES, slice, serde_json::to_vec(&found.lineages)?),
    ])
}

/// Keeps each square root in a byte, so that the small chances, which are most, stay apart.
fn pack(chances: &Array2<f32>) -> Result<Vec<u8>> {
    Ok(formats::grey_png(chances.mapv(|chance| (255.0 * chance.sqrt() + 0.5) as u8).view())?)
}

fn unpack(results: &Results, name: &str, slice: usize) -> Result<Array2<f32>> {
    let file = Source::bytes(name, results.bytes(name, slice)?);
    let roots =
        ImageStack::single(file, &StackOptions::default()).and_then(|one| one.probability(0));
    Ok(roots.map_err(ProblemDetails::internal)?.mapv_into(|root| root * root))
}

pub fn outputs() -> Vec<Output> {
    let confidence = maps::outputs(
        ["slices/{n}/confidence.png", "slices/{n}/confidence.tif", "slices/{n}/confidence.npy"],
        "With `uncertainty=true`: the probability that each pixel's label is right",
        |results, slice| Ok(1.0 - unpack(results, DOUBT, slice)?),
    );
    let boundary = maps::outputs(
        ["slices/{n}/boundary.png", "slices/{n}/boundary.tif", "slices/{n}/boundary.npy"],
        "With `uncertainty=true`: the probability that each pixel shares a side with another label",
        |results, slice| unpack(results, BOUNDARY, slice),
    );
    let areas = Output::new(
        "slices/{n}/areas.json",
        "application/json",
        "With `uncertainty=true`: an interval for each segment's area, and its mean confidence",
        |results, wanted| Ok(results.bytes(SEGMENTS, wanted.n)?.into()),
    )
    .list_of::<SegmentUncertainty>();
    let all = confidence.into_iter().chain(boundary).chain([areas]);
    all.map(|output| output.when(|job| job.has_uncertainty)).collect()
}
