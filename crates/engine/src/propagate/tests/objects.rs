use ndarray::Array2;
use rand::RngExt;

use super::*;
use crate::measure::Mistakes;
use crate::synth::{self, Scene};
use crate::testing::scenes::{generated, mistakes};

fn scene(scene: Scene, grain: f32, slices: usize) -> synth::Settings {
    synth::Settings {
        scene,
        grain,
        slices,
        width: 220,
        height: 180,
        spacing: 1.5,
        ..Default::default()
    }
}

fn propagated(settings: &synth::Settings) -> Mistakes {
    let (images, truths, parents) = generated(settings);
    let slices = run(&images, &[template(0, &truths[0])], ADAPTIVE);
    assert_events_replay(&slices);
    mistakes(slices.iter().map(|slice| &slice.labels), &truths, parents)
}

/// Discs of radius 9 at these `[x, y]`, numbered from 1, and their picture.
fn discs(centers: &[[usize; 2]]) -> (LabelMap, Image) {
    let labels = Array2::from_shape_fn((120, 160), |(y, x)| {
        let squares = centers
            .iter()
            .map(|center| center[0].abs_diff(x).pow(2) + center[1].abs_diff(y).pow(2));
        Label(squares.zip(1..).min().filter(|&(squared, _)| squared < 81).map_or(0, |(_, id)| id))
    });
    let image =
        Image::grey(crate::grid::gaussian(labels.mapv(|id| f32::from(id.0 > 0)).view(), 1.0));
    (labels, image)
}

#[test]
fn particles_nuclei_and_rods_stay_apart_on_their_background() {
    for (kind, grain) in [(Scene::Particles, 16.0), (Scene::Nuclei, 16.0), (Scene::Rods, 18.0)] {
        let found = propagated(&scene(kind, grain, 12));
        assert!(
            found.per_hundred() < 15.0 && found.background_error() < Some(0.12),
            "{kind:?}: {found:?}"
        );
    }
}

#[test]
fn faint_objects_that_were_drawn_are_not_swallowed() {
    let (mut images, mut truths, mut random) =
        (Vec::new(), Vec::new(), crate::sample::stream(1, 0));
    for frame in 0..4 {
        let center =
            |i: usize| [18 + i % 5 * 29 + frame * (i % 3), 16 + i / 5 * 28 + frame * (i % 2)];
        let labels = discs(&Vec::from_iter((0..20).map(center))).0;
        let light = labels.mapv(|id| if id.0 % 7 == 3 { 0.03 } else { f32::from(id.0 > 0) });
        let light = crate::grid::gaussian(light.view(), 1.0);
        images.push(Image::grey(light.mapv(|light| light + random.random_range(0.0..0.02))));
        truths.push(labels);
    }
    let slices = run(&images, &[template(0, &truths[0])], ADAPTIVE);
    let found = mistakes(slices.iter().map(|slice| &slice.labels), &truths, Default::default());
    assert_eq!(found.per_hundred(), 0.0, "{found:?}");
}

#[test]
fn spots_are_followed_further_than_their_own_width() {
    let found = propagated(&scene(Scene::Spots, 7.0, 8));
    assert!(found.true_segments > 40 && found.per_hundred() < 20.0, "{found:?}");
}

#[test]
fn an_object_appears_and_two_that_touch_with_no_line_stay_two() {
    let frames: Vec<_> = (0..6)
        .map(|i| discs(&[[35 + 3 * i, 60], [81 - 3 * i, 60], [130, 30]][..2 + usize::from(i > 1)]))
        .collect();
    let images: Vec<Image> = frames.iter().map(|frame| frame.1.clone()).collect();
    for (slice, (truth, _)) in
        run(&images, &[template(0, &frames[0].0)], ADAPTIVE).iter().zip(&frames)
    {
        assert_eq!(slice.report.flag, None);
        assert!(
            crate::testing::scenes::agreement(&slice.labels, truth) > 0.995,
            "{}",
            slice.report.slice
        );
        assert_eq!(naive::ids(&slice.labels), naive::ids(truth));
    }
}

#[test]
fn a_few_drawn_nuclei_are_followed_and_the_rest_stay_background() {
    let (images, truths, _) = generated(&scene(Scene::Nuclei, 14.0, 5));
    let is_inner = |id: &Label| {
        truths.iter().all(|truth| truth.iter().filter(|&other| other == id).count() > 120)
    };
    let drawn: Vec<Label> =
        naive::ids(&truths[0]).into_iter().skip(1).filter(is_inner).take(5).collect();
    let few: Vec<LabelMap> = truths
        .iter()
        .map(|truth| truth.mapv(|id| if drawn.contains(&id) { id } else { Label(0) }))
        .collect();
    let found = arrays(&images, &[template(0, &few[0])], ADAPTIVE).unwrap();
    assert!(found.summary.partial);
    assert_eq!(
        mistakes(found.slices.iter().map(|slice| &slice.labels), &few, BTreeMap::new())
            .per_hundred(),
        0.0
    );
}

#[test]
fn a_thin_background_stays_one() {
    let (images, truths) = crate::testing::scenes::grains(3, 5);
    let is_rim = |(y, x): (usize, usize)| y.min(159 - y).min(x).min(223 - x) < 4;
    let framed = |image: &Image| {
        Image::grey(Array2::from_shape_fn(image.dim(), |at| {
            if is_rim(at) { 120.0 } else { image.plane(0)[at] }
        }))
    };
    let labels =
        Array2::from_shape_fn(
            truths[0].dim(),
            |at| if is_rim(at) { Label(0) } else { truths[0][at] },
        );
    let last = run(&Vec::from_iter(images.iter().map(framed)), &[template(0, &labels)], ADAPTIVE)
        .pop()
        .unwrap();
    let kept = labels
        .iter()
        .zip(&last.labels)
        .filter(|(drawn, _)| drawn.0 == 0)
        .map(|(_, found)| f32::from(found.0 == 0));
    assert!(ndarray::Array1::from_iter(kept).mean() > Some(0.85));
}
