//! The job that scores labels against the truth.

mod prepare;
mod report;
mod scoring;

pub use prepare::prepare;
pub use report::{Evaluation, MistakeCounts, MistakeRates, SliceScores, StackScores};
pub(super) use scoring::{outputs, run};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::formats::{self, Crop, Order, TemplateKind};
use crate::labels::Background;
use crate::runtime::{Images, InputFile, ProblemDetails};

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct EvaluateForm {
    /// The true labels: repeat it, or send a multi-page TIFF, a 3D .npy or a zip.
    pub truth: Vec<InputFile>,
    /// The labels to score, in the same forms. Send these or `job`.
    #[serde(default)]
    pub labels: Vec<InputFile>,
    /// A job that succeeded, whose labels are scored.
    pub job: Option<String>,
    #[serde(flatten)]
    pub options: EvaluateOptions,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(default)]
pub struct EvaluateOptions {
    /// How far apart two boundaries may be and still agree, in pixels.
    #[schema(minimum = 0, maximum = 100)]
    #[arg(long, value_name = "PIXELS", default_value_t = PAPER_TOLERANCE)]
    pub tolerance: f64,
    /// The label that is no segment, in both the truth and the labels: `auto`, `none` or an id.
    #[arg(long, value_name = "ID", default_value_t)]
    pub background: Background,
    /// The slice that each true slice belongs to, where only some have a truth.
    #[arg(long, value_name = "N")]
    pub truth_slice: Vec<usize>,
    /// How to read the truth.
    #[arg(long, value_enum, default_value_t)]
    pub truth_kind: TemplateKind,
    /// How to read the labels.
    #[arg(long, value_enum, default_value_t)]
    pub labels_kind: TemplateKind,
    /// The order of the files, of both the truth and the labels.
    #[arg(long, value_enum, default_value_t)]
    pub order: Order,
    /// The part of the truth that the labels cover, as `x,y,width,height`.
    #[arg(long)]
    pub crop: Option<Crop>,
}

const PAPER_TOLERANCE: f64 = 3.0;
const MAX_TOLERANCE: f64 = 100.0;

impl Default for EvaluateOptions {
    fn default() -> Self {
        Self {
            tolerance: PAPER_TOLERANCE,
            background: Background::Auto,
            truth_slice: Vec::new(),
            truth_kind: TemplateKind::Auto,
            labels_kind: TemplateKind::Auto,
            order: Order::Auto,
            crop: None,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct EvaluatePlan {
    /// With a `truth_slice` for every true slice.
    options: EvaluateOptions,
    /// `None` for another job's, which this one shares.
    labels: Option<Images>,
    /// `None` for text matrices and polygons, which were read at once and are stored as [`TRUTH`].
    truth: Option<Images>,
    /// Slices that the scored job was given the answer to.
    templates: Vec<usize>,
}

const TRUTH: &str = "truth";

/// The readers' advice is about templates, so it names their field.
fn advise(field: &str, error: formats::Error) -> ProblemDetails {
    let (theirs, ours) = ("template_kind", format!("{field}_kind"));
    let message = error.message.replace(theirs, &ours);
    let own = if error.field == Some(theirs) { &ours } else { field };
    let settling = error.field.filter(|&named| named != theirs);
    ProblemDetails::from(formats::Error { message, field: settling, ..error }).in_field(own)
}
