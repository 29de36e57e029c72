//! A job as clients see it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Description, Kind, Output, ProblemDetails, Record, Result};
use crate::store::Status;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Job {
    pub id: String,
    pub kind: Kind,
    pub status: Status,
    pub progress: JobProgress,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub started_at: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Timestamp>,
    /// How often a worker has started it.
    pub attempts: i64,
    /// The id of the job that this one revises or edits.
    pub parent: Option<String>,
    pub slices: usize,
    pub width: usize,
    pub height: usize,
    /// The settings in effect. Those chosen from the data are filled in when the job succeeds.
    #[schema(value_type = HashMap<String, Value>)]
    pub settings: Map<String, Value>,
    /// How each input was read.
    #[schema(value_type = HashMap<String, Value>)]
    pub input: BTreeMap<String, Box<RawValue>>,
    pub warnings: Vec<String>,
    /// A summary of what the job found, once it has succeeded.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    pub result: Option<Map<String, Value>>,
    /// Whether sampling reached its tolerance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub converged: Option<bool>,
    pub error: Option<ProblemDetails>,
    pub metadata: BTreeMap<String, String>,
    /// The path of the job itself (`self`) and of each result, by name. `{n}` stands for a number.
    pub links: BTreeMap<String, String>,
}

/// Slices for a stack; for other jobs, steps of their own.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[schema(as = Progress)]
pub struct JobProgress {
    pub done: u64,
    pub total: u64,
}

impl Job {
    pub(super) fn of(record: Record, outputs: &[Output]) -> Result<Self> {
        let outcome = record.outcome()?;
        let Record { row, description } = record;
        let path = format!("/v1/jobs/{}", row.id);
        let offered = outputs.iter().filter(|output| output.is_offered(&description));
        let mut links: BTreeMap<_, _> =
            offered.map(|output| (output.path.into(), format!("{path}/{}", output.path))).collect();
        links.insert("self".into(), path);

        let Description { kind, grid, parent, mut settings, input, mut warnings, metadata, .. } =
            description;
        settings.extend(outcome.settings);
        warnings.extend(outcome.warnings);
        let time = |millisecond| Timestamp::from_millisecond(millisecond).unwrap_or_default();
        Ok(Self {
            id: row.id,
            kind,
            status: row.status,
            progress: JobProgress { done: row.done, total: row.total },
            created_at: time(row.created_at),
            started_at: row.started_at.map(time),
            finished_at: row.finished_at.map(time),
            attempts: row.attempt,
            parent,
            slices: grid.slices,
            width: grid.width,
            height: grid.height,
            settings,
            input,
            warnings,
            result: outcome.result,
            converged: outcome.converged,
            error: outcome.error,
            metadata,
            links,
        })
    }
}
