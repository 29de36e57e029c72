//! What a running job can do: read its inputs, save results and report progress.

use std::ops::Deref;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use tokio::sync::Notify;

use super::results::LABELS;
use super::{Result, Results};
use crate::store::{Artifact, Checkpoint};
use crate::{Cancel, LabelMap, formats};

/// A job that makes results faster than the store takes them waits once this much is unsaved.
const UNSAVED_LIMIT: usize = 4 << 20;

/// One attempt at a job. It reads like the job's [`Results`], which hold whatever earlier attempts saved.
pub struct Run {
    results: Results,
    /// Raised when the job is canceled or deleted, or the worker has to stop.
    pub cancel: Cancel,
    unsaved: Mutex<Checkpoint>,
    taken: Condvar,
    pub(super) overflowing: Notify,
}

impl Run {
    pub(super) fn new(results: Results) -> Self {
        let (done, total) = (results.record.row.done, results.record.row.total);
        Self {
            results,
            cancel: Cancel::default(),
            unsaved: Mutex::new(Checkpoint { done, total, ..Checkpoint::default() }),
            taken: Condvar::new(),
            overflowing: Notify::new(),
        }
    }

    pub fn progress(&self, done: u64, total: u64) {
        let mut unsaved = self.unsaved();
        (unsaved.done, unsaved.total) = (done, total);
    }

    /// Saves artifacts together, within a moment, in place of any with the same name and part.
    pub fn save(&self, artifacts: Vec<Artifact>) {
        let is_full = |unsaved: &mut Checkpoint| size(unsaved) > UNSAVED_LIMIT;
        let mut unsaved =
            self.taken.wait_while(self.unsaved(), is_full).unwrap_or_else(PoisonError::into_inner);
        for artifact in artifacts {
            unsaved.advanced |= artifact.name == LABELS;
            unsaved.artifacts.retain(|old| (old.name, old.part) != (artifact.name, artifact.part));
            unsaved.artifacts.push(artifact);
        }
        if is_full(&mut unsaved) {
            self.overflowing.notify_one();
        }
    }

    /// Saves a slice's labels, with other artifacts that must appear along with them.
    pub fn save_slice(&self, slice: usize, labels: &LabelMap, mut others: Vec<Artifact>) {
        others.push(Artifact::new(LABELS, slice, formats::pack_labels(labels)));
        self.save(others);
    }

    pub fn save_json(&self, name: &'static str, part: usize, value: &impl Serialize) -> Result<()> {
        self.save(vec![Artifact::new(name, part, serde_json::to_vec(value)?)]);
        Ok(())
    }

    pub(super) fn take_unsaved(&self) -> Checkpoint {
        let mut unsaved = self.unsaved();
        let empty =
            Checkpoint { done: unsaved.done, total: unsaved.total, ..Checkpoint::default() };
        self.taken.notify_all();
        std::mem::replace(&mut unsaved, empty)
    }

    fn unsaved(&self) -> MutexGuard<'_, Checkpoint> {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Deref for Run {
    type Target = Results;

    fn deref(&self) -> &Results {
        &self.results
    }
}

fn size(checkpoint: &Checkpoint) -> usize {
    checkpoint.artifacts.iter().map(|artifact| artifact.content.len()).sum()
}
