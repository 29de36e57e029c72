//! Label maps and images to test on.

use std::collections::BTreeMap;

use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::evidence::outline;
use crate::labels::Runs;
use crate::measure::{MistakeCounter, Mistakes, score};
use crate::synth::{Settings, Volume};
use crate::{Image, Label, LabelMap};

pub fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Anything but tidy rings: islands, specks, stripes, four-way corners and labels in several pieces.
pub fn awkward(seed: u64) -> LabelMap {
    let mut random = random(seed);
    let dim = (random.random_range(1..48), random.random_range(1..48));
    let [tall, wide] = [(); 2].map(|()| random.random_range(1..14));
    let count = random.random_range(1..30);
    let cells = Array2::from_shape_fn(dim, |_| random.random_range(0..count));
    let mut labels = Array2::from_shape_fn(dim, |(y, x)| cells[(y / tall, x / wide)]);
    for id in 0..random.random_range(0..8) {
        let [row, column] = [dim.0, dim.1].map(|side| random.random_range(0..side));
        let outer: usize = random.random_range(0..12);
        let inner = outer.saturating_sub([1, 3, 12][id as usize % 3]);
        for ((y, x), label) in labels.indexed_iter_mut() {
            let distance = (y.abs_diff(row).pow(2) + x.abs_diff(column).pow(2)).isqrt();
            if (inner..=outer).contains(&distance) {
                *label = 100 + id;
            }
        }
    }
    labels.mapv(Label)
}

/// The map moved by `[dx, dy]`, with its edge repeated.
pub fn shifted<T: Copy>(map: &Array2<T>, [dx, dy]: [isize; 2]) -> Array2<T> {
    let source =
        |at: usize, step: isize, side: usize| at.saturating_add_signed(-step).min(side - 1);
    Array2::from_shape_fn(map.dim(), |(y, x)| {
        map[(source(y, dy, map.nrows()), source(x, dx, map.ncols()))]
    })
}

/// Bright lines along the boundaries, in noise.
pub fn drawing(labels: &LabelMap, seed: u64) -> Image {
    let mut random = random(seed);
    let lines = outline(&Runs::new(labels.view()));
    Image::grey(lines.mapv(|line| f32::from(line) + random.random_range(0.0..60.0)))
}

/// Serial sections of about fifty grains, with their truth.
pub fn grains(seed: u64, slices: usize) -> (Vec<Image>, Vec<LabelMap>) {
    let (images, truths, _) =
        generated(&Settings { width: 224, height: 160, slices, seed, ..Settings::default() });
    (images, truths)
}

/// The paper's F at 3 px.
pub fn f_measure(result: &LabelMap, truth: &LabelMap) -> f64 {
    score(result, truth, 3.0).f
}

/// The share of pixels with the same id.
pub fn agreement(a: &LabelMap, b: &LabelMap) -> f64 {
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64
}

/// A stack's images, its truth, and the parents of its daughters.
pub fn generated(settings: &Settings) -> (Vec<Image>, Vec<LabelMap>, BTreeMap<Label, Label>) {
    let volume = Volume::new(settings);
    let sections = (0..settings.slices).map(|slice| volume.slice(slice));
    let (images, truths) =
        sections.map(|section| (Image::grey(section.image.mapv(f32::from)), section.truth)).unzip();
    (images, truths, volume.parents())
}

/// Over all slices, with 0 as the background.
pub fn mistakes<'a>(
    results: impl IntoIterator<Item = &'a LabelMap>,
    truths: &[LabelMap],
    parents: BTreeMap<Label, Label>,
) -> Mistakes {
    let mut counter = MistakeCounter::new(Some(Label(0)), parents);
    results
        .into_iter()
        .zip(truths)
        .map(|(result, truth)| counter.add_slice(&result.into(), &truth.into()))
        .sum()
}
