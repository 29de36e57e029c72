use ndarray::{Array2, s};

use super::*;
use crate::synth::{self, Scene};
use crate::testing::scenes::{agreement, drawing, generated, grains};

fn flags(slices: &[Slice]) -> Vec<Option<Flag>> {
    slices.iter().map(|slice| slice.report.flag).collect()
}

fn only(slice: usize, flag: Flag, count: usize) -> Vec<Option<Flag>> {
    (0..count).map(|at| (at == slice).then_some(flag)).collect()
}

/// The middle of a map as a stage shows it that has turned, zoomed and moved to the right. Beyond the map is `void`.
fn posed<T: Copy>(map: &Array2<T>, [turn, zoom, jump]: [f32; 3], void: T) -> Array2<T> {
    let (sin, cos) = turn.to_radians().sin_cos();
    Array2::from_shape_fn((200, 200), |(y, x)| {
        let [x, y] = [x, y].map(|at| (at as f32 - 99.5) / zoom);
        let at = [
            cos * y - sin * x + map.nrows() as f32 / 2.0,
            cos * x + sin * y + jump + map.ncols() as f32 / 2.0,
        ];
        map.get(at.map(|at| at.floor() as isize as usize)).copied().unwrap_or(void)
    })
}

#[test]
fn a_slice_that_does_not_continue_the_stack_is_flagged_and_bridged() {
    let nuclei = synth::Settings {
        scene: Scene::Nuclei,
        width: 224,
        height: 160,
        grain: 16.0,
        slices: 6,
        ..Default::default()
    };
    let (cells, cell_truths, _) = generated(&nuclei);
    for (images, truths) in [grains(6, 6), (cells, cell_truths)] {
        let good = images[2].plane(0);
        let mut skipped = images.clone();
        skipped.remove(2);
        let best =
            agreement(&run(&skipped, &[template(0, &truths[0])], ADAPTIVE)[4].labels, &truths[5]);
        for (flag, bad) in [
            (Flag::Foreign, 255.0 - &good),
            (Flag::Foreign, good.slice(s![..;-1, ..]).to_owned()),
            (Flag::Foreign, good.slice(s![..;-1, ..;-1]).to_owned()),
            (Flag::Duplicate, images[1].plane(0).to_owned()),
        ] {
            let mut images = images.clone();
            images[2] = Image::grey(bad);
            let slices = run(&images, &[template(0, &truths[0])], ADAPTIVE);
            assert_eq!(flags(&slices), only(2, flag, 6));
            assert_eq!(slices[2].labels, slices[1].labels);
            assert!(flag == Flag::Duplicate || slices[2].report.quality == 0.0);
            assert!(agreement(&slices[5].labels, &truths[5]) > best - 0.02);
            assert_events_replay(&slices);
        }
        let mut images = images.clone();
        images[2] = Image::grey(255.0 - &good);
        assert_eq!(
            flags(&run(&images, &[template(0, &truths[0])], STRICT)),
            only(2, Flag::Foreign, 6)
        );
    }
}

#[test]
fn jumps_turns_and_zooms_are_followed() {
    let (images, truths, _) = generated(&synth::Settings {
        width: 400,
        height: 300,
        slices: 4,
        grain: 24.0,
        ..Default::default()
    });
    for pose in
        [[0.0, 1.0, 95.0], [20.0, 1.0, 10.0], [-90.0, 1.0, 0.0], [0.0, 1.3, 0.0], [3.0, 0.8, 0.0]]
    {
        let at = |slice: usize| if slice < 2 { [0.0, 1.0, 0.0] } else { pose };
        let seen =
            Vec::from_iter((0..4).map(|slice| {
                Image::grey(posed(&images[slice].plane(0).to_owned(), at(slice), 0.0))
            }));
        let [first, last] = [0, 3].map(|slice| posed(&truths[slice], at(slice), Label(0)));
        let slices = run(&seen, &[template(0, &first)], ADAPTIVE);
        assert_eq!(flags(&slices), [None; 4], "{pose:?}");
        let SliceReport { turn, zoom, .. } = slices[2].report;
        assert!(
            (turn.unwrap() - pose[0]).abs() < 2.0 && (zoom.unwrap() - pose[1]).abs() < 0.04,
            "{turn:?} {zoom:?}"
        );
        let known = naive::ids(&first);
        let lasting = last.iter().zip(&slices[3].labels).filter(|(id, _)| known.contains(id));
        let kept = lasting.clone().filter(|(id, found)| id == found).count();
        assert!(kept * 100 > 80 * lasting.count(), "{pose:?}");
        assert_events_replay(&slices);
    }
}

#[test]
fn where_continuity_is_lost_it_says_so_and_all_ids_are_new() {
    let ((mut images, truths), (others, other_truths)) = (grains(1, 3), grains(2, 3));
    images.extend(others);
    let slices = run(&images, &[template(0, &truths[0])], ADAPTIVE);
    assert_eq!(flags(&slices), only(3, Flag::Break, 6));
    let earlier = slices[..3].iter().flat_map(|slice| naive::ids(&slice.labels)).max();
    assert!(naive::ids(&slices[3].labels).first().copied() > earlier);
    assert!(
        slices[3]
            .events
            .iter()
            .all(|event| matches!(event.kind, EventKind::Birth | EventKind::Death))
    );
    assert!(crate::testing::scenes::f_measure(&slices[5].labels, &other_truths[2]) > 0.92);
    assert_events_replay(&slices);
}

#[test]
fn black_margins_are_missing_data() {
    let settings = synth::Settings { width: 280, height: 280, slices: 5, ..Default::default() };
    let (images, truths, _) = generated(&settings);
    let poses =
        [[0.0, 1.0, 9.0], [2.0, 1.0, -8.0], [0.0, 1.0, 25.0], [0.0, 1.0, 0.0], [-3.0, 1.0, 6.0]];
    let stack = |within: std::ops::Range<usize>| -> (Vec<_>, Vec<_>) {
        let part = s![within.clone(), within];
        let section = |slice: usize| {
            let image = posed(&(&images[slice].plane(0).slice(part) + 1.0), poses[slice], 0.0);
            (
                Image::grey(image),
                posed(&truths[slice].slice(part).to_owned(), poses[slice], Label(0)),
            )
        };
        (0..5).map(section).unzip()
    };
    // The grains in the middle stay in view, and do as well as with no margins.
    let in_middle = |slices: &[Slice], truths: &[LabelMap]| {
        let middle = |labels: &LabelMap| labels.slice(s![40..160, 40..160]).to_owned();
        (1..5).map(|at| agreement(&middle(&slices[at].labels), &middle(&truths[at]))).sum::<f64>()
            / 4.0
    };
    let (whole, truths) = stack(0..280);
    let usual = in_middle(&run(&whole, &[template(0, &truths[0])], ADAPTIVE), &truths);
    let (seen, truths) = stack(40..240);
    // The template leaves its own margin 0, or calls it a grain.
    for margin in [Label(0), Label(9000)] {
        let first = truths[0].mapv(|id| if id == Label(0) { margin } else { id });
        let slices = run(&seen, &[template(0, &first)], ADAPTIVE);
        assert_eq!(flags(&slices), [None; 5]);
        for (slice, truth) in slices.iter().zip(&truths).skip(1) {
            let [found, wanted] =
                [&slice.labels, truth].map(|labels| labels.mapv(|id| Label(id.0.min(1))));
            assert!(agreement(&found, &wanted) > 0.995, "{margin} on {}", slice.report.slice);
            let missing = wanted.mapv(|id| (1 - id.0) as f32).mean().unwrap();
            assert!((slice.report.missing - missing).abs() < 1e-3);
        }
        let now = in_middle(&slices, &truths);
        assert!(now > usual - 0.03, "{now} from {usual}");
    }
}

#[test]
fn slow_and_harmless_changes_raise_no_flag() {
    let (images, truths) = grains(3, 12);
    let changes: [fn(&Image, f32) -> Array2<f32>; 3] = [
        |image, slice| crate::grid::gaussian(image.plane(0), 0.15 * slice),
        |image, slice| &image.plane(0) * 0.7f32.powf(slice),
        |image, slice| &image.plane(0) * if slice < 5.0 { 1.0 } else { 3.0 },
    ];
    for change in changes {
        let images = Vec::from_iter(
            images.iter().zip(0..).map(|(image, slice)| Image::grey(change(image, slice as f32))),
        );
        assert_eq!(flags(&run(&images, &[template(0, &truths[0])], ADAPTIVE)), [None; 12]);
    }
}

#[test]
fn one_disc_on_black_has_no_fault_wherever_it_is() {
    let statistics = |place: usize| {
        let disc = |(y, x): (usize, usize)| {
            y.abs_diff(300).pow(2) + x.abs_diff(100 + 3 * place).pow(2) < 196
        };
        let image = Array2::from_shape_fn((600, 1000), |at| f32::from(disc(at)));
        crate::evidence::ImageStatistics::of(&Image::grey(image))
    };
    let all = Vec::from_iter((0..40).map(statistics));
    assert!(all.iter().all(|one| all.iter().all(|good| one.fault(good).is_none())));
}

#[test]
fn a_template_that_does_not_fit_is_named_with_what_would() {
    let (images, truths, _) =
        generated(&synth::Settings { width: 160, height: 160, slices: 7, ..Default::default() });
    let first = &truths[0];
    for (labels, misfit) in [
        (first.view(), None),
        (first.slice(s![..;-1, ..]), Some(Misfit::Turned(Turn::Flipped))),
        (first.t(), Some(Misfit::Turned(Turn::Transposed))),
        (first.t().slice_move(s![..;-1, ..]), Some(Misfit::Turned(Turn::Clockwise))),
        (truths[1].view(), Some(Misfit::OtherSlice(1))),
        (truths[6].view(), Some(Misfit::OtherSlice(6))),
        (grains(9, 1).1[0].slice(s![.., ..160]), Some(Misfit::Unrelated)),
        (LabelMap::default((160, 160)).view(), Some(Misfit::Empty)),
    ] {
        let found =
            arrays(&images, &[template(0, &labels.as_standard_layout().into_owned())], STRICT)
                .unwrap();
        assert_eq!(found.summary.misfits, Vec::from_iter(misfit.map(|misfit| (Some(0), misfit))));
    }
}

#[test]
fn a_partial_template_beside_a_whole_one_is_named() {
    let (images, truths) = grains(2, 4);
    let drawn = [[40, 50], [100, 60], [70, 150]].map(|at| truths[3][at]);
    let few = truths[3].mapv(|id| if drawn.contains(&id) { id } else { Label(0) });
    let found = arrays(&images, &[template(0, &truths[0]), template(3, &few)], ADAPTIVE).unwrap();
    assert_eq!(found.summary.misfits, [(Some(3), Misfit::Unlike)]);
}

#[test]
fn ordinary_pairs_are_not_taken_for_stereo_and_motion_overrules() {
    let comb = Array2::from_shape_fn((150, 240), |(y, x)| {
        Label((1 + y / 21 * 20 + (x + 12 * (y / 21 % 2)) / 24) as u32)
    });
    let (images, truths) = grains(4, 1);
    let stretched = crate::grid::resized(images[0].plane(0), (160, 240)).slice_move(s![.., 8..232]);
    let method = |images: &[Image], labels: &LabelMap, motion| {
        run(images, &[template(0, labels)], Settings { motion, ..ADAPTIVE })[1].report.method
    };
    assert_ne!(
        method(&[drawing(&comb, 1), drawing(&comb, 2)], &comb, MotionKind::Auto),
        Some(Method::Stereo)
    );
    let pair = [images[0].clone(), Image::grey(stretched)];
    assert_eq!(method(&pair, &truths[0], MotionKind::Auto), Some(Method::Segmented));
    let three = [pair[0].clone(), pair[1].clone(), pair[0].clone()];
    assert_eq!(method(&three, &truths[0], MotionKind::Stereo), Some(Method::Stereo));
}
