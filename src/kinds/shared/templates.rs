//! The templates of a request: uploaded, or taken from a slice of another job.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::formats::{self, TemplateKind};
use crate::kinds::edit;
use crate::propagate::Template;
use crate::runtime::{
    Code, InputFile, Intake, OpenImages, ProblemDetails, Result, Results, object,
};
use crate::{Label, LabelMap};

/// Stored as part 0 for the unseen slice, and part n + 1 for slice n.
pub const TEMPLATES: &str = "templates";

/// `JOB/N` for slice N of a job, or `JOB` for the only slice that it has.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SliceOfJob(pub String);

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct TemplateFields {
    /// Labels to start from. Repeat it, each time with a `template_slice`, to give several.
    pub template: Vec<InputFile>,
    /// A finished slice to use as a template, in place of an upload. These count after the uploads.
    pub template_from: Vec<SliceOfJob>,
    /// The slice that each template labels. Without it, the template is of an unseen slice before
    /// the first.
    pub template_slice: Vec<usize>,
    /// How to read the uploaded templates.
    pub template_kind: TemplateKind,
}

/// A template that has been read, in its stored form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Given {
    /// How it was read, for the user.
    pub reading: Value,
    pub warnings: Vec<String>,
    /// ringcut made its ids up. They give way to those of a template that was sent.
    #[serde(default)]
    pub is_generated: bool,
    #[serde(skip)]
    pub packed: Bytes,
}

/// By slice. `None` sorts first, as the unseen slice does.
pub type Templates = BTreeMap<Option<usize>, Given>;

impl TemplateFields {
    pub fn count(&self) -> usize {
        self.template.len() + self.template_from.len()
    }

    pub fn read(&self, intake: &Intake, images: &OpenImages) -> Result<Templates> {
        let slices = self.slices(images.slices())?;
        let (for_uploads, for_references) = slices.split_at(self.template.len());
        let mut templates = Templates::new();
        let mut add = |slice, labels: LabelMap, mut reading: Value, warnings, is_generated| {
            reading["slice"] = json!(slice);
            let packed = formats::pack_labels(&labels).into();
            templates.insert(slice, Given { reading, warnings, is_generated, packed });
        };
        for (file, &slice) in self.template.iter().zip(for_uploads) {
            let (labels, reading) =
                formats::read_template(&intake.source(file)?, self.template_kind, images.frame())
                    .map_err(|error| ProblemDetails::from(error).in_field("template"))?;
            add(slice, labels, object(&reading)?.into(), reading.warnings, false);
        }
        for (from, &slice) in self.template_from.iter().zip(for_references) {
            let labels = from.labels(intake, slice, images.dim());
            let (labels, is_generated) =
                labels.map_err(|problem| problem.in_field("template_from"))?;
            add(slice, labels, json!({"from": from.0}), Vec::new(), is_generated);
        }
        Ok(templates)
    }

    fn slices(&self, images: usize) -> Result<Vec<Option<usize>>> {
        let refuse = |detail| Err(ProblemDetails::invalid("template_slice", detail));
        let (templates, given) = (self.count(), &self.template_slice);
        if templates == 1 && given.is_empty() {
            return Ok(vec![None]);
        }
        if templates != given.len() {
            return refuse(format!(
                "There are {templates} templates and {} values of `template_slice`. Give one for each.",
                given.len()
            ));
        }
        for (index, slice) in given.iter().enumerate() {
            if *slice >= images {
                let last = images - 1;
                return refuse(format!(
                    "`template_slice` is {slice}, but the slices are 0 to {last}."
                ));
            }
            if given[..index].contains(slice) {
                return refuse(format!("Two templates are for slice {slice}. Send only one."));
            }
        }
        Ok(given.iter().copied().map(Some).collect())
    }
}

impl SliceOfJob {
    /// From a stack, `JOB` alone means the slice with the number that the template will have.
    /// Also says whether ringcut made the ids up.
    fn labels(
        &self,
        intake: &Intake,
        slice: Option<usize>,
        dim: (usize, usize),
    ) -> Result<(LabelMap, bool)> {
        let (id, number) = self.0.split_once('/').map_or((&*self.0, None), |(id, n)| (id, Some(n)));
        let job = intake.job(id)?;
        let grid = job.description().grid;
        if !job.description().kind.has_labels() {
            return Err(Code::InvalidValue.because(format!("Job {id} has no label maps.")));
        }
        if (grid.height, grid.width) != dim {
            return Err(Code::SizeMismatch.because(format!(
                "The labels of job {id} are {} x {}, but the images are {} x {}.",
                grid.width, grid.height, dim.1, dim.0
            )));
        }
        let number = match number {
            Some(number) => number.parse().ok(),
            None if grid.slices == 1 => Some(0),
            None => slice,
        };
        let unclear = || Code::InvalidValue.because(format!("Name the slice, as in {id}/0."));
        Ok((job.labels(number.ok_or_else(unclear)?)?, !edit::holds_sent_labels(&job)?))
    }
}

pub fn part(slice: Option<usize>) -> usize {
    slice.map_or(0, |slice| slice + 1)
}

/// The templates of a stored job, given what its plan says of them.
pub fn load(job: &Results, planned: Vec<(Option<usize>, Given)>) -> Result<Templates> {
    let load =
        |(slice, given)| Ok((slice, Given { packed: job.bytes(TEMPLATES, part(slice))?, ..given }));
    planned.into_iter().map(load).collect()
}

/// The slices of those whose ids ringcut made up.
pub fn generated(templates: &Templates) -> Vec<Option<usize>> {
    templates.iter().filter(|(_, given)| given.is_generated).map(|(&slice, _)| slice).collect()
}

/// Every id that any of them has.
pub fn ids(templates: &Templates) -> Result<BTreeSet<Label>> {
    let mut ids = BTreeSet::new();
    for given in templates.values() {
        ids.extend(formats::unpack_runs(&given.packed)?.ids());
    }
    Ok(ids)
}

pub fn unpack(templates: &Templates) -> Result<Vec<Template>> {
    let unpack = |(&slice, given): (_, &Given)| {
        Ok(Template {
            slice,
            labels: formats::unpack_labels(&given.packed).map_err(ProblemDetails::internal)?,
        })
    };
    templates.iter().map(unpack).collect()
}
