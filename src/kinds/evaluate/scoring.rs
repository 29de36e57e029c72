//! Scores each slice, and serves the scores.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use serde_json::json;

use super::report::{Compared, Evaluation, Measurable};
use super::{EvaluatePlan, TRUTH, advise};
use crate::labels::Runs;
use crate::measure::{self, MistakeCounter, Mistakes, TrueIds};
use crate::runtime::{Kind, Outcome, Output, Result, Run};
use crate::{Label, formats};

const SCORES: &str = "scores";
/// Slices scored at once. The job's share of memory is for two.
const AT_ONCE: usize = 2;

/// Counts mistakes with the lineage that the truth itself shows.
struct Counting {
    background: Option<Label>,
    counter: MistakeCounter,
    true_ids: TrueIds,
}

impl Counting {
    fn new(background: Option<Label>) -> Self {
        let counter = MistakeCounter::new(background, BTreeMap::new());
        Self { background, counter, true_ids: TrueIds::new(background) }
    }

    fn add_slice(&mut self, result: &Runs, truth: &Runs) -> Mistakes {
        self.counter.set_parents(self.true_ids.add_slice(truth));
        self.counter.add_slice(result, truth)
    }
}

pub fn run(run: &Run) -> Result<Outcome> {
    let EvaluatePlan { options, labels, truth, templates } = run.plan()?;
    let labels = labels.map(|files| run.open(files)).transpose()?;
    let truth = truth.map(|files| run.open(files)).transpose()?;
    let mut pairs: Vec<(usize, usize)> = options.truth_slice.iter().copied().enumerate().collect();
    // Slips are counted along the stack, in whatever order the truth was sent.
    pairs.sort_by_key(|&(_, slice)| slice);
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
        Ok((scores, Runs::from(&ours), Runs::from(&theirs)))
    };
    let (mut counting, mut slices) = (None, BTreeMap::new());
    for batch in pairs.chunks(AT_ONCE) {
        let scored: Vec<Result<_>> = batch.par_iter().map(score).collect();
        for (&(index, slice), scored) in batch.iter().zip(scored) {
            let (scores, ours, theirs) = scored?;
            let mistakes = counting
                .get_or_insert_with(|| Counting::new(options.background.resolve(&theirs)))
                .add_slice(&ours, &theirs);
            let template = templates.contains(&slice);
            slices.insert(index, Compared { slice, template, mistakes, scores });
        }
    }
    run.progress(pairs.len() as u64, pairs.len() as u64);

    let Counting { background, true_ids, .. } = counting.unwrap_or_else(|| Counting::new(None));
    let measurable = Measurable { slips: true_ids.persist(), background: background.is_some() };
    let evaluation = Evaluation::of(slices.into_values().collect(), measurable);
    let mut outcome = Outcome::of(&evaluation.mean)?;
    outcome.settings.insert("background".into(), json!(background));
    run.save_json(SCORES, 0, &evaluation)?;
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
