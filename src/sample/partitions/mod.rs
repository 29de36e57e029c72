//! How sure each pixel of a propagated slice is of its label.
//!
//! Label maps with the slice's topology are sampled around it, which shows how far its boundaries
//! could move. Such samples cannot show a missed segment or a wrong id, and most wrong pixels are
//! one of those. So a pixel's confidence is the product of four chances: that the samples leave
//! it its label, that no ridge cuts it off from its region, that the slice before supports it,
//! and that its segment has the right id.

mod chain;
mod enclosure;
mod history;
mod spread;
#[cfg(test)]
mod tests;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

pub use history::{History, Identities};

use self::spread::{Schedule, Spread};
use crate::partition::Runs;
use crate::{Cancel, Canceled};

/// The start is near the mode and a boundary strays a pixel or two, so short chains are enough.
const SCHEDULE: Schedule = Schedule { warm_up: 6, counted: 16 };

/// The chance that a part behind the strongest of ridges is a segment of its own.
const MISSED: f32 = 0.6;

pub struct Uncertainty {
    /// The probability that a pixel's label is right.
    pub confidence: Array2<f32>,
    /// The probability that a pixel shares a side with another label.
    pub boundary: Array2<f32>,
    /// By rising label.
    pub segments: Vec<SegmentUncertainty>,
}

/// One label on one slice. Areas are in pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(utoipa::ToSchema))]
pub struct SegmentUncertainty {
    pub label: u32,
    /// In the result.
    pub area: u32,
    /// Over the samples.
    pub mean: f32,
    /// Two standard deviations of the samples beyond `area` and `mean`. It allows for misplaced
    /// boundaries, and not for missed segments.
    pub interval: [u32; 2],
    /// The probability that the label is still on the segment that it was given to.
    pub identity: f32,
}

/// `strength` is how much each pixel looks like a boundary. A template's slice has no `history`.
/// Runs on the current rayon pool, with the same result on any number of threads.
pub fn assess(
    labels: &Runs,
    strength: ArrayView2<'_, u8>,
    history: Option<History>,
    cancel: &Cancel,
) -> Result<Uncertainty, Canceled> {
    let (spread, (barriers, support)) = rayon::join(
        || Spread::sample(labels, strength, SCHEDULE, cancel),
        || {
            rayon::join(
                || enclosure::barriers(labels, strength),
                || history.map(|it| it.support(labels)),
            )
        },
    );
    let Spread { kept: mut confidence, boundary, areas } = spread?;
    confidence.zip_mut_with(&barriers, |sure, &barrier| {
        *sure *= 1.0 - MISSED * (f32::from(barrier) / 255.0).powi(3);
    });
    if let Some(support) = support {
        confidence *= &support;
    }
    let identities = history.map(|history| history.identities_of(labels)).unwrap_or_default();
    let mut segments: Vec<_> = (areas.keys())
        .map(|&label| {
            let identity = identities.get(&label).copied().unwrap_or(1.0);
            SegmentUncertainty { label, area: 0, mean: 0.0, interval: [0; 2], identity }
        })
        .collect();
    labels.for_each(|label, span| {
        let place = segments.partition_point(|segment| segment.label < label);
        segments[place].area += span.x.len() as u32;
        span.x.for_each(|x| confidence[(span.y, x)] *= segments[place].identity);
    });
    segments.iter_mut().zip(areas.values()).for_each(|(segment, areas)| segment.summarize(areas));
    Ok(Uncertainty { confidence, boundary, segments })
}

impl SegmentUncertainty {
    fn summarize(&mut self, areas: &[u32]) {
        let count = areas.len() as f64;
        let mean = areas.iter().map(|&area| f64::from(area)).sum::<f64>() / count;
        let squares: f64 = areas.iter().map(|&area| (f64::from(area) - mean).powi(2)).sum();
        let (margin, area) = (2.0 * (squares / (count - 1.0)).sqrt(), f64::from(self.area));
        self.mean = mean as f32;
        self.interval =
            [(mean.min(area) - margin).max(1.0) as u32, (mean.max(area) + margin).ceil() as u32];
    }
}
