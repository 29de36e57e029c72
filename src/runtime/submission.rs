//! Accepts a job of any kind.

use std::collections::BTreeMap;

use serde::Deserialize;
use tracing::Instrument;
use utoipa::ToSchema;

use super::files::{PACKS, Packs};
use super::{Code, Draft, Intake, Owner, ProblemDetails, Result, Service, Upload};
use crate::store::{Idempotency, NewJob, Submitted};

const METADATA_ENTRIES: usize = 32;
const METADATA_NAME_BYTES: usize = 64;
const METADATA_VALUE_BYTES: usize = 1024;

/// The fields that every kind of job takes.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
pub struct Tracking {
    /// Your own notes, as a JSON object of strings. The job list can be filtered by them.
    #[serde(default)]
    pub metadata: BTreeMap<String, String>,
    /// A URL to POST the job to when it ends. The operator must have listed its host.
    pub webhook: Option<String>,
}

impl Tracking {
    fn check(&self, service: &Service) -> Result<()> {
        let fits = |(name, value): (&String, &String)| {
            (1..=METADATA_NAME_BYTES).contains(&name.len())
                && value.len() <= METADATA_VALUE_BYTES
                && !name.contains([':', '\0'])
                && !value.contains('\0')
        };
        if self.metadata.len() > METADATA_ENTRIES || !self.metadata.iter().all(fits) {
            let detail = format!(
                "`metadata` holds up to {METADATA_ENTRIES} entries. A name has 1 to \
                {METADATA_NAME_BYTES} bytes and no colon, a value up to {METADATA_VALUE_BYTES} \
                bytes, and neither a NUL."
            );
            return Err(ProblemDetails::invalid("metadata", detail));
        }
        self.webhook.as_deref().map_or(Ok(()), |url| service.webhooks().check(url).map(drop))
    }
}

/// A request, apart from what its kind makes of it.
pub struct Submission {
    pub owner: Owner,
    pub upload: Upload,
    pub tracking: Tracking,
    pub idempotency: Option<Idempotency>,
}

impl Submission {
    pub fn new(owner: Owner, upload: Upload) -> Self {
        Self { owner, upload, tracking: Tracking::default(), idempotency: None }
    }
}

impl Service {
    /// Runs `prepare` on a blocking thread and queues its draft. Returns the job's id once the job
    /// is safe from a crash.
    pub async fn submit(
        &self,
        submission: Submission,
        prepare: impl FnOnce(&Intake) -> Result<Draft> + Send + 'static,
    ) -> Result<String> {
        // A task of its own, so that a client that hangs up cannot leave a job half accepted.
        let accepting = self.clone().accept(submission, Box::new(prepare));
        match tokio::spawn(accepting.in_current_span()).await?? {
            Submitted::Job(id) => {
                tracing::info!(job_id = %id, "accepted");
                Ok(id)
            }
            Submitted::KeyReused => Err(Code::KeyReused.because(
                "This Idempotency-Key was used with other fields or files. Give each job its own.",
            )),
            Submitted::QueueFull => Err(self.limits().queue_full()),
            Submitted::ParentGone => {
                Err(Code::NotFound.because("The job that this one builds on was just deleted."))
            }
        }
    }

    async fn accept(self, submission: Submission, prepare: Prepare) -> Result<Submitted> {
        let Submission { owner, mut upload, tracking, idempotency } = submission;
        if let Some(retry) = &idempotency
            && let Some(earlier) = self.store().replay(&owner.0, retry).await?
        {
            return Ok(earlier);
        }
        tracking.check(&self)?;
        let mut packs = Packs::default();
        packs.insert(upload.pack, upload.spool.content().await?);
        let intake = Intake::new(self.clone(), owner.clone(), packs);
        let turn = self.intakes().acquire().await;
        let mut draft = tokio::task::spawn_blocking(move || prepare(&intake)).await??;
        drop(turn);
        self.limits().check_job_memory(draft.memory)?;

        draft.description.metadata = tracking.metadata.clone();
        let job = NewJob {
            owner: owner.0,
            kind: draft.description.kind.as_str(),
            description: serde_json::to_string(&draft.description)?,
            total: draft.steps,
            cost: draft.cost,
            memory: draft.memory,
            idempotency,
            metadata: tracking.metadata,
            webhook: tracking.webhook,
            artifacts: draft.artifacts,
            inherits: draft.inherits,
        };
        let files = (PACKS, upload.pack, upload.spool);
        Ok(self.store().submit(job, files, self.limits().max_queue).await?)
    }
}

type Prepare = Box<dyn FnOnce(&Intake) -> Result<Draft> + Send>;
