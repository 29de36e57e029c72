//! The one handle through which front ends reach jobs.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::files::Packs;
use super::memory::RequestMemory;
use super::metrics::Metrics;
use super::open_stacks::OpenStacks;
use super::{
    Code, InputFile, Job, JobCatalog, Limits, Record, Result, Results, StackGeometry, Upload,
    Webhooks,
};
use crate::store::{self, Filter, Local, Location, Store};

/// Whose jobs a caller sees. Without API keys, everyone is the default owner.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Owner(pub String);

/// The service, and who is calling it.
#[derive(Clone)]
pub struct Caller {
    pub service: Service,
    pub owner: Owner,
}

#[derive(Clone)]
pub struct Service(Arc<Shared>);

struct Shared {
    store: Store,
    catalog: JobCatalog,
    limits: Limits,
    webhooks: Webhooks,
    metrics: Metrics,
    runtime: Handle,
    stopping: CancellationToken,
    request_memory: RequestMemory,
    intakes: Semaphore,
    open_stacks: OpenStacks,
    lent: Mutex<Packs>,
}

impl Service {
    pub async fn open(
        location: &Location,
        catalog: JobCatalog,
        limits: Limits,
        webhooks: Webhooks,
    ) -> anyhow::Result<Self> {
        Ok(Self(Arc::new(Shared {
            store: Store::open(location).await?,
            request_memory: RequestMemory::new(limits.memory_for_requests()),
            catalog,
            limits,
            webhooks,
            metrics: Metrics::default(),
            runtime: Handle::current(),
            stopping: CancellationToken::new(),
            intakes: Semaphore::new(16),
            open_stacks: OpenStacks::default(),
            lent: Mutex::default(),
        })))
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub fn metrics(&self) -> &Metrics {
        &self.0.metrics
    }

    /// Cancel it to shut down: no job starts after that, and nobody waits for one.
    pub fn stopping(&self) -> &CancellationToken {
        &self.0.stopping
    }

    pub(super) fn catalog(&self) -> JobCatalog {
        self.0.catalog
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.0.limits
    }

    pub(super) fn webhooks(&self) -> &Webhooks {
        &self.0.webhooks
    }

    pub(super) fn open_stacks(&self) -> &OpenStacks {
        &self.0.open_stacks
    }

    pub(super) fn intakes(&self) -> &Semaphore {
        &self.0.intakes
    }

    pub(super) fn block_on<F: Future>(&self, future: F) -> F::Output {
        self.0.runtime.block_on(future)
    }

    /// Refuses a request that a full queue has no place for, before its files are sent. Otherwise
    /// waits for the memory to take them, which must be held until the job is stored.
    pub async fn admit(&self, owner: &Owner, key: Option<&str>) -> Result<OwnedSemaphorePermit> {
        if !self.store().has_place(&owner.0, key, self.limits().max_queue).await? {
            return Err(self.limits().queue_full());
        }
        Ok(self.0.request_memory.reserve_upload().await)
    }

    /// Starts taking a request's files, if the disk has room for the size that it announced.
    pub fn upload(&self, announced: u64) -> Result<Upload> {
        Ok(Upload::new(self.store().spool(announced)?))
    }

    /// Lets jobs read a local file where it is, for as long as this process lives.
    pub fn lend(&self, path: &Path) -> std::io::Result<InputFile> {
        let size = std::fs::File::open(path)?.metadata()?.len();
        let (name, pack) = (path.display().to_string(), super::files::new_pack());
        let mut lent = self.0.lent.lock().unwrap_or_else(PoisonError::into_inner);
        lent.insert(pack, Local::File(path.to_owned()));
        Ok(InputFile { name, pack, offset: 0, size })
    }

    pub(super) fn lent(&self, pack: usize) -> Option<Local> {
        self.0.lent.lock().unwrap_or_else(PoisonError::into_inner).get(pack)
    }

    /// Waits for the memory to handle one slice of this size outside a job.
    pub async fn reserve(&self, grid: StackGeometry) -> OwnedSemaphorePermit {
        self.0.request_memory.reserve(grid).await
    }

    pub async fn record(&self, owner: &Owner, id: &str) -> Result<Record> {
        let row = if store::is_id(id) { self.store().job(&owner.0, id).await? } else { None };
        Record::read(row.ok_or_else(|| {
            Code::NotFound.because(format!("There is no job {id:?}. GET /v1/jobs lists your jobs."))
        })?)
    }

    pub async fn results(&self, owner: &Owner, id: &str) -> Result<Results> {
        Ok(Results::new(self.clone(), self.record(owner, id).await?))
    }

    /// The job as clients see it.
    pub fn show(&self, record: Record) -> Result<Job> {
        Job::of(record, self.catalog().outputs)
    }

    /// The job once it has ended, or as it is after `patience`.
    pub async fn wait(&self, owner: &Owner, id: &str, patience: Duration) -> Result<Job> {
        let mut watch = self.store().watch_job(id);
        let deadline = tokio::time::Instant::now() + patience;
        loop {
            let record = self.record(owner, id).await?;
            let is_late = tokio::time::Instant::now() >= deadline || self.stopping().is_cancelled();
            if record.row.status.has_ended() || is_late {
                return self.show(record);
            }
            let changed = tokio::time::timeout_at(deadline, watch.changed());
            self.stopping().run_until_cancelled(changed).await;
        }
    }

    pub async fn list(&self, owner: &Owner, filter: Filter) -> Result<Vec<Job>> {
        let rows = self.store().list(&owner.0, filter).await?;
        rows.into_iter().map(|row| self.show(Record::read(row)?)).collect()
    }

    /// Does nothing to a job that has ended.
    pub async fn cancel(&self, owner: &Owner, id: &str) -> Result<Job> {
        self.record(owner, id).await?;
        self.store().cancel(id).await?;
        self.show(self.record(owner, id).await?)
    }

    pub async fn delete(&self, owner: &Owner, id: &str) -> Result<()> {
        self.record(owner, id).await?;
        Ok(self.store().delete(id).await?)
    }
}
