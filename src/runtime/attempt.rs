//! One attempt at a job: runs it, saves what it makes, and holds its lease meanwhile.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{Code, Outcome, Record, Result, Results, Run, Service};
use crate::store::{Checkpoint, JobRow, Lease, Status};

/// Results are saved in batches this far apart, so that a short job needs only one.
const SAVE_EVERY: Duration = Duration::from_millis(200);
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub struct Attempt {
    pub service: Service,
    pub lease: Lease,
    pub threads: Arc<rayon::ThreadPool>,
    /// Asks for the job to be given back.
    pub stop: CancellationToken,
    /// Set once the job has saved a slice.
    pub advanced: Arc<AtomicBool>,
}

impl Attempt {
    pub async fn make(&self, row: JobRow) {
        let started = Instant::now();
        tracing::info!("started");
        let run = match Record::read(row) {
            Ok(record) => Arc::new(Run::new(Results::new(self.service.clone(), record))),
            Err(problem) => {
                self.end(Checkpoint::default(), Err(problem)).await;
                return;
            }
        };
        let status = tokio::select! {
            status = self.work(&run) => status,
            never = self.hold_lease(&run) => match never {},
        };
        let status = status.map_or("interrupted", Status::as_str);
        tracing::info!(status, ms = started.elapsed().as_millis() as u64, "ended");
        self.service.metrics().count_job(run.description().kind, status, started.elapsed());
    }

    async fn work(&self, run: &Arc<Run>) -> Option<Status> {
        let (threads, perform, span) =
            (self.threads.clone(), self.service.catalog().perform, tracing::Span::current());
        let mut working = tokio::task::spawn_blocking({
            let run = run.clone();
            move || threads.install(|| span.in_scope(|| perform(&run)))
        });
        let mut saved = (run.record.row.done, run.record.row.total);
        let result = loop {
            tokio::select! {
                result = &mut working => break result.unwrap_or_else(|panic| Err(panic.into())),
                () = run.overflowing.notified() => {}
                () = sleep(SAVE_EVERY) => {}
            }
            let checkpoint = run.take_unsaved();
            let counts = (checkpoint.done, checkpoint.total);
            let is_news = counts != saved || !checkpoint.artifacts.is_empty();
            saved = counts;
            if is_news && !self.save(checkpoint).await {
                run.cancel.raise();
                while tokio::time::timeout(SAVE_EVERY, &mut working).await.is_err() {
                    run.take_unsaved();
                }
                return None;
            }
        };
        self.end(run.take_unsaved(), result).await
    }

    async fn end(&self, mut checkpoint: Checkpoint, result: Result<Outcome>) -> Option<Status> {
        let (status, outcome) = match result {
            Ok(outcome) => {
                checkpoint.done = checkpoint.total;
                (Status::Succeeded, outcome)
            }
            Err(problem) if problem.is(Code::Canceled) => return self.give_back(checkpoint).await,
            Err(problem) if problem.is(Code::Unavailable) || problem.is(Code::DiskFull) => {
                self.stop.run_until_cancelled(sleep(RETRY_AFTER)).await;
                return self.give_back(checkpoint).await;
            }
            Err(problem) => (Status::Failed, Outcome::failed(problem)),
        };
        checkpoint.end =
            Some((status, serde_json::to_string(&outcome).expect("an outcome is JSON")));
        self.save(checkpoint).await.then_some(status)
    }

    async fn give_back(&self, checkpoint: Checkpoint) -> Option<Status> {
        if self.save(checkpoint).await {
            self.insist(|| self.service.store().give_back(&self.lease)).await;
        }
        None
    }

    /// Says whether the job is still this worker's.
    async fn save(&self, checkpoint: Checkpoint) -> bool {
        let saved =
            self.insist(|| self.service.store().save(&self.lease, checkpoint.clone())).await;
        self.advanced.fetch_or(checkpoint.advanced, Ordering::Relaxed);
        saved == Some(true)
    }

    /// Waits out a database that restarts or a disk that is full, unless the worker has to stop.
    async fn insist<T, F>(&self, write: impl Fn() -> F) -> Option<T>
    where
        F: Future<Output = crate::store::Result<T>>,
    {
        loop {
            match write().await {
                Ok(value) => return Some(value),
                Err(error) => tracing::warn!(%error, "cannot save; trying again"),
            }
            self.stop.run_until_cancelled(sleep(RETRY_AFTER)).await?;
            if matches!(self.service.store().is_held(&self.lease).await, Ok(false)) {
                return None;
            }
        }
    }

    /// Stops the work when the lease is lost or the worker has to stop.
    async fn hold_lease(&self, run: &Run) -> std::convert::Infallible {
        let store = self.service.store();
        let mut watch = store.watch_job(&self.lease.job);
        let mut renewed = Instant::now();
        let holding = async {
            loop {
                watch.changed().await;
                let held = if store.is_shared() && renewed.elapsed() > self.lease.term / 4 {
                    store.renew(&self.lease).await.inspect(|_| renewed = Instant::now())
                } else {
                    store.is_held(&self.lease).await
                };
                if matches!(held, Ok(false)) {
                    break;
                }
            }
        };
        self.stop.run_until_cancelled(holding).await;
        run.cancel.raise();
        std::future::pending().await
    }
}
