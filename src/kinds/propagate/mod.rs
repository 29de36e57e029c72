//! The job that carries templates through a stack.

mod reports;
pub(super) mod uncertainty;
mod walk;
mod warnings;

pub(super) use reports::{EVENTS, REPORTS, TRACKS, outputs};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
pub(super) use walk::run;

use super::shared::look::{Look, add_networks};
pub use super::shared::templates::TemplateFields;
use super::shared::templates::{self, Given, TEMPLATES, Templates};
use crate::Label;
use crate::formats::{self, Source, StackOptions, TemplateKind};
use crate::propagate::{
    Background, Boundary, IdSupply, MotionKind, OPINION_PIXELS, Settings, SliceReport, Topology,
    Tracks,
};
use crate::runtime::{
    Code, Draft, InputFile, Intake, Kind, OpenImages, ProblemDetails, Result, Results, object,
};

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct PropagateForm {
    /// The slices: repeat it, or send a multi-page TIFF, a 3D .npy or a zip.
    pub images: Vec<InputFile>,
    #[serde(flatten)]
    pub templates: TemplateFields,
    #[serde(flatten)]
    pub options: PropagateOptions,
    /// A finished job whose learned look is used. Templates then teach nothing, and none is needed.
    pub model_from: Option<String>,
    #[serde(flatten)]
    pub reading: StackOptions,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(default)]
pub struct PropagateOptions {
    /// Whether segments may change from slice to slice.
    #[arg(long, value_enum, default_value_t)]
    pub topology: Topology,
    /// What a boundary looks like.
    #[arg(long, value_enum, default_value_t)]
    pub boundary: Boundary,
    /// How far a boundary may move from its predicted place, in pixels. By default it is chosen
    /// from the data.
    #[schema(minimum = 1, maximum = 100)]
    #[arg(long, value_name = "PIXELS")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Settings::MAX_SHIFT_LIMIT)))]
    pub max_shift: Option<u32>,
    /// The id of what lies between the segments: `auto`, `none` or an id. With `auto`, a thick 0 is the background.
    #[arg(long, value_name = "ID", default_value_t)]
    pub background: Background,
    /// An id that marks pixels nobody drew. They teach nothing, and are segmented like the rest.
    #[arg(long, value_name = "ID")]
    pub unlabeled: Option<u32>,
    /// How the images differ: `smooth` for slices and frames, or `stereo` for rectified views. With `auto`, only two
    /// images can be a stereo pair.
    #[arg(long, value_enum, default_value_t)]
    pub motion: MotionKind,
    /// Also sample around each slice's result, for confidence maps and intervals of area.
    #[arg(long)]
    pub uncertainty: bool,
}

impl PropagateOptions {
    /// Refuses fields that contradict each other, and gives the look that `model_from` names, with that id.
    pub(super) fn check(
        self,
        model_from: Option<String>,
        intake: &Intake,
        images: &OpenImages,
    ) -> Result<Option<(String, Look)>> {
        if self.unlabeled.is_some_and(|id| self.background == Background::Id(Label(id))) {
            return Err(ProblemDetails::invalid(
                "unlabeled",
                "`unlabeled` and `background` are the same id. Give each its own.",
            ));
        }
        if model_from.is_some() && self.boundary != Boundary::Auto {
            return Err(ProblemDetails::invalid(
                "boundary",
                "`model_from` already says what a boundary looks like. Leave `boundary` out.",
            ));
        }

        let borrow = |id: String| Look::borrow(intake, &id, images).map(|look| (id, look));
        model_from.map(borrow).transpose().map_err(|problem| problem.in_field("model_from"))
    }

    pub(super) fn settings(self) -> Settings {
        let Self { topology, boundary, max_shift, background, motion, .. } = self;
        Settings {
            topology,
            boundary,
            max_shift,
            background,
            motion,
            unlabeled: self.unlabeled.map(Label),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct PropagatePlan {
    /// The release that accepted the job. Another might label the same slices differently.
    pub version: String,
    pub options: PropagateOptions,
    pub templates: Vec<(Option<usize>, Given)>,
    /// The job that lent its look.
    #[serde(default)]
    pub model_from: Option<String>,
}

pub fn prepare(form: PropagateForm, intake: &Intake) -> Result<Draft> {
    if form.templates.count() == 0 && form.model_from.is_none() {
        let detail = "There is no template. Add one, as in `-F template=@labels.png`.";
        return Err(Code::MissingField.because(detail).in_field("template"));
    }
    let images = intake.images("images", form.images, form.reading)?;
    let lent = form.options.check(form.model_from, intake, &images)?;
    draft(&images, &form.templates.read(intake, &images)?, form.options, lent)
}

pub(super) fn draft(
    images: &OpenImages,
    templates: &Templates,
    options: PropagateOptions,
    lent: Option<(String, Look)>,
) -> Result<Draft> {
    let plan = PropagatePlan {
        version: env!("CARGO_PKG_VERSION").into(),
        options,
        templates: templates.clone().into_iter().collect(),
        model_from: lent.as_ref().map(|(id, _)| id.clone()),
    };
    let grid = images.grid();
    let mut draft = Draft::new(Kind::Propagate, grid, &options, &plan)?;
    let slices: Vec<_> = templates.keys().flatten().collect();
    draft.description.settings.insert("template_slice".into(), json!(slices));
    draft.show("images", images)?;
    let readings: Vec<_> = templates.values().map(|given| &given.reading).collect();
    let warnings: Vec<_> = templates.values().flat_map(|given| given.warnings.clone()).collect();
    draft.report("templates", &readings, &warnings)?;
    for (&slice, given) in templates {
        draft.keep(TEMPLATES, templates::part(slice), given.packed.clone());
    }
    let mut zoom = 1.0;
    if let Some((id, look)) = &lent {
        look.lend_to(&mut draft)?;
        draft.description.settings.insert("model_from".into(), json!(id));
        zoom = look.detector.zoom();
    }
    for given in templates.values().filter(|_| lent.is_none()) {
        zoom = zoom
            .max(crate::propagate::zoom(&formats::unpack_runs(&given.packed)?, options.settings()));
    }
    if options.topology == Topology::Adaptive || options.unlabeled.is_some() || lent.is_some() {
        add_networks(&mut draft, zoom);
        if templates.len() > 1 {
            // Three bytes for each pixel of which one walk leaves its belief to the other.
            draft.memory +=
                3 * ((draft.cost as f32 * zoom * zoom) as u64).min(2 * OPINION_PIXELS as u64);
        }
    }
    draft.memory +=
        templates.len().saturating_sub(1) as u64 * grid.pixels() * size_of::<Label>() as u64;
    if options.uncertainty {
        uncertainty::add_to(&mut draft);
    }
    Ok(draft)
}

/// A propagate job whose template, of the first slice, was made without an upload.
pub fn draft_from_source(images: &OpenImages, template: &Source) -> Result<Draft> {
    let (labels, reading) = formats::read_template(template, TemplateKind::Auto, images.frame())?;
    let packed = formats::pack_labels(&labels).into();
    let given = Given {
        reading: object(&reading)?.into(),
        warnings: reading.warnings,
        is_generated: false,
        packed,
    };
    draft(images, &Templates::from([(Some(0), given)]), PropagateOptions::default(), None)
}

/// The slices whose labels a propagate job was given.
pub(super) fn template_slices(job: &Results) -> Result<Vec<usize>> {
    let plan: PropagatePlan = job.plan()?;
    Ok(plan.templates.into_iter().filter_map(|(slice, _)| slice).collect())
}

/// What is free of a propagate job's ids, as far as it has got.
pub(super) fn free_ids(job: &Results) -> Result<IdSupply> {
    // Walks end at the ends of a stack, or of what is finished of it.
    let (slices, mut supply) = (job.parts(REPORTS)?, IdSupply::default());
    // A slice that release 0.1 labeled has no tracks.
    let tracked = job.parts(TRACKS)?;
    for &end in slices.first().into_iter().chain(slices.last()) {
        let ids = match tracked.contains(&end) {
            true => job.json::<Tracks>(TRACKS, end)?.ids,
            false => IdSupply::from_ceiling(job.json::<SliceReport>(REPORTS, end)?.next_id),
        };
        supply.join(&ids);
    }
    let plan: PropagatePlan = job.plan()?;
    supply.avoid(templates::ids(&templates::load(job, plan.templates)?)?);
    Ok(supply)
}

/// How well the boundaries and the image agree on a propagated slice, from 0 to 1.
pub fn quality(job: &Results, slice: usize) -> Result<f32> {
    Ok(job.json::<SliceReport>(REPORTS, slice)?.quality)
}
