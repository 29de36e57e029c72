//! The jobs that answer Label Studio. One that was made for the same inputs is used again.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::config::Config;
use super::studio::{Studio, Task};
use crate::formats::{Crop, Order, Source, StackOptions};
use crate::kinds::propagate;
use crate::kinds::segment::{self, SegmentForm};
use crate::runtime::{Caller, Code, Draft, InputFile, Intake, Job, Result, Results, Submission};
use crate::store::{Filter, Status};

/// The metadata entry that holds a digest of a job's inputs.
const INPUTS: &str = "label_studio_inputs";
/// Label Studio gives up after 100 seconds. The job goes on, and its next request finds it.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Work {
    pub caller: Caller,
    pub studio: Studio,
    pub config: Arc<Config>,
}

/// Label Studio's percentages are of the whole image, banner and all.
fn as_shown() -> StackOptions {
    StackOptions { order: Some(Order::Upload), crop: Some(Crop::None), ..StackOptions::default() }
}

pub fn digest(value: &Value) -> String {
    Sha256::digest(value.to_string()).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

impl Work {
    /// A whole segmentation of the task's image.
    pub async fn propose(&self, task: &Task) -> Result<Results> {
        let inputs = digest(&serde_json::json!([task.id, self.config.image_of(task)?]));
        let prepare = |mut files: Vec<InputFile>, intake: &Intake| {
            let (image, clicks) = (files.remove(0), Default::default());
            segment::prepare(SegmentForm { image, clicks, reading: as_shown() }, intake)
        };
        self.job(inputs, 1, std::slice::from_ref(task), prepare).await
    }

    /// Propagates through at least `needed` of the tasks. `template` draws the first one's labels
    /// on an image of `(height, width)`.
    pub async fn propagate(
        &self,
        inputs: String,
        (tasks, needed): (&[Task], usize),
        template: impl FnOnce((usize, usize)) -> Value + Send + 'static,
    ) -> Result<Results> {
        // Someone who works through the tasks asks for one more each time.
        let reach = (needed + 8).next_power_of_two().min(tasks.len());
        let prepare = |files, intake: &Intake| {
            let images = intake.images("tasks", files, as_shown())?;
            let polygons = Source::bytes("annotation", template(images.dim()).to_string());
            propagate::draft_from_source(&images, &polygons)
        };
        self.job(inputs, needed, &tasks[..reach], prepare).await
    }

    /// Runs `read` where it may block, with the memory for one of the job's slices.
    pub async fn read<T: Send + 'static>(
        &self,
        job: Results,
        read: impl FnOnce(&Results, &Config) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _memory = self.caller.service.reserve(job.description().grid).await;
        let config = self.config.clone();
        tokio::task::spawn_blocking(move || read(&job, &config)).await?
    }

    async fn job(
        &self,
        inputs: String,
        slices: usize,
        tasks: &[Task],
        prepare: impl FnOnce(Vec<InputFile>, &Intake) -> Result<Draft> + Send + 'static,
    ) -> Result<Results> {
        let Caller { service, owner } = &self.caller;
        let metadata = Some((INPUTS.to_owned(), inputs.clone()));
        let filter = Filter { metadata, limit: 1, status: None, kind: None, before: None };
        let serves = |job: &Job| {
            job.slices >= slices && !matches!(job.status, Status::Failed | Status::Canceled)
        };
        let id = match service.list(owner, filter).await?.pop().filter(serves) {
            Some(earlier) => earlier.id,
            None => {
                let mut submission = Submission::new(owner.clone(), service.upload(0)?);
                let mut files = Vec::new();
                for task in tasks {
                    let address = self.config.image_of(task)?;
                    files.push(self.studio.download(address, &mut submission.upload).await?);
                }
                let project = ("label_studio_project".into(), self.studio.project.to_string());
                submission.tracking.metadata = [(INPUTS.into(), inputs), project].into();
                service.submit(submission, |intake| prepare(files, intake)).await?
            }
        };
        let job = service.wait(owner, &id, PATIENCE).await?;
        job.error.map_or(Ok(()), Err)?;
        if job.status != Status::Succeeded {
            return Err(Code::NotReady.because(format!("Job {id} has not finished. Ask again.")));
        }
        service.results(owner, &id).await
    }
}
