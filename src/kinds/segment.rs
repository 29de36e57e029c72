//! The job that labels one image from clicks, or from none.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::shared::look::{Look, add_networks};
use super::shared::parent::ParentSlice;
use crate::edit::{self, Click, Settings, Start};
use crate::evidence::zoom_for;
use crate::formats::{self, StackOptions};
use crate::measure::Measurements;
use crate::propagate::Boundary;
use crate::runtime::{
    Description, Draft, InputFile, Intake, Kind, Outcome, Output, ProblemDetails, Result, Results,
    Run, StackGeometry,
};
use crate::store::Artifact;
use crate::{Image, LabelMap};

const START: &str = "start";
/// Learning what a boundary looks like makes one image about as much work as this many slices.
const SLICES_OF_WORK: u64 = 8;

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct SegmentForm {
    /// One image.
    pub image: InputFile,
    #[serde(flatten)]
    pub clicks: Clicks,
    #[serde(flatten)]
    pub reading: StackOptions,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct SegmentStoredForm {
    /// The slice to segment. A job of one slice needs none.
    pub slice: Option<usize>,
    #[serde(flatten)]
    pub clicks: Clicks,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Clicks {
    /// One or two points in each object, as JSON. Without any, a whole segmentation is proposed.
    #[serde(default)]
    pub points: Vec<Click>,
    #[serde(flatten)]
    pub options: SegmentOptions,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(default)]
pub struct SegmentOptions {
    /// The tessellation to start from. The result keeps its topology.
    #[arg(long, value_enum, default_value_t)]
    pub start: Start,
    /// What a boundary looks like.
    #[arg(long, value_enum, default_value_t)]
    pub boundary: Boundary,
}

/// Which labels touch, at the start and so in the result.
#[derive(Serialize, ToSchema)]
struct StartGraph {
    labels: Vec<u32>,
    /// Pairs of labels that share a pixel side, the lower first.
    edges: Vec<[u32; 2]>,
}

pub fn prepare(form: SegmentForm, intake: &Intake) -> Result<Draft> {
    let image = intake.image("image", form.image, form.reading)?;
    let mut draft = draft(image.grid(), &form.clicks)?;
    draft.show("image", &image)?;
    Ok(draft)
}

/// For a slice of the images of `parent`.
pub fn prepare_stored(parent: &str, form: SegmentStoredForm, intake: &Intake) -> Result<Draft> {
    let parent = ParentSlice::find(intake, parent, form.slice)?;
    let mut draft = draft(parent.grid(), &form.clicks)?;
    parent.pass_on(&mut draft)?;
    Ok(draft)
}

fn draft(grid: StackGeometry, clicks: &Clicks) -> Result<Draft> {
    edit::check_points(&clicks.points, (grid.height, grid.width))
        .map_err(|error| refusal("points", &error))?;
    let mut draft = Draft::new(Kind::Segment, grid, &clicks.options, clicks)?;
    draft.description.settings.insert("points".into(), clicks.points.len().into());
    draft.cost *= SLICES_OF_WORK;
    // Its scale is found as it runs, so there must be room for the largest.
    add_networks(&mut draft, zoom_for(1.0, (grid.height, grid.width)));
    Ok(draft)
}

/// The engine's reason, as a sentence.
pub(super) fn refusal(field: &str, error: &edit::Error) -> ProblemDetails {
    let reason = error.to_string();
    ProblemDetails::invalid(field, format!("{}{}.", reason[..1].to_uppercase(), &reason[1..]))
}

pub(super) fn run(run: &Run) -> Result<Outcome> {
    let Clicks { points, options: SegmentOptions { start, boundary } } = run.plan()?;
    let (images, slice) = (run.images()?, run.first_image());
    let image = match boundary {
        Boundary::Probability => images.probability(slice).map(Image::grey),
        _ => images.image(slice),
    };
    let image = image.map_err(|error| ProblemDetails::from(error).in_field("image"))?;
    let segmented = edit::segment(image, &points, Settings { start, boundary }, &run.cancel)?;
    let start = Artifact::new(START, 0, formats::pack_labels(&segmented.start));
    run.save_slice(0, &segmented.finished.labels, vec![start]);
    let report = &segmented.finished.report;
    let mut outcome = Outcome::of(&json!({"segments": report.segments}))?;
    outcome
        .settings
        .insert("background".into(), json!(segmented.look.has_background().then_some(0)));
    outcome.settings.insert("scale".into(), json!(segmented.look.zoom()));
    Look::save(run, segmented.look)?;
    outcome.settings.insert("boundary".into(), json!(segmented.boundary));
    Ok(outcome)
}

pub(super) fn outputs() -> Vec<Output> {
    let outputs = [
        Output::new(
            "start/labels.png",
            "image/png",
            "The starting tessellation as a 16-bit PNG",
            |results, _| Ok(formats::labels_png(&start(results)?)?),
        ),
        Output::new(
            "start/labels.npy",
            "application/octet-stream",
            "The starting tessellation as a NumPy array",
            |results, _| Ok(formats::labels_npy(&start(results)?)?),
        ),
        Output::new(
            "start/overlay.png",
            "image/png",
            "The starting tessellation, drawn on the image",
            |results, _| Ok(formats::overlay_png(&results.image(0)?, &start(results)?)?),
        ),
        Output::new(
            "start/graph.json",
            "application/json",
            "The starting tessellation's adjacency graph",
            |results, _| Ok(serde_json::to_vec(&graph(&start(results)?))?),
        )
        .schema::<StartGraph>(),
    ];
    outputs.map(|output| output.when(|job: &Description| job.kind == Kind::Segment)).into()
}

fn start(results: &Results) -> Result<LabelMap> {
    formats::unpack_labels(&results.bytes(START, 0)?).map_err(ProblemDetails::internal)
}

fn graph(labels: &LabelMap) -> StartGraph {
    let Measurements { segments, contacts } = Measurements::of(labels);
    StartGraph {
        labels: segments.iter().map(|segment| segment.label.0).collect(),
        edges: contacts.iter().map(|contact| [contact.labels.0.0, contact.labels.1.0]).collect(),
    }
}
