//! What `uncertainty=true` adds to a propagate job.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ndarray::Array2;

use crate::formats::{self, ImageStack, Source, StackOptions};
use crate::kinds::shared::maps;
use crate::partition::Runs;
use crate::propagate::Finished;
use crate::runtime::{Draft, Output, Problem, Result, Results, Run};
use crate::sample::partitions::{self, History, Lineages, SegmentUncertainty};
use crate::store::Artifact;

/// One less the confidence.
const DOUBT: &str = "doubt";
const BOUNDARY: &str = "boundary";
const SEGMENTS: &str = "segments";
const LINEAGES: &str = "lineages";

/// The names of what [`Assessor::of_slice`] makes. A revision shares them for the slices that it reuses.
pub const ARTIFACTS: &[&str] = &[DOUBT, BOUNDARY, SEGMENTS, LINEAGES];

const BYTES_A_PIXEL: u64 = 64;
const COST_FACTOR: u64 = 4;

/// Offers the outputs below, and adds the cost and memory of sampling.
pub(super) fn add_to(draft: &mut Draft) {
    draft.description.has_uncertainty = true;
    draft.cost *= COST_FACTOR;
    draft.memory += BYTES_A_PIXEL * draft.description.grid.pixels();
}

/// Assesses slices as they are finished, and hands each label's past from one to the next.
#[derive(Default)]
pub(super) struct Assessor {
    /// Of this attempt's slices that none has been propagated from yet.
    latest: Mutex<BTreeMap<usize, Lineages>>,
}

impl Assessor {
    /// Saved together with the slice's labels. `is_stored` knows the slices of earlier attempts.
    pub fn of_slice(
        &self,
        run: &Run,
        finished: &Finished,
        is_stored: impl Fn(usize) -> bool,
    ) -> Result<Vec<Artifact>> {
        let Finished { labels, report, strength, origin, .. } = finished;
        let lineages = match origin.as_ref().and_then(|origin| origin.slice) {
            Some(slice) if is_stored(slice) => run.json(LINEAGES, slice)?,
            Some(slice) => self.latest().remove(&slice).unwrap_or_default(),
            None => Lineages::default(),
        };
        let predicted = origin.as_ref().map(|origin| origin.motion.carry(&origin.labels));
        let history =
            predicted.as_ref().map(|predicted| History { predicted, lineages: &lineages });
        let labels = Runs::new(labels.view());
        let found = partitions::assess(&labels, strength, history, &run.cancel)?;
        if !report.template {
            self.latest().insert(report.slice, found.lineages.clone());
        }
        Ok(vec![
            Artifact::new(DOUBT, report.slice, pack(&(1.0 - found.confidence))?),
            Artifact::new(BOUNDARY, report.slice, pack(&found.boundary)?),
            Artifact::new(SEGMENTS, report.slice, serde_json::to_vec(&found.segments)?),
            Artifact::new(LINEAGES, report.slice, serde_json::to_vec(&found.lineages)?),
        ])
    }

    fn latest(&self) -> MutexGuard<'_, BTreeMap<usize, Lineages>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Keeps each square root in a byte, so that the small chances, which are most, stay apart.
fn pack(chances: &Array2<f32>) -> Result<Vec<u8>> {
    Ok(formats::grey_png(chances.mapv(|chance| (255.0 * chance.sqrt() + 0.5) as u8).view())?)
}

fn unpack(results: &Results, name: &str, slice: usize) -> Result<Array2<f32>> {
    let file = Source::bytes(name, results.bytes(name, slice)?);
    let roots =
        ImageStack::single(file, &StackOptions::default()).and_then(|one| one.probability(0));
    Ok(roots.map_err(Problem::internal)?.mapv_into(|root| root * root))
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
