//! Images that are uploaded once, for later jobs to start from.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::description::{SourceSlice, object};
use super::propagate::{self, PropagateOptions, TemplateFields};
use super::templates::Given;
use super::{
    Code, Draft, Grid, InputFile, Intake, Kind, OpenImages, Problem, Result, Results, SliceOfJob,
};
use crate::formats::{self, Source, Spacing, StackOptions, TemplateKind};
use crate::propagate::SliceReport;

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct StackForm {
    /// The slices: repeat it, or send a multi-page TIFF, a 3D .npy or a zip.
    pub images: Vec<InputFile>,
    #[serde(flatten)]
    pub reading: StackOptions,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct PropagateStoredForm {
    #[serde(flatten)]
    pub templates: TemplateFields,
    #[serde(flatten)]
    pub options: PropagateOptions,
    /// The pixel size, in place of the one that the images came with.
    pub spacing: Option<Spacing>,
}

pub fn prepare(form: StackForm, intake: &Intake) -> Result<Draft> {
    let images = intake.images("images", form.images, form.reading)?;
    let mut draft = Draft::new(Kind::Stack, images.grid(), &json!({}), &())?;
    draft.show("images", &images)?;
    (draft.cost, draft.memory) = (0, 0);
    Ok(draft)
}

/// A propagate job through the images of `parent`.
pub fn prepare_propagate(
    parent: &str,
    mut form: PropagateStoredForm,
    intake: &Intake,
) -> Result<Draft> {
    let parent = with_images(intake, parent)?;
    if form.templates.count() == 0 {
        if !matches!(parent.description().kind, Kind::Segment | Kind::Edit) {
            let detail = "There is no template. Add `template` or `template_from`.";
            return Err(Code::MissingField.because(detail).in_field("template"));
        }
        form.templates.template_from = vec![SliceOfJob(parent.id().into())];
        form.templates.template_slice = vec![parent.first_image()];
    }
    let mut stored = intake.adopt_images(&parent)?.images.clone();
    stored.options.spacing = form.spacing.or(stored.options.spacing);
    let images = intake.images("images", stored.files, stored.options)?;
    let mut draft =
        propagate::draft(&images, &form.templates.read(intake, &images)?, form.options)?;
    draft.descend_from(&parent);
    Ok(draft)
}

/// A propagate job whose template, of the first slice, was made without an upload.
pub fn draft_propagate(images: &OpenImages, template: &Source) -> Result<Draft> {
    let (labels, reading) = formats::read_template(template, TemplateKind::Auto, images.frame())?;
    let packed = formats::pack_labels(&labels).into();
    let given = Given { reading: object(&reading)?.into(), warnings: reading.warnings, packed };
    propagate::draft(images, &BTreeMap::from([(Some(0), given)]), PropagateOptions::default())
}

/// How well the boundaries and the image agree on a propagated slice, from 0 to 1.
pub fn quality(job: &Results, slice: usize) -> Result<f32> {
    Ok(job.json::<SliceReport>(propagate::REPORTS, slice)?.quality)
}

/// One slice of an earlier job, which a job of one slice is made from.
pub(super) struct ParentSlice {
    pub job: Results,
    pub slice: usize,
}

impl ParentSlice {
    pub fn find(intake: &Intake, id: &str, slice: Option<usize>) -> Result<Self> {
        let job = with_images(intake, id)?;
        let last = job.description().grid.slices - 1;
        match slice {
            None if last > 0 => Err(Code::MissingField
                .because(format!("Say which slice, from 0 to {last}, with `slice`."))
                .in_field("slice")),
            Some(slice) if slice > last => Err(Problem::invalid(
                "slice",
                format!("`slice` is {slice}, but the job's slices are 0 to {last}."),
            )),
            _ => Ok(Self { job, slice: slice.unwrap_or(0) }),
        }
    }

    pub fn grid(&self) -> Grid {
        Grid { slices: 1, ..self.job.description().grid }
    }

    /// Makes the slice's image the draft's only one.
    pub fn pass_on(&self, draft: &mut Draft) -> Result<()> {
        let source = SourceSlice {
            job: self.job.image_holder().into(),
            slice: self.job.first_image() + self.slice,
        };
        let images = self.job.images()?;
        let files = vec![images.slice_name(source.slice)];
        let reading = formats::StackReading { slices: 1, files, ..images.reading().clone() };
        draft.report("image", &reading, &[])?;
        draft.report("source", &source, &[])?;
        draft.descend_from(&self.job);
        draft.description.source = Some(source);
        Ok(())
    }
}

fn with_images(intake: &Intake, id: &str) -> Result<Results> {
    let job = intake.job(id)?;
    if job.description().kind == Kind::Evaluate {
        return Err(Code::InvalidValue.because("An evaluate job has no images to start from."));
    }
    Ok(job)
}
