//! Scores each slice, and serves the scores.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{EvaluatePlan, TRUTH, advise};
use crate::formats;
use crate::measure::{self, MeanScores, Scores};
use crate::runtime::{Kind, Outcome, Output, Result, Run};

const SCORES: &str = "scores";
/// Slices scored at once. The job's share of memory is for two.
const AT_ONCE: usize = 2;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Evaluation {
    /// Over the slices that were not templates, or over all if there are no others.
    pub mean: MeanScores,
    pub slices: Vec<SliceScores>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SliceScores {
    pub slice: usize,
    /// The scored job was given this slice's labels.
    pub template: bool,
    #[serde(flatten)]
    pub scores: Scores,
}

pub fn run(run: &Run) -> Result<Outcome> {
    let EvaluatePlan { options, labels, truth, templates } = run.plan()?;
    let labels = labels.map(|files| run.open(files)).transpose()?;
    let truth = truth.map(|files| run.open(files)).transpose()?;
    let pairs: Vec<(usize, usize)> = options.truth_slice.iter().copied().enumerate().collect();
    let done = AtomicU64::new(0);
    let score = |&(index, slice): &(usize, usize)| {
        run.cancel.check()?;
        let ours = match &labels {
            Some(stack) => {
                stack.labels_as(slice, options.labels_kind).map_err(|e| advise("labels", e))?
            }
            None => run.labels(slice)?,
        };
        let theirs = match &truth {
            Some(stack) => {
                stack.labels_as(index, options.truth_kind).map_err(|e| advise("truth", e))?
            }
            None => formats::unpack_labels(&run.bytes(TRUTH, index)?)?,
        };
        let scores = measure::score(&ours, &theirs, options.tolerance);
        run.progress(done.fetch_add(1, Ordering::Relaxed) + 1, pairs.len() as u64);
        Ok(SliceScores { slice, template: templates.contains(&slice), scores })
    };
    let mut slices = Vec::new();
    for batch in pairs.chunks(AT_ONCE) {
        slices.extend(
            batch
                .par_iter()
                .map(score)
                .collect::<Vec<Result<_>>>()
                .into_iter()
                .collect::<Result<Vec<_>>>()?,
        );
    }
    run.progress(pairs.len() as u64, pairs.len() as u64);

    let only_templates = slices.iter().all(|slice| slice.template);
    let counted = slices.iter().filter(|slice| only_templates || !slice.template);
    let mean = MeanScores::of(&counted.map(|slice| slice.scores.clone()).collect::<Vec<_>>());
    let outcome = Outcome::of(&mean)?;
    run.save_json(SCORES, 0, &Evaluation { mean, slices })?;
    Ok(outcome)
}

pub fn outputs() -> Vec<Output> {
    let scores = Output::new(
        "scores.json",
        "application/json",
        "Each slice's scores, and their means",
        |results, _| Ok(results.bytes(SCORES, 0)?.into()),
    );
    vec![scores.when(|job| job.kind == Kind::Evaluate).schema::<Evaluation>()]
}
