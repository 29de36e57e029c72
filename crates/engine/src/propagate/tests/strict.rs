use ndarray::Array2;
use proptest::prelude::*;

use super::*;
use crate::testing::scenes::{agreement, awkward, drawing, f_measure, grains, shifted};
use crate::testing::seeded;

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn any_template_keeps_its_topology(seed: u64, shift in [-6..7isize, -6..7isize], max_shift in prop::option::of(1..12u32)) {
        let labels = awkward(seed);
        let once = shifted(&labels, shift);
        let images = [drawing(&once, seed), drawing(&shifted(&once, shift), !seed)];
        for slice in run(&images, &[unseen(&labels)], Settings { max_shift, ..STRICT }) {
            prop_assert_eq!(naive::topology(&slice.labels), naive::topology(&labels));
            prop_assert_eq!(slice.events, []);
        }
    }
}

#[test]
fn grains_are_followed_and_keep_their_topology() {
    let (images, truths) = grains(1, 4);
    let slices = run(&images, &[template(1, &truths[1])], STRICT);
    assert_eq!(slices[1].labels, truths[1]);
    for (slice, truth) in slices.iter().zip(&truths) {
        assert_eq!(naive::topology(&slice.labels), naive::topology(&truths[1]));
        assert!(f_measure(&slice.labels, truth) > 0.92);
    }
    assert!(slices[2].report.energy.last() < slices[2].report.energy.first());
}

#[test]
fn a_junction_and_an_island_move_on_their_own() {
    let scene = |[column, row]: [usize; 2], island: usize| {
        Array2::from_shape_fn((60, 90), |(y, x)| match () {
            () if x.abs_diff(island).pow(2) + y.abs_diff(30).pow(2) < 100 => 4,
            () if x < column => 1,
            () => 2 + u32::from(y > row),
        })
        .mapv(Label)
    };
    let (before, after) = (scene([50, 28], 24), scene([54, 31], 21));
    let settings = Settings { boundary: Boundary::Bright, max_shift: Some(10), ..STRICT };
    let slices = run(&[drawing(&after, 1)], &[unseen(&before)], settings);
    assert!(agreement(&slices[0].labels, &after) > 0.99);
}

#[test]
fn a_raised_flag_stops_the_work() {
    let (images, truths) = grains(1, 2);
    let cancel = Cancel::default();
    cancel.raise();
    let stack = TestStack { images: &images, stored: BTreeMap::new(), finished: Mutex::default() };
    for settings in [STRICT, ADAPTIVE] {
        assert_eq!(propagate(&stack, &[template(0, &truths[0])], settings, &cancel), Err(Canceled));
    }
}
