//! What the operator allows.

use std::time::Duration;

use bytesize::ByteSize;

use super::{Code, ProblemDetails, Result};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Jobs that may wait; more are refused with 429
    #[arg(long, default_value_t = 1000, value_name = "JOBS")]
    pub max_queue: usize,

    /// Memory to stay within: jobs wait for their share. By default 90% of the machine or container
    #[arg(long, value_name = "SIZE")]
    #[arg(default_value_t = default_memory(), hide_default_value = true)]
    pub memory: ByteSize,

    /// Refuse jobs that need more memory than this. By default, what --memory leaves for jobs
    #[arg(long, value_name = "SIZE", requires = "database")]
    pub max_job_memory: Option<ByteSize>,

    /// Delete jobs this long after they end, such as 30d. By default they are kept
    #[arg(long, value_parser = parse_duration, value_name = "DURATION")]
    pub retention: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_queue: 1000, memory: default_memory(), max_job_memory: None, retention: None }
    }
}

impl Limits {
    /// Reading templates and rendering results have a share of their own, so that they never wait
    /// for a long job.
    pub(super) fn memory_for_requests(&self) -> u64 {
        self.memory.as_u64() / 5
    }

    pub(super) fn memory_for_jobs(&self) -> u64 {
        self.memory.as_u64() - self.memory_for_requests()
    }

    pub(super) fn queue_full(&self) -> ProblemDetails {
        Code::QueueFull.because(format!(
            "The queue is full, at {} jobs. Try again after the time in Retry-After.",
            self.max_queue
        ))
    }

    pub(super) fn check_job_memory(&self, needed: u64) -> Result<()> {
        let limit = self.max_job_memory.unwrap_or(ByteSize(self.memory_for_jobs()));
        if ByteSize(needed) > limit {
            return Err(Code::TooLarge.because(format!(
                "This job needs at least {} of memory, and this service gives a job {limit}. \
                Use smaller slices, or raise the service's --memory.",
                ByteSize(needed)
            )));
        }
        Ok(())
    }
}

fn default_memory() -> ByteSize {
    let Ok(mut system) = sysinfo::System::new() else { return ByteSize::gib(4) };
    system.refresh_memory();
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    ByteSize::mib((system.total_memory().min(container) >> 20) * 9 / 10)
}

/// Such as `500ms`, `15s`, `2h` or `30d`.
pub fn parse_duration(text: &str) -> std::result::Result<Duration, String> {
    let days_of_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
    (text.parse::<jiff::Span>().and_then(|span| span.to_duration(days_of_24_hours)))
        .and_then(Duration::try_from)
        .map_err(|_| "write a duration with its unit, such as 15s, 2h or 30d".into())
}
