//! A result against the truth (Waggoner et al. 2015, section 4.1).

use serde::{Deserialize, Serialize};

use super::TopologyDifferences;
use crate::LabelMap;
use crate::labels::{Overlaps, Runs};

/// One slice's scores. A segment is a 4-connected piece of a label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct Scores {
    /// The share of the result's boundary pixels that have a true one within the tolerance.
    pub precision: f64,
    /// The share of the true boundary pixels that have one of the result's within the tolerance.
    pub recall: f64,
    pub f: f64,
    pub segments: usize,
    pub true_segments: usize,
    /// True segments less the result's: above 0 is undersegmented.
    pub cardinality_difference: i64,
    /// In bits; the sum of the next two.
    pub variation_of_information: f64,
    /// From true segments that the result divides.
    pub split_bits: f64,
    /// From true segments that the result joins.
    pub merge_bits: f64,
    pub topology: TopologyDifferences,
}

/// Means over slices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct MeanScores {
    pub precision: f64,
    pub recall: f64,
    pub f: f64,
    pub cardinality_difference: f64,
    pub variation_of_information: f64,
    pub topology_differences: f64,
}

impl MeanScores {
    pub fn of(slices: &[Scores]) -> Self {
        let mean =
            |score: fn(&Scores) -> f64| slices.iter().map(score).sum::<f64>() / slices.len() as f64;
        Self {
            precision: mean(|slice| slice.precision),
            recall: mean(|slice| slice.recall),
            f: mean(|slice| slice.f),
            cardinality_difference: mean(|slice| slice.cardinality_difference as f64),
            variation_of_information: mean(|slice| slice.variation_of_information),
            topology_differences: mean(|slice| slice.topology.total as f64),
        }
    }
}

/// Compares two maps of one size. Boundaries agree within `tolerance` pixels; the paper uses 3.
pub fn score(result: &LabelMap, truth: &LabelMap, tolerance: f64) -> Scores {
    assert_eq!(result.dim(), truth.dim(), "only maps of one size can be compared");
    let (ours, theirs) = (Runs::new(result.view()), Runs::new(truth.view()));
    let (found, wanted) = (boundary_pixels(&ours), boundary_pixels(&theirs));
    let (precision, recall) =
        (share_near(&found, &wanted, tolerance), share_near(&wanted, &found, tolerance));

    let (our_pieces, their_pieces) = (ours.pieces().0, theirs.pieces().0);
    let overlaps = Overlaps::of(&our_pieces.map, &their_pieces.map);
    let [merge_bits, split_bits] = [0, 1].map(|side| {
        let bits = overlaps.iter().map(|overlap| {
            let (shared, areas) = (f64::from(overlap.shared), <[u32; 2]>::from(overlap.areas));
            shared * (f64::from(areas[side]) / shared).log2()
        });
        bits.sum::<f64>() / result.len() as f64
    });
    Scores {
        precision,
        recall,
        f: 2.0 * precision * recall / (precision + recall).max(f64::MIN_POSITIVE),
        segments: our_pieces.count,
        true_segments: their_pieces.count,
        cardinality_difference: their_pieces.count as i64 - our_pieces.count as i64,
        variation_of_information: split_bits + merge_bits,
        split_bits,
        merge_bits,
        topology: TopologyDifferences::between(ours, theirs),
    }
}

/// For each row, the columns in order of the pixels that differ from the next to the right or below.
fn boundary_pixels(runs: &Runs) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); runs.dim().0];
    runs.for_each_border(|border| rows[border.span.y].extend(border.span.x));
    for row in &mut rows {
        row.sort();
        row.dedup();
    }
    rows
}

/// The share of `pixels` within `tolerance` of one of `targets`. Of none, none is wrong.
fn share_near(pixels: &[Vec<usize>], targets: &[Vec<usize>], tolerance: f64) -> f64 {
    let reaches = (0..=(tolerance as usize).min(targets.len()))
        .map(|dy| (tolerance.powi(2) - (dy * dy) as f64).sqrt() as usize);
    let reaches: Vec<usize> = reaches.collect();
    let is_near = |x: usize, y: usize| {
        reaches.iter().enumerate().any(|(dy, &reach)| {
            [y.wrapping_sub(dy), y + dy].into_iter().filter_map(|y| targets.get(y)).any(|row| {
                let first = row.partition_point(|&other| other < x.saturating_sub(reach));
                row.get(first).is_some_and(|&other| other.abs_diff(x) <= reach)
            })
        })
    };
    let near =
        pixels.iter().enumerate().map(|(y, row)| row.iter().filter(|&&x| is_near(x, y)).count());
    match pixels.iter().map(Vec::len).sum::<usize>() {
        0 => 1.0,
        count => near.sum::<usize>() as f64 / count as f64,
    }
}
