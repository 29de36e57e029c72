use ndarray::{Array2, s};
use rand::RngExt;

use super::*;
use crate::grid::resized;
use crate::labels::Runs;
use crate::synth::{self, Scene};
use crate::testing::scenes::{agreement, drawing, generated, grains, mistakes, random};

fn rate(slices: impl IntoIterator<Item = LabelMap>, truths: &[LabelMap]) -> f64 {
    mistakes(&Vec::from_iter(slices), truths, BTreeMap::new()).per_hundred()
}

fn labeled(images: &[Image], labels: &LabelMap) -> Vec<LabelMap> {
    run(images, &[template(0, labels)], ADAPTIVE).into_iter().map(|slice| slice.labels).collect()
}

#[test]
fn images_that_differ_only_by_noise_give_the_same_labels_and_no_events() {
    // The smallest grains are enlarged, and the largest reduced.
    for grain in [12.0, 28.0, 60.0] {
        let settings =
            synth::Settings { width: 224, height: 160, slices: 2, grain, ..Default::default() };
        let ((images, truths, _), mut noise) = (generated(&settings), random(1));
        let mut noisy = |slice: usize| {
            Image::grey(images[slice].plane(0).mapv(|value| value + noise.random_range(-6.0..6.0)))
        };
        let slices = run(&[0, 0, 0, 1, 1].map(&mut noisy), &[template(0, &truths[0])], ADAPTIVE);
        let methods = slices.iter().map(|slice| slice.report.method.unwrap());
        assert!(methods.eq([
            Method::Template,
            Method::Copied,
            Method::Copied,
            Method::Segmented,
            Method::Copied
        ]));
        assert!(slices[2].labels == truths[0] && slices[4].labels == slices[3].labels);
        assert!([1, 2, 4].iter().all(|&slice| slices[slice].events.is_empty()));
    }
}

#[test]
fn the_ids_values_change_nothing_and_new_ones_fit_in_as_many_bits() {
    let (images, truths) = grains(2, 6);
    let pieces = |labels: &LabelMap| Runs::from(labels).pieces().0;
    let (usual, most) = (labeled(&images, &truths[0]), *truths[0].iter().max().unwrap());
    for top in [u16::MAX.into(), u32::MAX] {
        let renamed = labeled(
            &images,
            &truths[0].mapv(|id| Label(if id == most { top } else { most.0 - id.0 })),
        );
        assert!(renamed.iter().map(pieces).eq(usual.iter().map(pieces)));
        assert!(renamed.iter().flatten().all(|id| (1..=top).contains(&id.0)));
    }
}

#[test]
fn magnification_and_the_order_of_the_axes_hardly_matter() {
    let (images, truths) = grains(3, 6);
    let limit = 1.3 * rate(labeled(&images, &truths[0]), &truths) + 4.0;
    let turned: Vec<_> =
        images.iter().map(|image| Image::grey(image.plane(0).t().to_owned())).collect();
    let found = labeled(&turned, &truths[0].t().to_owned());
    assert!(rate(found.iter().map(|labels| labels.t().to_owned()), &truths) < limit);
    let larger: Vec<_> =
        images.iter().map(|image| Image::grey(resized(image.plane(0), (640, 896)))).collect();
    let found =
        labeled(&larger, &Array2::from_shape_fn((640, 896), |(y, x)| truths[0][[y / 4, x / 4]]));
    assert!(
        rate(found.iter().map(|labels| labels.slice(s![2..;4, 2..;4]).to_owned()), &truths) < limit
    );
}

#[test]
fn a_gradient_in_size_is_measured_and_not_flattened() {
    let settings = synth::Settings {
        scene: Scene::Foam,
        width: 300,
        height: 240,
        slices: 40,
        spacing: 3.0,
        gradient: 0.55,
        grain: 32.0,
        ..Default::default()
    };
    let (images, truths, _) = generated(&settings);
    let count = |labels: &LabelMap| naive::ids(labels).len() as f32;
    assert!(count(&truths[39]) > 2.0 * count(&truths[0]));
    let share = count(&labeled(&images, &truths[0])[39]) / count(&truths[39]);
    assert!((0.85..1.1).contains(&share), "{share}");
}

#[test]
fn a_few_drawn_grains_are_followed_and_the_rest_stay_zero() {
    let (images, truths) = grains(4, 6);
    let is_large = |id: &Label| {
        truths.iter().all(|truth| truth.iter().filter(|&other| other == id).count() > 600)
    };
    let drawn: Vec<Label> =
        naive::ids(&truths[0]).into_iter().filter(is_large).step_by(3).take(5).collect();
    let few =
        |slice: usize| truths[slice].mapv(|id| if drawn.contains(&id) { id } else { Label(0) });
    let last = &labeled(&images, &few(0))[5];
    assert_eq!(naive::ids(last), naive::ids(&few(5)));
    assert!(agreement(last, &few(5)) > 0.98);
}

#[test]
fn what_is_unlabeled_is_segmented_and_what_was_drawn_stays() {
    let (images, truths) = grains(5, 4);
    let drawn = naive::ids(&truths[0].slice(s![.., ..70]).to_owned());
    let part = truths[0].mapv(|id| if drawn.contains(&id) { id } else { Label(0) });
    let slices =
        run(&images, &[template(0, &part)], Settings { unlabeled: Some(Label(0)), ..ADAPTIVE });
    assert_events_replay(&slices);
    assert!(
        slices[0]
            .labels
            .iter()
            .zip(&part)
            .all(|(found, drawn)| found.0 != 0 && (drawn.0 == 0 || found == drawn))
    );
    assert!(rate(slices.into_iter().map(|slice| slice.labels), &truths) < 25.0);
}

#[test]
fn a_look_labels_another_specimen_with_no_template() {
    let ((images, truths), (others, other_truths)) = (grains(6, 1), grains(7, 4));
    let look = arrays(&images, &[template(0, &truths[0])], ADAPTIVE).unwrap().summary.look;
    let found = arrays_with(
        &others,
        &[],
        ADAPTIVE,
        Expertise { look: Some(&look), ..Expertise::default() },
    )
    .unwrap();
    assert!(!found.slices[0].report.template);
    assert!(rate(found.slices.into_iter().map(|slice| slice.labels), &other_truths) < 25.0);
}

#[test]
fn a_later_template_teaches_the_slices_beyond_it() {
    let (mut images, truths) = grains(8, 8);
    // From slice 4 on, the lines are dark.
    images[4..].iter_mut().for_each(|image| *image = Image::grey(255.0 - &image.plane(0)));
    let slices = run(&images, &[template(0, &truths[0]), template(4, &truths[4])], ADAPTIVE);
    assert!(rate(slices.into_iter().skip(4).map(|slice| slice.labels), &truths[4..]) < 20.0);
}

#[test]
fn a_grain_that_grows_inside_another_is_found() {
    let scene = |radius: usize| {
        Array2::from_shape_fn((180, 240), |(y, x)| {
            Label(if y.abs_diff(90).pow(2) + x.abs_diff(150).pow(2) < radius * radius {
                13
            } else {
                (1 + y / 60 * 4 + x / 60) as u32
            })
        })
    };
    let truths = [0, 0, 8, 10, 12, 14].map(scene);
    let images: Vec<_> = truths.iter().zip(0..).map(|(truth, seed)| drawing(truth, seed)).collect();
    assert_eq!(rate(labeled(&images, &truths[0]).split_off(3), &truths[3..]), 0.0);
}
