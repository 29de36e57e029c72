//! Corrections by hand to one finished slice. The result is a job of one slice.
//!
//! Edits take milliseconds, and only making one shows whether it can be made. So they are applied
//! at the POST, which can then refuse them.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::propagate;
use super::segment::refusal;
use super::shared::parent::ParentSlice;
use crate::edit::{self, Edit};
use crate::formats::{self, TemplateKind};
use crate::labels::Runs;
use crate::propagate::IdSupply;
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

/// The job's `result`.
#[derive(Serialize, Deserialize)]
struct Made {
    /// For each edit, the labels that took part. A new one is last.
    ids: Vec<Vec<Label>>,
    /// The id that a further edit would give.
    next_id: u64,
}

#[derive(Serialize, Deserialize)]
struct EditPlan {
    #[serde(flatten)]
    made: Made,
    /// Missing in a job of release 0.1.
    #[serde(default)]
    free: Option<IdSupply>,
    /// The labels that it, or an edit before it, started from were uploaded.
    #[serde(default)]
    is_sent: bool,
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
    let (mut free, slices) = (free_ids(&parent.job, &labels)?, parent.job.images()?.slices());
    // Each slice of a stack has every so manyth id, so that edits of different slices never give the same one.
    let is_ours = |id: Label| id.0 as usize % slices == parent.job.first_image() + parent.slice;
    let next_id = |free: &IdSupply| free.clone().fresh(is_ours).map_or(1 << 32, u64::from);
    let mut made = Made { ids: Vec::new(), next_id: next_id(&free) };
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
        if edited.next_id != made.next_id {
            free.fresh(is_ours);
            made.next_id = next_id(&free);
        }
    }

    let settings = json!({"edits": form.edits.len()});
    let is_sent = reading.is_some() || holds_sent_labels(&parent.job)?;
    let plan = EditPlan { made, free: Some(free), is_sent };
    let mut draft = Draft::new(Kind::Edit, parent.grid(), &settings, &plan)?;
    draft.keep(LABELS, 0, formats::pack_labels(&labels));
    parent.pass_on(&mut draft)?;
    if let Some(reading) = reading {
        draft.report("template", &reading, &reading.warnings)?;
    }
    (draft.cost, draft.memory) = (0, 0);
    Ok(draft)
}

pub(super) fn run(run: &Run) -> Result<Outcome> {
    Outcome::of(&run.plan::<EditPlan>()?.made)
}

/// Whether a job's labels are an upload, perhaps with edits.
pub(super) fn holds_sent_labels(job: &Results) -> Result<bool> {
    Ok(job.description().kind == Kind::Edit && job.plan::<EditPlan>()?.is_sent)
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

/// The ids that neither `labels` nor any slice of the job has used.
fn free_ids(job: &Results, labels: &LabelMap) -> Result<IdSupply> {
    let mut free = match job.description().kind {
        Kind::Edit => {
            let EditPlan { made, free, .. } = job.plan()?;
            free.unwrap_or_else(|| IdSupply::from_ceiling(made.next_id))
        }
        Kind::Propagate => propagate::free_ids(job)?,
        Kind::Stack | Kind::Segment | Kind::Sample | Kind::Evaluate => IdSupply::default(),
    };
    free.avoid(Runs::from(labels).ids());
    Ok(free)
}
