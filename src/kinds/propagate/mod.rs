//! The job that carries templates through a stack.

mod reports;
pub(super) mod uncertainty;
mod walk;

pub(super) use reports::{EVENTS, REPORTS, TRACKS, outputs};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
pub(super) use walk::run;

pub use super::shared::templates::TemplateFields;
use super::shared::templates::{self, Given, TEMPLATES, Templates};
use crate::formats::{self, Source, StackOptions, TemplateKind};
use crate::propagate::{Boundary, Settings, SliceReport, Topology};
use crate::runtime::{Code, Draft, InputFile, Intake, Kind, OpenImages, Result, Results, object};

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct PropagateForm {
    /// The slices: repeat it, or send a multi-page TIFF, a 3D .npy or a zip.
    pub images: Vec<InputFile>,
    #[serde(flatten)]
    pub templates: TemplateFields,
    #[serde(flatten)]
    pub options: PropagateOptions,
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
    /// Also sample around each slice's result, for confidence maps and intervals of area.
    #[arg(long)]
    pub uncertainty: bool,
}

impl PropagateOptions {
    pub(super) fn settings(self) -> Settings {
        Settings { topology: self.topology, boundary: self.boundary, max_shift: self.max_shift }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct PropagatePlan {
    /// The release that accepted the job. Another might label the same slices differently.
    pub version: String,
    pub options: PropagateOptions,
    pub templates: Vec<(Option<usize>, Given)>,
}

pub fn prepare(form: PropagateForm, intake: &Intake) -> Result<Draft> {
    if form.templates.count() == 0 {
        let detail = "There is no template. Add one, as in `-F template=@labels.png`.";
        return Err(Code::MissingField.because(detail).in_field("template"));
    }
    let images = intake.images("images", form.images, form.reading)?;
    draft(&images, &form.templates.read(intake, &images)?, form.options)
}

pub(super) fn draft(
    images: &OpenImages,
    templates: &Templates,
    options: PropagateOptions,
) -> Result<Draft> {
    let plan = PropagatePlan {
        version: env!("CARGO_PKG_VERSION").into(),
        options,
        templates: templates.clone().into_iter().collect(),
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
    draft.memory += (templates.len() as u64 - 1) * grid.pixels() * size_of::<crate::Label>() as u64;
    if options.uncertainty {
        uncertainty::add_to(&mut draft);
    }
    Ok(draft)
}

/// A propagate job whose template, of the first slice, was made without an upload.
pub fn draft_from_source(images: &OpenImages, template: &Source) -> Result<Draft> {
    let (labels, reading) = formats::read_template(template, TemplateKind::Auto, images.frame())?;
    let packed = formats::pack_labels(&labels).into();
    let given = Given { reading: object(&reading)?.into(), warnings: reading.warnings, packed };
    draft(images, &Templates::from([(Some(0), given)]), PropagateOptions::default())
}

/// The slices whose labels a propagate job was given.
pub(super) fn template_slices(job: &Results) -> Result<Vec<usize>> {
    let plan: PropagatePlan = job.plan()?;
    Ok(plan.templates.into_iter().filter_map(|(slice, _)| slice).collect())
}

/// How well the boundaries and the image agree on a propagated slice, from 0 to 1.
pub fn quality(job: &Results, slice: usize) -> Result<f32> {
    Ok(job.json::<SliceReport>(REPORTS, slice)?.quality)
}
