//! Corrections by hand to one finished slice. The result is a job of one slice.
//!
//! Edits take milliseconds, and only making one shows whether it can be made. So they are applied
//! at the POST, which can then refuse them.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::propagate::REPORTS;
use super::segment::refusal;
use super::shared::parent::ParentSlice;
use crate::edit::{self, Edit};
use crate::formats::{self, TemplateKind};
use crate::propagate::SliceReport;
use crate::runtime::{
    Code, Draft, InputFile, Intake, Kind, LABELS, Outcome, ProblemDetails, Result, Results, Run,
};
use crate::{Label, LabelMap};

const MOST_EDITS: usize = 1000;
const MOST_STROKE_POINTS: usize = 10_000;

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct EditForm {
    /// The slice to correct. A job of one slice needs none.
    pub slice: Option<usize>,
    /// The corrections, as JSON. They are made in order, and either all or none.
    #[serde(default)]
    pub edits: Vec<Edit>,
    /// Labels to start from, in place of the slice's own. With no `edits`, they are only read.
    pub template: Option<InputFile>,
    /// How to read the template.
    #[serde(default)]
    pub template_kind: TemplateKind,
}

/// The job's plan, and its `result`.
#[derive(Serialize, Deserialize)]
struct Made {
    /// For each edit, the labels that took part. A new one is last.
    ids: Vec<Vec<Label>>,
    next_id: u64,
}

pub fn prepare(parent: &str, form: EditForm, intake: &Intake) -> Result<Draft> {
    check_size(&form.edits, form.template.is_none().into())?;
    let parent = ParentSlice::find(intake, parent, form.slice)?;
    intake.reserve(parent.grid());
    let (mut labels, reading) = match &form.template {
        Some(file) => {
            let (source, images) = (intake.source(file)?, parent.job.images()?);
            let (labels, reading) =
                formats::read_template(&source, form.template_kind, images.frame())
                    .map_err(|error| ProblemDetails::from(error).in_field("template"))?;
            (labels, Some(reading))
        }
        None if parent.job.description().kind.has_labels() => {
            (parent.job.labels(parent.slice)?, None)
        }
        None => {
            let detail =
                "This job has no labels to edit. Segment a slice first, or send `template`.";
            return Err(Code::MissingField.because(detail).in_field("template"));
        }
    };
    let image = parent.job.image(parent.slice)?;
    let mut made = Made { ids: Vec::new(), next_id: next_id(&parent.job, &labels)? };
    for (index, edit) in form.edits.iter().enumerate() {
        let edited = edit::apply(&mut labels, &image, edit, made.next_id).map_err(|error| {
            match form.edits.len() {
                1 => refusal("edits", &error),
                _ => ProblemDetails::invalid(
                    "edits",
                    format!("Edit {index}, counted from 0: {error}."),
                ),
            }
        })?;
        made.ids.push(edited.ids);
        made.next_id = edited.next_id;
    }

    let settings = json!({"edits": form.edits.len()});
    let mut draft = Draft::new(Kind::Edit, parent.grid(), &settings, &made)?;
    draft.keep(LABELS, 0, formats::pack_labels(&labels));
    parent.pass_on(&mut draft)?;
    if let Some(reading) = reading {
        draft.report("template", &reading, &reading.warnings)?;
    }
    (draft.cost, draft.memory) = (0, 0);
    Ok(draft)
}

pub(super) fn run(run: &Run) -> Result<Outcome> {
    Outcome::of(&run.plan::<Made>()?)
}

fn check_size(edits: &[Edit], fewest: usize) -> Result<()> {
    let points = edits.iter().map(|edit| match edit {
        Edit::Split { stroke } => stroke.len(),
        _ => 0,
    });
    if !(fewest..=MOST_EDITS).contains(&edits.len()) || points.max() > Some(MOST_STROKE_POINTS) {
        let detail = format!(
            "`edits` holds {fewest} to {MOST_EDITS} edits, and a stroke up to {MOST_STROKE_POINTS} points."
        );
        return Err(ProblemDetails::invalid("edits", detail));
    }
    Ok(())
}

/// An id that no slice of the job has used. Ids rise toward both ends of a stack.
fn next_id(job: &Results, labels: &LabelMap) -> Result<u64> {
    let mut next = u64::from(labels.fold(0, |largest, id| id.0.max(largest))) + 1;
    match job.description().kind {
        Kind::Edit => next = next.max(job.plan::<Made>()?.next_id),
        Kind::Propagate => {
            let slices = job.parts(REPORTS)?;
            for &end in slices.first().into_iter().chain(slices.last()) {
                next = next.max(job.json::<SliceReport>(REPORTS, end)?.next_id);
            }
        }
        Kind::Stack | Kind::Segment | Kind::Sample | Kind::Evaluate => {}
    }
    Ok(next)
}
