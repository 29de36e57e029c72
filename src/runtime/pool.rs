//! Starts queued jobs while there are workers and memory for them.
//!
//! Each worker has threads of its own, so that one job's tasks never queue behind another's.
//! One extra worker takes only cheap jobs, cheapest first, and costly ones run at a low priority:
//! neither a click nor a poll waits for a stack.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use tokio::task::{Id, JoinHandle, JoinSet};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::attempt::Attempt;
use super::janitor::{self, SUSPECT_DEATHS};
use super::{Service, parse_duration};
use crate::store::{JobRow, Lease, Room};

/// About one slice of 4,000 x 4,000.
const CHEAP: u64 = 16 << 20;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Workers")]
pub struct Workers {
    /// Jobs that run at once, beside one small job; 0 leaves all jobs to other processes
    #[arg(long, default_value_t = cores().get().div_ceil(2).clamp(2, 8))]
    pub workers: usize,

    /// Threads for each job
    #[arg(long, default_value_t = cores())]
    pub threads: NonZeroUsize,

    /// On Linux, how far long jobs yield the CPU to requests, small jobs and other programs
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(i32).range(0..20))]
    pub nice: i32,

    /// With --database: how long a worker may be silent before its job goes to another
    #[arg(long, default_value = "15s", value_parser = parse_lease)]
    pub lease: Duration,

    /// On SIGTERM: how long running jobs get to finish before they are put back in the queue
    #[arg(long, default_value = "5s", value_parser = parse_duration)]
    pub drain: Duration,
}

impl Workers {
    /// For a process that runs one job and ends.
    pub fn for_one_job() -> Self {
        Self { workers: 1, threads: cores(), nice: 0, lease: Duration::ZERO, drain: Duration::ZERO }
    }

    fn start_threads(
        &self,
        name: String,
        nice: i32,
    ) -> Result<Arc<ThreadPool>, ThreadPoolBuildError> {
        let builder = ThreadPoolBuilder::new()
            .num_threads(self.threads.get())
            .thread_name(move |thread| format!("{name}.{thread}"))
            .panic_handler(|_| tracing::error!("a detached task panicked"))
            .start_handler(move |_| yield_cpu(nice));
        builder.build().map(Arc::new)
    }
}

/// Elsewhere than on Linux, `nice` would slow the whole process and not only this thread.
fn yield_cpu(nice: i32) {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(nice);
    #[cfg(not(target_os = "linux"))]
    let _ = nice;
}

fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

fn parse_lease(text: &str) -> Result<Duration, String> {
    let lease = parse_duration(text)?;
    if lease < Duration::from_secs(2) { Err("the least is 2s".into()) } else { Ok(lease) }
}

struct Worker {
    threads: Arc<ThreadPool>,
    only_cheap: bool,
}

struct Busy {
    worker: Worker,
    memory: u64,
    suspect: bool,
    advanced: Arc<AtomicBool>,
}

/// The workers of this process, and its background chores.
pub struct Pool(JoinHandle<()>);

impl Pool {
    pub async fn start(service: &Service, settings: Workers) -> anyhow::Result<Self> {
        janitor::start(service).await?;
        let count = if settings.workers == 0 { 0 } else { settings.workers + 1 };
        let worker = |number: usize| {
            let threads = settings.start_threads(format!("worker-{number}"), 0)?;
            Ok(Worker { threads, only_cheap: number == 0 })
        };
        let dispatcher = Dispatcher {
            idle: (0..count).map(worker).collect::<anyhow::Result<_>>()?,
            service: service.clone(),
            settings,
            busy: HashMap::new(),
            attempts: JoinSet::new(),
            stop: CancellationToken::new(),
        };
        Ok(Self(tokio::spawn(dispatcher.run())))
    }

    /// Returns once the service is stopping and every job has ended or is back in the queue.
    pub async fn drained(self) -> anyhow::Result<()> {
        Ok(self.0.await?)
    }
}

struct Dispatcher {
    service: Service,
    settings: Workers,
    idle: Vec<Worker>,
    busy: HashMap<Id, Busy>,
    attempts: JoinSet<()>,
    stop: CancellationToken,
}

impl Dispatcher {
    async fn run(mut self) {
        let mut queue = self.service.store().watch_queue();
        while !self.service.stopping().is_cancelled() {
            for only_cheap in [false, true] {
                while self.start_one(only_cheap).await {}
            }
            tokio::select! {
                () = queue.changed() => {}
                () = self.service.stopping().cancelled() => {}
                Some(ended) = self.attempts.join_next_with_id() => {
                    let id = ended.map_or_else(|panic| panic.id(), |(id, ())| id);
                    self.idle.extend(self.busy.remove(&id).map(|busy| busy.worker));
                }
            }
        }
        let mut all_ended = std::pin::pin!(self.attempts.join_all());
        if tokio::time::timeout(self.settings.drain, &mut all_ended).await.is_err() {
            self.stop.cancel();
            all_ended.await;
        }
    }

    async fn start_one(&mut self, only_cheap: bool) -> bool {
        let is_on_trial = |busy: &Busy| busy.suspect && !busy.advanced.load(Ordering::Relaxed);
        let place = self.idle.iter().rposition(|worker| worker.only_cheap == only_cheap);
        let Some(place) = place.filter(|_| !self.busy.values().any(is_on_trial)) else {
            return false;
        };
        let total_memory = self.service.limits().memory_for_jobs();
        let room = Room {
            cheapest_up_to: only_cheap.then_some(CHEAP),
            free_memory: total_memory - self.busy.values().map(|busy| busy.memory).sum::<u64>(),
            total_memory,
            max_deaths: if self.busy.is_empty() { i64::MAX } else { SUSPECT_DEATHS - 1 },
        };
        match self.service.store().claim(room, self.settings.lease).await {
            Ok(Some(row)) => {
                let worker = self.idle.remove(place);
                self.start(worker, row);
                return true;
            }
            Ok(None) => {}
            Err(error) => tracing::warn!(%error, "cannot look for jobs"),
        }
        false
    }

    fn start(&mut self, worker: Worker, row: JobRow) {
        // A thread cannot regain its priority, so a costly job gets threads that end with it.
        let yielding = (row.cost > CHEAP)
            .then(|| self.settings.start_threads("long-job".into(), self.settings.nice));
        let attempt = Attempt {
            service: self.service.clone(),
            lease: Lease { job: row.id.clone(), attempt: row.attempt, term: self.settings.lease },
            threads: yielding.and_then(Result::ok).unwrap_or_else(|| worker.threads.clone()),
            stop: self.stop.clone(),
            advanced: Arc::default(),
        };
        let (memory, suspect) = (row.memory, row.deaths >= SUSPECT_DEATHS);
        let busy = Busy { worker, memory, suspect, advanced: attempt.advanced.clone() };
        let span = tracing::info_span!("job", job_id = %row.id, attempt = row.attempt);
        let task = self.attempts.spawn(async move { attempt.make(row).await }.instrument(span));
        self.busy.insert(task.id(), busy);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::{
        Draft, JobCatalog, Kind, Limits, Outcome, Owner, Perform, StackGeometry, Submission,
    };
    use crate::store::{Location, Status};

    #[tokio::test(flavor = "multi_thread")]
    async fn a_job_that_panics_fails_alone() {
        let directory = tempfile::tempdir().unwrap();
        let location = Location::temporary(directory.path().into());
        let perform: Perform = |run| {
            let panics: bool = run.plan()?;
            rayon::join(|| (), || assert!(!panics, "at /a/private/path"));
            Ok(Outcome::default())
        };
        let catalog = JobCatalog { perform, outputs: &[] };
        let service =
            Service::open(&location, catalog, Limits::default(), Default::default()).await.unwrap();
        Pool::start(&service, Workers::for_one_job()).await.unwrap();
        for panics in [true, false, true, true, false] {
            let grid = StackGeometry { slices: 1, height: 1, width: 1, spacing: None, excess: 0 };
            let draft = Draft::new(Kind::Sample, grid, &Outcome::default(), &panics);
            let submission = Submission::new(Owner::default(), service.upload(0).unwrap());
            let id = service.submit(submission, |_| draft).await.unwrap();
            let job = service.wait(&Owner::default(), &id, Duration::from_mins(3)).await.unwrap();
            assert_eq!(job.status, if panics { Status::Failed } else { Status::Succeeded });
            assert!(job.error.is_none_or(|error| !error.detail.contains("private")));
        }
    }
}
