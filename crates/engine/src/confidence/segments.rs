//! An interval for each segment's area.

use std::collections::BTreeMap;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::Label;
use crate::grid::flat;
use crate::labels::Runs;

/// The samples alone cannot lose a part of a segment to one that was missed. This many times its
/// expected number of wrong pixels makes up for that, by the coverage on generated stacks.
const WIDENING: f64 = 3.0;

/// One label on one slice. Areas are in pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct SegmentUncertainty {
    #[cfg_attr(feature = "interface", schema(value_type = u32))]
    pub label: Label,
    /// In the result.
    pub area: u32,
    /// Over the samples.
    pub standard_deviation: f32,
    /// Meant to hold the true area nine times in ten, ends included.
    pub interval: [u32; 2],
    /// The mean over its pixels.
    pub confidence: f32,
}

/// `sampled` has each label's area in each sample.
pub fn summarize(
    labels: &Runs,
    sampled: &BTreeMap<Label, Vec<u32>>,
    confidence: &Array2<f32>,
) -> Vec<SegmentUncertainty> {
    let mut sums = rustc_hash::FxHashMap::<Label, (f64, f64, f32)>::default();
    labels.for_each(|label, span| {
        let (area, right, surest) = sums.entry(label).or_default();
        *area += span.x.len() as f64;
        let row = &flat(confidence)[span.indices(labels.dim().1)];
        *right += f64::from(row.iter().sum::<f32>());
        *surest = row.iter().copied().fold(*surest, f32::max);
    });
    let of_label = |(&label, sampled): (&Label, &Vec<u32>)| {
        let ((area, right, surest), count) = (sums[&label], sampled.len() as f64);
        let mean = sampled.iter().map(|&one| f64::from(one)).sum::<f64>() / count;
        let squares: f64 = sampled.iter().map(|&one| (f64::from(one) - mean).powi(2)).sum();
        let deviation = (squares / (count - 1.0)).sqrt();
        // Doubt that all its pixels share is about the id, and leaves the area as it is.
        let margin = 2.0 * deviation + WIDENING * (area * f64::from(surest) - right).max(0.0);
        let most = (area + margin).ceil().min(confidence.len() as f64);
        SegmentUncertainty {
            label,
            area: area as u32,
            standard_deviation: deviation as f32,
            interval: [(area - margin) as u32, most as u32],
            confidence: (right / area) as f32,
        }
    };
    sampled.iter().map(of_label).collect()
}
