//! What is stored about a job. Later releases read it, so new fields need defaults.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Kind, ProblemDetails, Result};
use crate::formats::Spacing;
use crate::store::JobRow;

/// The size of a job's results.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackGeometry {
    pub slices: usize,
    pub height: usize,
    pub width: usize,
    pub spacing: Option<Spacing>,
    /// The bytes that decoding a slice takes for what is then dropped: by a crop, or other channels.
    #[serde(default)]
    pub excess: u64,
}

impl StackGeometry {
    /// In one slice.
    pub fn pixels(&self) -> u64 {
        self.height as u64 * self.width as u64
    }
}

/// What was known when the job was accepted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub kind: Kind,
    pub grid: StackGeometry,
    /// The job that this one revises or edits.
    pub parent: Option<String>,
    /// For a job of one slice that was made from another job's images.
    pub source: Option<SourceSlice>,
    /// Each slice also gets maps of confidence and intervals of area.
    #[serde(default)]
    pub has_uncertainty: bool,
    /// Only shown to the user. What the service acts on has a field of its own, or is in the plan.
    pub settings: Map<String, Value>,
    /// How each input was read, by field. It names every file, so a poll does not parse it.
    pub input: BTreeMap<String, Box<RawValue>>,
    pub warnings: Vec<String>,
    pub metadata: BTreeMap<String, String>,
}

/// A slice of the job whose images another job shares.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceSlice {
    pub job: String,
    pub slice: usize,
}

/// What a run found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// Settings that were chosen from the data. They replace the description's.
    pub settings: Map<String, Value>,
    /// A short summary, only shown to the user; anything long is an artifact.
    pub result: Option<Map<String, Value>>,
    pub warnings: Vec<String>,
    pub converged: Option<bool>,
    /// How many single samples a sample job kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample_count: Option<usize>,
    pub error: Option<ProblemDetails>,
}

impl Outcome {
    pub fn of(result: &impl Serialize) -> Result<Self> {
        Ok(Self { result: Some(object(result)?), ..Self::default() })
    }

    pub(super) fn failed(error: ProblemDetails) -> Self {
        Self { error: Some(error), ..Self::default() }
    }
}

/// A job as it stood when it was read.
#[derive(Clone, Debug)]
pub struct Record {
    pub row: JobRow,
    pub description: Description,
}

impl Record {
    pub(super) fn read(row: JobRow) -> Result<Self> {
        Ok(Self { description: serde_json::from_str(&row.description)?, row })
    }

    /// Empty until the job has ended.
    pub fn outcome(&self) -> Result<Outcome> {
        Ok(serde_json::from_str(self.row.outcome.as_deref().unwrap_or("{}"))?)
    }
}

/// The fields of a struct. Going through text keeps an `f32` as short as it prints.
pub fn object(value: &impl Serialize) -> Result<Map<String, Value>> {
    Ok(serde_json::from_slice(&serde_json::to_vec(value)?)?)
}
