//! Runs the engine over a job's stack, going on from whatever slices the job already has.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde_json::json;

use super::warnings::warnings;
use super::{EVENTS, PropagatePlan, REPORTS, TRACKS, uncertainty};
use crate::Image;
use crate::confidence::Assessor;
use crate::formats::SliceSource;
use crate::kinds::shared::look::Look;
use crate::kinds::shared::templates;
use crate::propagate::{self, Boundary, Expertise, Finished, SliceReport, Stack, Stored, Topology};
use crate::runtime::{OpenImages, Outcome, ProblemDetails, Result, Run};
use crate::store::Artifact;

/// The `result` of the job.
#[derive(Serialize)]
struct PropagateResult {
    /// The look of a boundary was learned from a template's slice.
    learned: bool,
    /// The template drew only a few of the segments. Those were followed, and the rest left 0.
    partial: bool,
    /// Worst first.
    worth_checking: Vec<usize>,
    flagged: Vec<usize>,
    provisional: Vec<usize>,
    /// The slices that this attempt took from the job's parent or from an earlier attempt.
    reused: usize,
}

struct Walk<'a> {
    run: &'a Run,
    images: Arc<OpenImages>,
    /// The images are probabilities.
    are_maps: bool,
    stored: BTreeSet<usize>,
    reports: Mutex<Vec<SliceReport>>,
    assessor: Option<Assessor>,
}

pub fn run(run: &Run) -> Result<Outcome> {
    let plan: PropagatePlan = run.plan()?;
    let given = templates::load(run, plan.templates)?;
    let (templates, generated) = (templates::unpack(&given)?, templates::generated(&given));
    // A slice that release 0.1 left has no tracks, and is labeled again.
    let stored = BTreeSet::from_iter(run.parts(TRACKS)?);
    let mut reports = Vec::new();
    run.each(REPORTS, |slice, report| {
        if stored.contains(&slice) {
            reports.push(brief(serde_json::from_slice(&report)?));
        }
        Ok(())
    })?;
    let images = run.images()?;
    run.progress(reports.len() as u64, images.slices() as u64);

    let assessor = plan.options.uncertainty.then(Assessor::default);
    let lent = plan.model_from.map(|_| Look::lent(run)).transpose()?;
    let expertise = Expertise {
        look: lent.as_ref().map(|look| &look.detector),
        generated: &generated,
        ..Expertise::default()
    };
    let are_maps = expertise.look.map_or(plan.options.boundary, |look| look.boundary())
        == Boundary::Probability;
    let walk = Walk { run, images, are_maps, stored, reports: reports.into(), assessor };
    let summary = propagate::propagate_with(
        &walk,
        &templates,
        plan.options.settings(),
        expertise,
        &run.cancel,
    )?;

    let mut reports = walk.reports.into_inner().unwrap_or_else(PoisonError::into_inner);
    reports.sort_by_key(|report| report.slice);
    let slices = |test: fn(&&SliceReport) -> bool| {
        reports.iter().filter(test).map(|report| report.slice).collect()
    };
    let result = PropagateResult {
        learned: summary.learned,
        partial: summary.partial,
        worth_checking: propagate::worth_checking(&reports),
        flagged: slices(|report| report.flag.is_some()),
        provisional: slices(|report| report.provisional),
        reused: walk.stored.len(),
    };
    let mut outcome = Outcome::of(&result)?;
    let widest = reports.iter().map(|report| report.max_shift).max().filter(|&shift| shift > 0);
    outcome.settings.insert("max_shift".into(), json!(plan.options.max_shift.or(widest)));
    outcome.settings.insert("boundary".into(), json!(summary.boundary));
    outcome.settings.insert("background".into(), json!(summary.background));
    outcome.settings.insert("scale".into(), json!(summary.look.zoom()));
    outcome.warnings = warnings(&reports, &summary, plan.options);
    if plan.options.topology == Topology::Adaptive {
        Look::save(run, summary.look)?;
    }
    Ok(outcome)
}

/// A report without the list that would make memory grow with the stack.
fn brief(report: SliceReport) -> SliceReport {
    SliceReport { energy: Vec::new(), ..report }
}

impl Stack for Walk<'_> {
    type Error = ProblemDetails;

    fn slices(&self) -> usize {
        self.images.slices()
    }

    fn image(&self, slice: usize) -> Result<Image> {
        let image = if self.are_maps {
            self.images.probability(slice).map(Image::grey)
        } else {
            self.images.read_whole(slice)
        };
        image.map_err(|error| ProblemDetails::from(error).in_field("images"))
    }

    fn finish(&self, finished: Finished) -> Result<()> {
        let slice = finished.report.slice;
        let mut artifacts = vec![
            Artifact::new(REPORTS, slice, serde_json::to_vec(&finished.report)?),
            Artifact::new(EVENTS, slice, serde_json::to_vec(&finished.events)?),
            Artifact::new(TRACKS, slice, serde_json::to_vec(&finished.tracks)?),
        ];
        if let Some(assessor) = &self.assessor {
            artifacts.extend(uncertainty::artifacts(assessor, self.run, &finished, |n| {
                self.is_stored(n)
            })?);
        }
        self.run.save_slice(slice, &finished.labels, artifacts);
        let mut reports = self.reports.lock().unwrap_or_else(PoisonError::into_inner);
        reports.push(brief(finished.report));
        self.run.progress(reports.len() as u64, self.slices() as u64);
        Ok(())
    }

    fn is_stored(&self, slice: usize) -> bool {
        self.stored.contains(&slice)
    }

    fn stored(&self, slice: usize) -> Result<Option<Stored>> {
        if !self.is_stored(slice) {
            return Ok(None);
        }
        Ok(Some(Stored { labels: self.run.labels(slice)?, tracks: self.run.json(TRACKS, slice)? }))
    }
}
