//! The labels that an export reads, and the walk over their slices.

use std::io::Write;

use rayon::prelude::*;
use ringcut_engine::labels::Runs;

use crate::{Result, Spacing};

/// Slices that are worked on at once, whatever the number of cores.
const BATCH: usize = 4;

/// Where an export gets its labels. There is at least one slice, and all are of one size.
pub trait LabelStack: Sync {
    fn slices(&self) -> usize;

    fn labels(&self, slice: usize) -> Result<Runs>;

    fn spacing(&self) -> Option<Spacing>;

    /// What the user calls the slice's image.
    fn image_name(&self, slice: usize) -> Result<String>;

    /// The names of other files for [`Export::Zip`] to hold.
    fn attachments(&self) -> Vec<&'static str> {
        Vec::new()
    }

    fn write_attachment(&self, _name: &str, _out: &mut dyn Write) -> Result<()> {
        Ok(())
    }
}

/// Prepares slices in parallel. They are fetched and taken in order on this thread, which may block.
pub(super) fn each_slice<T: Send>(
    stack: &dyn LabelStack,
    prepare: impl Fn(usize, Runs) -> Result<T> + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    for first in (0..stack.slices()).step_by(BATCH) {
        let slices = first..stack.slices().min(first + BATCH);
        let batch: Vec<_> = slices.map(|slice| (slice, stack.labels(slice))).collect();
        let prepared: Vec<_> =
            batch.into_par_iter().map(|(slice, runs)| prepare(slice, runs?)).collect();
        prepared.into_iter().try_for_each(|slice| take(slice?))?;
    }
    Ok(())
}
