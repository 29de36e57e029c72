use std::collections::HashSet;
use std::f64::consts::{FRAC_PI_8, SQRT_2};

use ndarray::{Array2, array, s};

use super::chain::{OFF_RIDGE, ON_RIDGE, PULL};
use super::spread::{Spread, Sweeps};
use super::*;
use crate::sample::tests::oracle::betti;
use crate::{Label, LabelMap};

/// The pieces and holes of each of three labels, and which of them touch.
fn topology(labels: &LabelMap) -> impl PartialEq + use<> {
    let rows = labels.windows((1, 2)).into_iter().chain(labels.windows((2, 1)));
    let pairs: HashSet<u32> = rows
        .map(|two| two.fold(0, |bits, label| bits | 1 << label.0))
        .filter(|bits: &u32| bits.count_ones() == 2)
        .collect();
    ([0, 1, 2].map(|label| betti(&labels.mapv(|one| one.0 == label))), pairs)
}

fn energy(labels: &LabelMap, start: &LabelMap, strength: &Array2<u8>) -> f64 {
    let line = |at| f64::from(OFF_RIDGE + (ON_RIDGE - OFF_RIDGE) * f32::from(strength[at]) / 255.0);
    let of_pixel = |((y, x), &label): ((usize, usize), &Label)| {
        let pairs = [
            ((y, x + 1), 1.0),
            ((y + 1, x), 1.0),
            ((y + 1, x + 1), SQRT_2),
            ((y + 1, x.wrapping_sub(1)), SQRT_2),
        ];
        let cut = pairs
            .into_iter()
            .filter(|&(at, _)| labels.get(at).is_some_and(|&other| other != label));
        let length: f64 =
            cut.map(|(at, apart)| FRAC_PI_8 / apart * (line((y, x)) + line(at)) / 2.0).sum();
        length + f64::from(PULL) * f64::from(label != start[(y, x)])
    };
    labels.indexed_iter().map(of_pixel).sum()
}

#[test]
fn three_labels_match_enumeration() {
    let strength = array![[255, 200, 255, 90], [255, 255, 180, 255], [140, 255, 255, 220]];
    let junction = array![[0, 0, 1, 1], [0, 0, 1, 1], [2, 2, 2, 2]];
    let stripes = array![[0, 1, 1, 2], [0, 1, 1, 2], [0, 1, 1, 2]];
    for start in [junction, stripes].map(|map| map.mapv(Label)) {
        let (mut seen, mut waiting) = (HashSet::from([start.clone()]), vec![start.clone()]);
        let (mut total, mut kept, mut area) = (0.0, Array2::<f64>::zeros(start.dim()), 0.0);
        let wanted = topology(&start);
        while let Some(labels) = waiting.pop() {
            let weight = (-energy(&labels, &start, &strength)).exp();
            total += weight;
            ndarray::azip!((kept in &mut kept, a in &labels, b in &start) *kept += weight * f64::from(a == b));
            area += weight * labels.iter().filter(|&&label| label.0 == 1).count() as f64;
            for (at, label) in ndarray::indices(start.dim())
                .into_iter()
                .flat_map(|at| [0, 1, 2].map(|label| (at, Label(label))))
            {
                let mut next = labels.clone();
                next[at] = label;
                if seen.insert(next.clone()) && topology(&next) == wanted {
                    waiting.push(next);
                }
            }
        }
        let schedule = Sweeps { warm_up: 100, counted: 65_000 };
        let found =
            Spread::sample(&Runs::new(start.view()), strength.view(), schedule, &Cancel::default())
                .unwrap();
        let errors = found.kept.mapv(f64::from) - kept / total;
        assert!(errors.iter().all(|error| error.abs() < 0.04), "{errors}");
        let mean =
            found.areas[&Label(1)].iter().sum::<u32>() as f64 / found.areas[&Label(1)].len() as f64;
        assert!((mean - area / total).abs() < 0.2, "{mean} against {}", area / total);
    }
}

/// Labels 1, 2 and 3 side by side, with boundaries at these columns.
fn stripes([first, second]: [usize; 2]) -> Runs {
    let label = |(_, x)| Label(1 + u32::from(x >= first) + u32::from(x >= second));
    Runs::new(Array2::from_shape_fn((40, 90), label).view())
}

fn ridges(columns: &[usize]) -> Array2<u8> {
    Array2::from_shape_fn((40, 90), |(_, x)| {
        255 * u8::from(columns.iter().any(|&at| (at - 1..=at).contains(&x)))
    })
}

fn assessed(strength: &Strength, predicted: [usize; 2], lineages: &Lineages) -> Uncertainty {
    let history = History { predicted: &stripes(predicted), lineages };
    assess(&stripes([30, 60]), strength, Some(history), &Cancel::default()).unwrap()
}

#[test]
fn a_boundary_that_the_image_does_not_show_is_less_sure() {
    let found = assessed(&ridges(&[30]), [30, 60], &Lineages::new());
    let doubt = |at: usize| (1.0 - &found.confidence.slice(s![.., at - 7..at + 7])).sum();
    assert!(doubt(60) > doubt(30), "{} against {}", doubt(60), doubt(30));
    assert!(found.confidence[(20, 10)] > 0.95 && found.boundary[(20, 10)] == 0.0);
    for segment in &found.segments {
        assert_eq!(segment.area, 1200);
        assert!(segment.interval[0] < 1200 && 1200 < segment.interval[1], "{segment:?}");
    }
}

#[test]
fn a_part_that_a_ridge_cuts_off_is_in_doubt() {
    let found = assessed(&ridges(&[8, 30, 60]), [30, 60], &Lineages::new());
    let doubt = |x: usize| 1.0 - found.confidence[(20, x)];
    assert!(doubt(3) > 2.0 * doubt(19), "{} against {}", doubt(3), doubt(19));
}

#[test]
fn doubt_about_an_id_is_passed_on() {
    let strength = ridges(&[30, 60]);
    // Label 2 has left most of its place, and taken over much of its neighbor's.
    let leap = assessed(&strength, [10, 38], &Lineages::new());
    let doubt = |lineages| 1.0 - assessed(&strength, [30, 60], lineages).confidence[(20, 45)];
    let none = Lineages::new();
    let (after, without) = (doubt(&leap.lineages), doubt(&none));
    assert!(after > 2.0 * without, "{after} against {without}");
}

#[test]
fn a_single_pixel_row_or_label_is_assessed() {
    for labels in [array![[7]], array![[1, 1, 2]], Array2::from_elem((70, 3), u32::MAX)] {
        let (strength, labels) = (Array2::zeros(labels.dim()), Runs::from(&labels.mapv(Label)));
        let history = History { predicted: &labels, lineages: &Lineages::new() };
        for history in [None, Some(history)] {
            let found = assess(&labels, &strength, history, &Cancel::default()).unwrap();
            assert!(found.confidence.iter().all(|sure| (0.0..=1.0).contains(sure)));
        }
    }
}
