//! Images that are uploaded once, for later jobs to start from.

use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::propagate::{self, PropagateOptions};
use super::shared::parent::with_images;
use super::shared::templates::{SliceOfJob, TemplateFields};
use crate::formats::{Spacing, StackOptions};
use crate::runtime::{Code, Draft, InputFile, Intake, Kind, Result};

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
    /// A finished job whose learned look is used. Templates then teach nothing, and none is needed.
    pub model_from: Option<String>,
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
    if form.templates.count() == 0 && form.model_from.is_none() {
        if !parent.description().kind.labels_one_slice() {
            let detail = "There is no template. Add `template` or `template_from`.";
            return Err(Code::MissingField.because(detail).in_field("template"));
        }
        form.templates.template_from = vec![SliceOfJob(parent.id().into())];
        form.templates.template_slice = vec![parent.first_image()];
    }
    let mut stored = intake.adopt_images(&parent)?.images.clone();
    stored.options.spacing = form.spacing.or(stored.options.spacing);
    let images = intake.images("images", stored.files, stored.options)?;
    let lent = form.options.check(form.model_from, intake, &images)?;
    let mut draft =
        propagate::draft(&images, &form.templates.read(intake, &images)?, form.options, lent)?;
    draft.descend_from(&parent);
    Ok(draft)
}
