use ndarray::{Array2, s};
use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::Image;
use crate::grid::Region;
use crate::labels::{Mark, Regions, Runs};
use crate::testing::scenes::{grains, random};
use crate::testing::{naive, seeded};

fn sparse(dim: (usize, usize), seed: u64) -> Strength {
    let mut random = random(seed);
    Array2::from_shape_fn(dim, |_| if random.random_bool(0.03) { random.random() } else { 0 })
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn distances_are_exact_within_reach(seed: u64, dim in (1..24usize, 1..40usize), radius in 0..12usize) {
        let marks = sparse(dim, seed);
        for ((y, x), &found) in squared_distances(&marks, radius).indexed_iter() {
            let marked = marks.indexed_iter().filter(|(_, mark)| **mark > 0);
            let exact = marked.map(|((row, column), _)| row.abs_diff(y).pow(2) + column.abs_diff(x).pow(2)).min();
            let beyond = radius * radius + 1;
            prop_assert_eq!(usize::from(found).min(beyond), exact.unwrap_or(beyond).min(beyond));
        }
    }

    #[test]
    fn widening_fades_with_each_step(seed: u64, dim in (1..16usize, 1..40usize)) {
        let strength = sparse(dim, seed);
        for ((y, x), &found) in widened(&strength).indexed_iter() {
            let faded = strength.indexed_iter().filter_map(|((row, column), value)| {
                let steps = row.abs_diff(y) + column.abs_diff(x);
                (steps <= 4).then(|| value.saturating_sub(15 * steps as u8))
            });
            prop_assert_eq!(Some(found), faded.max());
        }
    }

    #[test]
    fn every_fragment_is_in_one_piece(seed: u64, dim in (1..30usize, 1..80usize)) {
        let Regions { map, count } = fragments(&[(&sparse(dim, seed), 1.0)], None).0;
        let shapes = naive::topology(&map.to_array()).shapes;
        prop_assert!(shapes.keys().copied().eq(Region::all(count)));
        prop_assert!(shapes.values().all(|shape| shape[0] == 1));
    }
}

#[test]
fn bands_leave_no_seam() {
    let (image, labels) = grains(1, 1);
    let tall = Array2::from_shape_fn((1440, 224), |(y, x)| image[0].plane(0)[(y % 160, x)]);
    let marks = &Runs::from(&labels[0]).map(Mark::Segment);
    let detector =
        Detector::learn(&[Lesson { image: &image[0], marks }], Boundary::Auto, Effort::Full, 1.0);
    let strength = detector.detect(&Image::grey(tall), &ImageStatistics::of(&image[0])).strength;
    let lines = outline(&fragments(&[(&strength, 1.0)], None).0.map);
    // The first seam is at row 480, and the image repeats every 160.
    for map in [strength, lines] {
        assert_eq!(map.slice(s![400..560, ..]), map.slice(s![240..400, ..]));
    }
}
