//! Measurements and scores against slow, plain definitions.

use std::collections::BTreeSet;

use ndarray::{Array2, array, s};
use rand::RngExt;

use crate::measure::{Crossings, Grains, MatchedBy, Measurements, Sizes, score};
use crate::testing::naive;
use crate::testing::scenes::random;
use crate::{Label, LabelMap};

const SIDES: [(isize, isize); 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];
const CORNERS: [(isize, isize); 4] = [(1, 1), (1, -1), (-1, 1), (-1, -1)];

fn step((y, x): (usize, usize), (dy, dx): (isize, isize)) -> (usize, usize) {
    (y.wrapping_add_signed(dy), x.wrapping_add_signed(dx))
}

/// Twelve squares of 8 pixels, numbered from 1.
fn grid() -> LabelMap {
    LabelMap::from_shape_fn((24, 32), |(y, x)| Label((1 + x / 8 + 4 * (y / 8)) as u32))
}

/// Small maps of few ids, full of specks, holes and corners.
fn tangles() -> impl Iterator<Item = LabelMap> {
    let mut random = random(1);
    (0..150).map(move |_| {
        let (dim, ids) = ([(); 2].map(|()| random.random_range(1..14)), random.random_range(1..5));
        LabelMap::from_shape_simple_fn(dim, || {
            Label(random.random_range(0..ids).min(random.random_range(0..ids)))
        })
    })
}

#[test]
fn segments_agree_with_counting_pixels() {
    for labels in tangles() {
        for segment in Measurements::of(&labels).segments {
            let own = labels.mapv(|id| id == segment.label);
            let pixels: Vec<_> =
                own.indexed_iter().filter(|(_, own)| **own).map(|(at, _)| at).collect();
            let beyond = |steps: &[(isize, isize)]| -> Vec<Option<Label>> {
                let around =
                    pixels.iter().flat_map(|&at| steps.iter().map(move |&by| step(at, by)));
                around
                    .map(|at| labels.get(at).copied())
                    .filter(|&id| id != Some(segment.label))
                    .collect()
            };
            let mut rest = Array2::from_elem((own.nrows() + 2, own.ncols() + 2), true);
            rest.slice_mut(s![1..=own.nrows(), 1..=own.ncols()]).assign(&!&own);

            assert_eq!(segment.area as usize, pixels.len());
            assert_eq!(
                segment.centroid[0],
                pixels.iter().map(|at| at.1 as f64).sum::<f64>() / pixels.len() as f64
            );
            assert_eq!(segment.outline.sides() as usize, beyond(&SIDES).len());
            assert_eq!(segment.outline.diagonal as usize, beyond(&CORNERS).len());
            assert_eq!(segment.touches_edge, beyond(&SIDES).contains(&None));
            assert_eq!(
                segment.neighbors,
                beyond(&SIDES).iter().flatten().collect::<BTreeSet<_>>().len()
            );
            assert_eq!(segment.holes, naive::pieces(rest, true) - 1);
            assert_eq!(segment.pieces, naive::pieces(own, false));
        }
    }
}

#[test]
fn a_circle_has_its_perimeter_on_oblong_pixels_too() {
    for height in [1.0, 3.0] {
        let inside =
            |(y, x): (usize, usize)| (x as f64 - 100.0).hypot(y as f64 * height - 100.0) < 90.0;
        let outline: Crossings =
            Measurements::of(&LabelMap::from_shape_fn((200, 200), |at| Label(inside(at).into())))
                .segments[1]
                .outline;
        assert!(
            (outline.length([1.0, height]) / (180.0 * std::f64::consts::PI) - 1.0).abs() < 0.01
        );
    }
}

#[test]
fn grains_have_faces_within_and_between_slices() {
    let mut grains = Grains::default();
    let around = |middle| array![[1, 1, 1], [1, middle, 1], [1, 1, 1]].mapv(Label);
    [around(2), around(3), around(3), around(1)].iter().for_each(|slice| grains.add_slice(slice));
    let found = grains
        .finish()
        .into_iter()
        .map(|g| (g.label.0, g.volume, g.first_slice, g.last_slice, g.faces, g.touches_edge));
    assert!(found.eq([(1, 33, 0, 3, 2, true), (2, 1, 0, 0, 2, true), (3, 2, 1, 2, 2, false)]));
}

#[test]
fn grain_size_follows_astm_e112() {
    // The standard's table gives G = 8 for 1,984 grains to the square millimeter.
    let mut sizes = Sizes::default();
    sizes.add_slice(&Measurements::of(&grid()));
    let pixel = ((2.0 + 10.0 / 2.0) / 1984.0 * 1e6 / 768.0f64).sqrt();
    assert!((sizes.grain_size([pixel; 2]).planimetric - 8.0).abs() < 0.001);
}

#[test]
fn boundary_scores_agree_with_comparing_all_pixels() {
    let boundary = |labels: &LabelMap| -> Vec<(usize, usize)> {
        let differs = |at, id| {
            SIDES[..2].iter().any(|&by| labels.get(step(at, by)).is_some_and(|other| other != id))
        };
        labels.indexed_iter().filter(|&(at, id)| differs(at, id)).map(|(at, _)| at).collect()
    };
    for (labels, tolerance) in tangles().zip([0.0, 1.0, 1.5, 3.0].into_iter().cycle()) {
        let truth = LabelMap::from_shape_fn(labels.dim(), |(y, x)| Label(u32::from(2 * x > y + 4)));
        let (found, wanted) = (boundary(&labels), boundary(&truth));
        let is_near = |a: &&(usize, usize)| {
            wanted
                .iter()
                .any(|b| (a.0 as f64 - b.0 as f64).hypot(a.1 as f64 - b.1 as f64) <= tolerance)
        };
        let share = if found.is_empty() {
            1.0
        } else {
            found.iter().filter(is_near).count() as f64 / found.len() as f64
        };
        assert_eq!(score(&labels, &truth, tolerance).precision, share);
        assert_eq!(score(&truth, &labels, tolerance).recall, share);
    }
}

#[test]
fn a_merge_shows_in_every_score_whatever_the_numbering() {
    let merged = grid().mapv(|id| if id.0 == 2 { Label(1) } else { id });
    for (labels, matched_by) in
        [(merged.clone(), MatchedBy::Id), (merged.mapv(|id| Label(13 - id.0)), MatchedBy::Overlap)]
    {
        let scores = score(&labels, &grid(), 0.0);
        assert_eq!(
            (scores.precision, scores.cardinality_difference, scores.split_bits),
            (1.0, 1, 0.0)
        );
        assert!(scores.recall < 1.0 && (scores.merge_bits - 2.0 / 12.0).abs() < 1e-12);
        let topology = scores.topology;
        assert_eq!(topology.matched_by, matched_by);
        assert_eq!(
            (topology.missing_labels, topology.missing_adjacencies, topology.extra_adjacencies),
            (1, 3, 2)
        );
    }
}

#[test]
fn equal_ids_far_apart_are_not_partners() {
    let swapped = grid().mapv(|Label(id)| Label(if id == 1 || id == 12 { 13 - id } else { id }));
    let topology = score(&swapped, &grid(), 0.0).topology;
    assert_eq!((topology.matched_by, topology.total), (MatchedBy::Id, 0));
}
