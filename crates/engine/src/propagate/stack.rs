//! Where images come from and results go.

use ndarray::Array2;

use super::quality::quality;
use super::{Event, Flag, SliceReport, Tracks};
use crate::labels::Runs;
use crate::motion::Motion;
use crate::{Canceled, Image, LabelMap};

/// Methods are called from any thread, several at once.
pub trait Stack: Sync {
    type Error: From<Canceled> + Send;

    fn slices(&self) -> usize;

    /// May be asked for the same slice more than once.
    fn image(&self, slice: usize) -> Result<Image, Self::Error>;

    /// Called once for each slice that [`Self::stored`] does not have, in no fixed order.
    fn finish(&self, finished: Finished) -> Result<(), Self::Error>;

    /// Whether an earlier run left a result for this slice that [`unchanged_slices`](super::unchanged_slices) says still holds.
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
    /// None for a template. The slice that it names was finished first.
    pub origin: Option<Origin>,
    /// With the labels, what is needed to go on from this slice.
    pub tracks: Tracks,
}

impl Finished {
    /// With only what can be said of labels without knowing how they came about.
    pub fn new(slice: usize, labels: &Runs, strength: Array2<u8>, flag: Option<Flag>) -> Self {
        let (segments, labels) = (labels.ids().len(), labels.to_array());
        let quality = if flag == Some(Flag::Blank) { 0.0 } else { quality(&labels, &strength) };
        let report = SliceReport { slice, segments, quality, flag, ..SliceReport::default() };
        Self {
            labels,
            report,
            events: Vec::new(),
            strength,
            origin: None,
            tracks: Tracks::default(),
        }
    }
}

/// The slice that another was propagated from.
pub struct Origin {
    /// None for an unseen slice before the first.
    pub slice: Option<usize>,
    pub labels: Runs,
    /// From there to the finished slice.
    pub motion: Motion,
}

/// What is needed to go on from a slice.
pub struct Stored {
    pub labels: LabelMap,
    pub tracks: Tracks,
}
