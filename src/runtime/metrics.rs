//! What this process counts, for Prometheus.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::{Kind, ProblemDetails, Result};
use crate::store::{Status, Store};

type MetricLabels = Vec<(&'static str, String)>;
type Durations = Family<MetricLabels, Histogram>;

pub struct Metrics {
    registry: Registry,
    jobs: Family<MetricLabels, Gauge>,
    attempts: Durations,
    requests: Durations,
    webhooks: Family<MetricLabels, Counter>,
}

impl Default for Metrics {
    fn default() -> Self {
        let durations = || {
            Durations::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 12)))
        };
        let (attempts, requests) = (durations(), durations());
        let (jobs, webhooks) = (Family::default(), Family::default());
        let mut registry = Registry::with_prefix("ringcut");
        registry.register("jobs", "Jobs that wait or run, in all processes", jobs.clone());
        registry.register("job_seconds", "Attempts at jobs in this process", attempts.clone());
        registry.register("request_seconds", "Time to the response's head", requests.clone());
        registry.register("webhooks", "Tries at delivering a webhook", webhooks.clone());
        Self { registry, jobs, attempts, requests, webhooks }
    }
}

impl Metrics {
    pub(super) fn count_job(&self, kind: Kind, status: &str, took: Duration) {
        let labels = vec![("kind", kind.as_str().into()), ("status", status.into())];
        self.attempts.get_or_create(&labels).observe(took.as_secs_f64());
    }

    /// `route` is the pattern, never the path: labels must stay few.
    pub fn count_request(&self, route: &str, status: u16, took: Duration) {
        let labels = vec![("route", route.into()), ("status", status.to_string())];
        self.requests.get_or_create(&labels).observe(took.as_secs_f64());
    }

    pub(super) fn count_webhook(&self, result: &str) {
        self.webhooks.get_or_create(&vec![("result", result.into())]).inc();
    }

    /// In the OpenMetrics text format.
    pub async fn encode(&self, store: &Store) -> Result<String> {
        for status in [Status::Queued, Status::Running] {
            let count = store.count(status).await?;
            self.jobs.get_or_create(&vec![("status", status.as_str().into())]).set(count);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .map_err(ProblemDetails::internal)?;
        Ok(text)
    }
}
