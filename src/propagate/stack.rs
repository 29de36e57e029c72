//! Walks a stack from its templates.

use ndarray::Array2;

use super::{Boundary, Event, Settings, SliceReport, Summary, Template};
use crate::{Cancel, Canceled, Image, LabelMap};

/// Where images come from and results go. Methods are called from any thread, several at once.
pub trait Stack: Sync {
    type Error: From<Canceled> + Send;

    fn slices(&self) -> usize;

    /// May be asked for the same slice more than once.
    fn image(&self, slice: usize) -> Result<Image, Self::Error>;

    /// Called once for each slice that [`Self::stored`] does not have, in no fixed order.
    fn finish(&self, finished: Finished) -> Result<(), Self::Error>;

    /// Whether an earlier run left a result for this slice that [`unchanged_slices`] says still holds.
    fn is_stored(&self, _slice: usize) -> bool {
        false
    }

    /// That earlier result. Asked only for the few slices that new ones are propagated from.
    fn stored(&self, _slice: usize) -> Result<Option<Stored>, Self::Error> {
        Ok(None)
    }
}

/// One slice's result.
pub struct Finished {
    pub labels: LabelMap,
    pub report: SliceReport,
    /// The changes found while labeling this slice. Going backward, they lead to the next slice.
    pub events: Vec<Event>,
    /// How much each pixel looks like a boundary, from 0 to 255.
    pub strength: Array2<u8>,
}

/// What is needed to go on from a slice.
pub struct Stored {
    pub labels: LabelMap,
    pub report: SliceReport,
}

/// The slices whose results stay the same when a job's templates change or images are appended.
pub fn unchanged_slices(
    _settings: Settings,
    (_old_templates, _old_slices): (&[Template], usize),
    (_new_templates, _new_slices): (&[Template], usize),
) -> Vec<usize> {
    Vec::new()
}

/// Labels every slice of `stack`, on the current rayon pool.
pub fn propagate<S: Stack>(
    stack: &S,
    templates: &[Template],
    _settings: Settings,
    cancel: &Cancel,
) -> Result<Summary, S::Error> {
    for slice in 0..stack.slices() {
        cancel.check()?;
        let strength = Array2::zeros(stack.image(slice)?.dim());
        let report = SliceReport { slice, ..SliceReport::default() };
        let labels = templates[0].labels.clone();
        stack.finish(Finished { labels, report, events: Vec::new(), strength })?;
    }
    Ok(Summary { boundary: Boundary::Bright, learned: false })
}
