use ndarray::{Array2, s};
use proptest::prelude::*;

use super::*;
use crate::testing::scenes::{agreement, awkward, drawing, f_measure, grains, shifted};
use crate::testing::seeded;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn events_replay_for_any_template(seed: u64, shift in [-4..5isize, -4..5isize], start in 0..3usize) {
        let labels = awkward(seed);
        let images = [labels.clone(), shifted(&labels, shift), shifted(&labels, [9, 0])];
        let images = images.map(|labels| drawing(&labels, seed));
        assert_events_replay(&run(&images, &[template(start, &labels)], ADAPTIVE));
    }
}

#[test]
fn grains_are_born_and_die_and_no_id_comes_back() {
    let (images, truths) = grains(2, 12);
    let slices = run(&images, &[template(3, &truths[3])], ADAPTIVE);
    assert_events_replay(&slices);
    for (slice, truth) in slices.iter().zip(&truths) {
        assert!(f_measure(&slice.labels, truth) > 0.92, "slice {}", slice.report.slice);
    }
    let events: Vec<&Event> = slices.iter().flat_map(|slice| &slice.events).collect();
    for kind in [EventKind::Birth, EventKind::Death, EventKind::Swap] {
        assert!(events.iter().any(|event| event.kind == kind), "{kind:?}");
    }
    let mut seen = naive::ids(&slices[0].labels);
    assert!(events.iter().flat_map(|event| &event.born).all(|&id| seen.insert(id)));
}

#[test]
fn a_line_on_one_slice_is_a_scratch_and_one_that_lasts_is_a_split() {
    let tiles = Array2::from_shape_fn((160, 200), |(y, x)| Label((y / 40 * 5 + x / 40) as u32));
    let mut split = tiles.clone();
    split.slice_mut(s![40..80, 100..120]).fill(Label(99));
    let segments = |scenes: [&LabelMap; 5]| -> Vec<usize> {
        let images: Vec<Image> =
            scenes.iter().zip(0..).map(|(scene, seed)| drawing(scene, seed)).collect();
        run(&images, &[template(0, &tiles)], ADAPTIVE)
            .iter()
            .map(|slice| slice.report.segments)
            .collect()
    };
    assert_eq!(segments([&tiles, &tiles, &split, &tiles, &tiles]), [20; 5]);
    assert_eq!(segments([&tiles, &tiles, &split, &split, &split]), [20, 20, 21, 21, 21]);
}

#[test]
fn a_jump_of_the_stage_is_measured_and_followed() {
    let (images, truths) = grains(3, 2);
    let jumped = Image::grey(shifted(&images[1].plane(0).to_owned(), [31, -17]));
    for settings in [ADAPTIVE, STRICT] {
        let slices =
            run(&[images[0].clone(), jumped.clone()], &[template(0, &truths[0])], settings);
        let [dx, dy] = slices[1].report.shift;
        assert!((dx - 31.0).abs() < 2.5 && (dy + 17.0).abs() < 2.5, "{dx} {dy}");
        let [found, truth] = [&slices[1].labels, &shifted(&truths[1], [31, -17])];
        let [found, truth] = [found, truth].map(|map| map.slice(s![..130, 31..180]).to_owned());
        assert!(agreement(&found, &truth) > 0.85, "{settings:?}");
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let (images, truths) = grains(4, 7);
    for settings in [ADAPTIVE, STRICT] {
        let [one, five] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| run(&images, &[template(2, &truths[2])], settings))
        });
        assert!(one == five);
    }
}
