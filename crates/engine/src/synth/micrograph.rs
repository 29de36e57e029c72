//! A picture of a section, with the paper's faults: noise within grains and along their
//! boundaries, and scratches within a grain and across the slice.

use std::f32::consts::TAU;

use ndarray::{Array2, Zip};
use rand::RngExt;
use rustc_hash::FxHashMap;

use super::{Lines, Random, Settings, Subject, normal, stream};
use crate::grid::{Beyond, blur_axis, flat_mut, pair};
use crate::labels::Runs;
use crate::{Label, LabelMap};

pub(super) fn photograph(truth: &LabelMap, settings: &Settings, rng: &mut Random) -> Array2<u8> {
    let runs = Runs::new(truth.view());
    // A few faces hardly etch at all.
    let depth = |_, luck: f32| {
        if luck < 0.04 * settings.noise {
            0.15
        } else {
            1.0 - 0.5 * settings.noise.min(1.0) * (1.0 - luck)
        }
    };
    let mut relief = etched_boundaries(&runs, settings.seed, depth);
    let unevenness = clouds(truth.dim(), 10.0, rng);
    relief.zip_mut_with(&unevenness, |depth, cloud| {
        *depth *= (1.0 + 0.7 * settings.noise * cloud).clamp(0.0, 1.0)
    });
    let tones = surfaces(&runs, &mut relief, settings, rng);
    scratch(truth, &mut relief, settings, rng);
    blur(&mut relief);

    let light = clouds(truth.dim(), 220.0, rng);
    let mut image = Array2::zeros(truth.dim());
    Zip::from(&mut image).and(&relief).and(&tones).and(&light).for_each(
        |pixel, relief, tone, light| {
            let lit = (tone + 0.7 * relief) * (1.0 + 0.15 * settings.noise * light);
            let value = (255.0 * (lit + 0.04 * settings.noise * normal(rng)) + 0.5) as u8;
            *pixel = if settings.boundary == Lines::Bright { value } else { u8::MAX - value };
        },
    );
    image
}

/// Each face etches to its own depth, the same on every slice. `depth` is given its labels, and its
/// luck from 0 to 1.
pub(super) fn etched_boundaries(
    runs: &Runs,
    seed: u64,
    depth: impl Fn((Label, Label), f32) -> f32,
) -> Array2<f32> {
    let mut relief = Array2::<f32>::zeros(runs.dim());
    let pixels = relief.as_slice_mut().expect("standard layout");
    let mut depths = FxHashMap::default();
    runs.for_each_border(|border| {
        let (a, b) = pair(border.ids[0], border.ids[1]);
        let depth: f32 = *depths.entry((a, b)).or_insert_with(|| {
            depth((a, b), stream(seed, Subject::Face, u64::from(a) << 32 | u64::from(b)).random())
        });
        for at in border.span.indices(runs.dim().1).flat_map(|at| [at, at + border.offset]) {
            pixels[at] = pixels[at].max(depth);
        }
    });
    relief
}

/// Gives each grain its tone, and adds pits to `relief`. One grain in twelve has many.
fn surfaces(
    runs: &Runs,
    relief: &mut Array2<f32>,
    settings: &Settings,
    rng: &mut Random,
) -> Array2<f32> {
    let mut tones = Array2::zeros(runs.dim());
    runs.for_each(|label, span| {
        let grain = &mut stream(settings.seed, Subject::Surface, label.into());
        let tone = grain.random_range(0.12..0.2);
        let pits = settings.noise * if grain.random_ratio(1, 12) { 0.015 } else { 0.0005 };
        for x in span.x {
            tones[[span.y, x]] = tone;
            if rng.random::<f32>() < pits {
                relief[[span.y, x]] = 2.0;
            }
        }
    });
    tones
}

pub(super) fn scratch(
    truth: &LabelMap,
    relief: &mut Array2<f32>,
    settings: &Settings,
    rng: &mut Random,
) {
    let (height, width) = truth.dim();
    let within = settings.noise * truth.len() as f32 / settings.grain.max(28.0).powi(2) / 20.0;
    let across = settings.noise * (width + height) as f32 / 600.0;
    let [within, across] = [within, across].map(|mean| (mean + rng.random::<f32>()) as usize);
    for index in 0..within + across {
        let (x, y) = (rng.random_range(0..width), rng.random_range(0..height));
        let ((sin, cos), depth) =
            (rng.random_range(0.0..TAU).sin_cos(), rng.random_range(0.3..0.9));
        let is_marked = |at: &[usize; 2]| {
            truth.get(*at).is_some_and(|&id| index >= within || id == truth[[y, x]])
        };
        for step in [1.0, -1.0] {
            let along = |origin: usize, slope: f32, i: u32| {
                (origin as f32 + step * i as f32 * slope).round() as isize as usize
            };
            for at in (0..).map(|i| [along(y, sin, i), along(x, cos, i)]).take_while(is_marked) {
                relief[at] = relief[at].max(depth);
            }
        }
    }
}

/// Smooth noise from -1 to 1 whose features are about `size` pixels across.
pub(super) fn clouds((height, width): (usize, usize), size: f32, rng: &mut Random) -> Array2<f32> {
    let knots = |pixels: usize| (pixels as f32 / size) as usize + 2;
    let coarse =
        Array2::from_shape_simple_fn((knots(height), knots(width)), || rng.random_range(-1.0..1.0));
    let between = |pixel: usize| ((pixel as f32 / size) as usize, (pixel as f32 / size).fract());
    let wide = Array2::from_shape_fn((coarse.nrows(), width), |(row, x)| {
        let (left, share) = between(x);
        coarse[[row, left]] * (1.0 - share) + coarse[[row, left + 1]] * share
    });
    let mut clouds = Array2::zeros((height, width));
    for (y, row) in clouds.rows_mut().into_iter().enumerate() {
        let (top, share) = between(y);
        Zip::from(row)
            .and(wide.row(top))
            .and(wide.row(top + 1))
            .for_each(|out, a, b| *out = a + (b - a) * share);
    }
    clouds
}

/// The optics: weights of 1, 2 and 1 along each axis.
fn blur(image: &mut Array2<f32>) {
    let (height, width) = image.dim();
    blur_axis(flat_mut(image), width, height, Beyond::Repeat);
    blur_axis(flat_mut(image), 1, width, Beyond::Repeat);
}
