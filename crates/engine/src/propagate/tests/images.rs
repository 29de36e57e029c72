use ndarray::{Array2, Array3, s};
use rand::RngExt;

use super::*;
use crate::evidence::outline;
use crate::labels::Runs;
use crate::testing::scenes::{agreement, f_measure, grains, random};

fn summary(images: &[Image], template: Template) -> Summary {
    let stack = TestStack { images, stored: BTreeMap::new(), finished: Mutex::default() };
    propagate(&stack, &[template], ADAPTIVE, &Cancel::default()).unwrap()
}

fn changed(image: &Image, change: impl FnMut(((usize, usize), &f32)) -> f32) -> Image {
    let values = image.plane(0).indexed_iter().map(change).collect();
    Image::grey(Array2::from_shape_vec(image.dim(), values).unwrap())
}

/// A flat color for each label, in noise.
fn painted(labels: &LabelMap, seed: u64) -> Image {
    let mut noise = random(seed);
    Image::new(Array3::from_shape_fn((3, labels.nrows(), labels.ncols()), |(channel, y, x)| {
        let tone: f32 = random(u64::from(labels[(y, x)]) * 3 + channel as u64).random();
        tone + noise.random_range(0.0..0.15)
    }))
}

#[test]
fn bright_lines_dark_lines_and_steps_are_told_apart_and_followed() {
    let (bright, truths) = grains(5, 3);
    let dark =
        bright.iter().map(|image| changed(image, |(_, value)| 4000.0 - 9.0 * value)).collect();
    let steps = truths.iter().zip(0..).map(|(truth, seed)| painted(truth, seed)).collect();
    for (images, boundary) in
        [(bright, Boundary::Bright), (dark, Boundary::Dark), (steps, Boundary::Step)]
    {
        for (images, template) in
            [(&images[..], template(0, &truths[0])), (&images[1..], unseen(&truths[0]))]
        {
            assert_eq!(summary(images, template.clone()).boundary, boundary);
            for settings in [ADAPTIVE, STRICT, Settings { boundary, ..ADAPTIVE }] {
                let last = run(images, std::slice::from_ref(&template), settings).pop().unwrap();
                let f = f_measure(&last.labels, &truths[2]);
                assert!(
                    f > 0.88,
                    "{f} for {boundary:?} from {:?} with {settings:?}",
                    template.slice
                );
            }
        }
    }
}

#[test]
fn probabilities_are_taken_as_they_are() {
    let truths = grains(5, 4).1;
    let lines =
        |truth: &LabelMap| outline(&Runs::new(truth.view())).mapv(|line| f32::from(line) / 255.0);
    let images: Vec<Image> = truths.iter().map(|truth| Image::grey(lines(truth))).collect();
    let settings = Settings { boundary: Boundary::Probability, ..ADAPTIVE };
    let slices = run(&images, &[template(0, &truths[0])], settings);
    assert!(f_measure(&slices[3].labels, &truths[3]) > 0.97);
}

#[test]
fn a_bad_slice_is_flagged_and_the_rest_survive() {
    let (images, truths) = grains(6, 6);
    let (good, mut noise) = (&images[2], random(1));
    let box_mean = |(y, x): (usize, usize)| {
        let window =
            s![y.saturating_sub(5)..(y + 6).min(160), x.saturating_sub(5)..(x + 6).min(224)];
        good.plane(0).slice(window).mean().unwrap()
    };
    let faults = [
        (Flag::Blank, changed(good, |_| 0.0)),
        (Flag::Blank, changed(good, |_| f32::NAN)),
        (Flag::Blank, changed(good, |_| noise.random_range(20.0..60.0))),
        (Flag::Blurred, changed(good, |(at, _)| box_mean(at))),
        (Flag::BadlyLit, changed(good, |(_, value)| (0.15 * value).round())),
        (Flag::BadlyLit, changed(good, |((_, x), value)| if x < 112 { 255.0 } else { *value })),
    ];
    let scores =
        |slices: &[Slice]| [f_measure, agreement].map(|score| score(&slices[5].labels, &truths[5]));
    let clean = scores(&run(&images, &[template(0, &truths[0])], ADAPTIVE));
    for (index, (flag, bad)) in faults.into_iter().enumerate() {
        let mut images = images.clone();
        images[2] = bad;
        let slices = run(&images, &[template(0, &truths[0])], ADAPTIVE);
        let reports: Vec<SliceReport> = slices.iter().map(|slice| slice.report.clone()).collect();
        let flags: Vec<_> = reports.iter().map(|report| report.flag).collect();
        assert_eq!(flags, [None, None, Some(flag), None, None, None], "fault {index}");
        assert_eq!(worth_checking(&reports)[0], 2);
        assert_events_replay(&slices);
        let [f, same] = scores(&slices);
        assert!(
            f > clean[0] - 0.03 && same > clean[1] - 0.06,
            "fault {index}: {f} {same}, clean {clean:?} "
        );
    }
}

#[test]
fn missing_pixels_and_wild_values_do_no_harm_elsewhere() {
    let (images, truths) = grains(7, 3);
    let holed = |image| {
        changed(image, |((y, x), &value)| match (y, x) {
            (60..70, 100..110) => f32::NAN,
            (5, 5) => f32::INFINITY,
            (90, 9) => -1e30,
            _ => value,
        })
    };
    let images: Vec<Image> = images.iter().map(holed).collect();
    let slices = run(&images, &[template(0, &truths[0])], ADAPTIVE);
    assert!(f_measure(&slices[2].labels, &truths[2]) > 0.92);
}

#[test]
fn a_stereo_pair_moves_each_label_by_its_own_disparity() {
    let texture = |layer: usize, [channel, y, x]: [usize; 3]| -> f32 {
        random((((layer * 3 + channel) * 999 + y / 2) * 999 + x / 2) as u64).random()
    };
    // Label 2 is in front of label 1, and that of label 0.
    let view = |disparities: [usize; 3]| {
        let labels = Array2::from_shape_fn((120, 300), |(y, x)| match (y, x) {
            (30..110, x) if (170..260).contains(&(x + disparities[2])) => 2,
            (10..80, x) if (70..190).contains(&(x + disparities[1])) => 1,
            _ => 0,
        });
        let planes = Array3::from_shape_fn((3, 120, 300), |(channel, y, x)| {
            let layer = labels[(y, x)] as usize;
            texture(layer, [channel, y, x + disparities[layer]])
        });
        (Image::new(planes), labels.mapv(Label))
    };
    let [(left, labels), (right, truth)] = [view([0; 3]), view([8, 30, 50])];
    let slices = run(&[left, right], &[template(0, &labels)], ADAPTIVE);
    assert!(agreement(&slices[1].labels, &truth) > 0.95);
    assert_events_replay(&slices);
}
