//! The nearest point to each pixel, by the lower envelope of parabolas (Felzenszwalb and Huttenlocher 2012).

use std::collections::BTreeMap;

use ndarray::Array2;

use super::Click;
use crate::{Label, LabelMap};

/// Each pixel gets the label of the nearest of `points`, of which there is at least one.
pub fn voronoi(points: &[Click], (height, width): (usize, usize)) -> LabelMap {
    let mut columns: BTreeMap<u32, BTreeMap<u32, Label>> = BTreeMap::new();
    for point in points {
        columns.entry(point.x).or_default().insert(point.y, point.label);
    }
    let mut labels = Array2::default((height, width));
    // Where each parabola starts to be lowest, its column, its height at column 0, and its label.
    let mut envelope: Vec<(f64, f64, f64, Label)> = Vec::new();
    for (y, mut row) in (0u32..).zip(labels.rows_mut()) {
        envelope.clear();
        for (&x, column) in &columns {
            let around = column.range(..y).next_back().into_iter().chain(column.range(y..).next());
            let Some((&nearest, &label)) = around.min_by_key(|(other, _)| other.abs_diff(y)) else {
                continue;
            };
            let (x, rise) = (f64::from(x), f64::from(nearest.abs_diff(y)));
            let (level, mut start) = (x * x + rise * rise, f64::MIN);
            while let Some(&(last_start, last_x, last_level, _)) = envelope.last() {
                start = (level - last_level) / (2.0 * (x - last_x));
                if start > last_start {
                    break;
                }
                envelope.pop();
            }
            envelope.push((start, x, level, label));
        }
        let mut lowest = 0;
        for (x, out) in row.iter_mut().enumerate() {
            while envelope.get(lowest + 1).is_some_and(|next| next.0 < x as f64) {
                lowest += 1;
            }
            *out = envelope[lowest].3;
        }
    }
    labels
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]
        #[test]
        fn every_pixel_gets_a_nearest_point(spots in prop::collection::btree_set((0u32..23, 0u32..17), 1..12)) {
            let points: Vec<Click> = spots.iter().zip(0..).map(|(&(x, y), label)| Click { x, y, label: Label(label) }).collect();
            for ((y, x), &label) in voronoi(&points, (17, 23)).indexed_iter() {
                let distance = |point: &Click| point.x.abs_diff(x as u32).pow(2) + point.y.abs_diff(y as u32).pow(2);
                prop_assert_eq!(Some(distance(&points[label.0 as usize])), points.iter().map(distance).min());
            }
        }
    }
}
