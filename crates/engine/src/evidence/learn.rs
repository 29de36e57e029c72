//! Chooses or fits a [`Detector`] from one image, and from its labels if it has any.

use multiversion::multiversion;
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::detector::{Boundary, Detector, Strip, filtered};
use super::distance::{outline, squared_distances};
use super::features::{BACKGROUND, FEATURES, NEAR_FEATURES, SLOPE};
use super::network::{Batch, Network};
use super::plane::LANES;
use super::statistics::{ImageStatistics, sample_points};
use crate::Image;
use crate::labels::Runs;

const GREY: [f32; 3] = [1.0 / 3.0; 3];
/// Micrographs of lines lean at least this far to their side, and photographs and steps less.
const LINES: f32 = 0.025;
/// Makes a curvature comparable with a slope.
const BEND: f32 = 1.15;
/// For pixels on a boundary, beside one and away from any: how many to learn from, and what to learn.
const EXAMPLES: [f32; 3] = [9000.0, 5000.0, 16000.0];
const TARGETS: [f32; 3] = [1.0, 0.15, 0.0];
const STEPS: f32 = 3000.0;
/// With fewer boundary pixels than this, a plain term does better than a network.
const FEWEST_EXAMPLES: usize = 300;
/// With fewer than this there is less to learn, and it takes less time.
const PLENTY: f32 = 5000.0;
/// Examples are scaled by up to this factor, and their background is moved by up to this much.
const GAIN: f32 = 1.2;
const DRIFT: f32 = 0.5;

/// How long to learn for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Enough to place boundaries that are known to exist.
    Quick,
    /// Enough to tell whether they do.
    Full,
}

type PixelExample = ([f32; FEATURES], f32);

impl Detector {
    /// The paper's term of that kind. `Auto` picks the one that suits the image.
    pub fn plain(boundary: Boundary, image: &Image, statistics: &ImageStatistics) -> Self {
        let boundary = match boundary {
            Boundary::Auto => match ridge_polarity(image, statistics) {
                ridge_polarity if ridge_polarity > LINES => Boundary::Bright,
                ridge_polarity if ridge_polarity < -LINES => Boundary::Dark,
                _ => Boundary::Step,
            },
            chosen => chosen,
        };
        Self { boundary, mix: GREY, network: None }
    }

    /// Learns what the boundaries of `labels` look like in `image`.
    pub fn learn(
        image: &Image,
        statistics: &ImageStatistics,
        labels: &Runs,
        effort: Effort,
    ) -> Self {
        let kinds = squared_distances(&outline(labels), 2).mapv(|squared| squared.min(2) as u8);
        let mut counts = [0; 3];
        for kind in [0, 1, 2] {
            counts[kind as usize] = kinds.iter().filter(|&&other| other == kind).count();
        }
        if counts[0].min(counts[2]) < FEWEST_EXAMPLES || statistics.is_flat() {
            return Self::plain(Boundary::Auto, image, statistics);
        }
        let mix = line_color(image, statistics, &kinds);
        let (share, inputs, units) = match effort {
            Effort::Quick => (0.3, NEAR_FEATURES, 6),
            Effort::Full => (1.0, FEATURES, 16),
        };
        let share = share * (counts[0] as f32 / PLENTY).clamp(0.15, 1.0);
        let rates = [0, 1, 2].map(|kind| share * EXAMPLES[kind] / counts[kind].max(1) as f32);
        let mut examples =
            filtered(image, statistics, mix, |strip| pick(strip, &kinds, rates, effort));
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        examples.shuffle(&mut random);
        // Other slices are lit and etched a little differently.
        for (features, _) in &mut examples {
            let gain = GAIN.powf(random.random_range(-1.0..1.0));
            features[BACKGROUND] += DRIFT * random.random_range(-1.0..1.0);
            features.iter_mut().for_each(|feature| *feature *= gain);
        }
        let batches = examples.as_chunks::<LANES>().0.iter().map(|examples| Batch {
            features: (0..inputs)
                .map(|feature| examples.each_ref().map(|one| one.0[feature]))
                .collect(),
            targets: examples.each_ref().map(|example| example.1),
        });
        let network = Network::fit(batches.collect(), units, (share * STEPS) as usize);
        Self { boundary: polarity(&examples), mix, network: Some(network) }
    }
}

/// Takes each kind of pixel at its rate. A rare kind is taken more than once.
#[multiversion(targets("x86_64+avx2"))]
fn pick(strip: &Strip, kinds: &Array2<u8>, rates: [f32; 3], effort: Effort) -> Vec<PixelExample> {
    let wider = (effort == Effort::Full).then(|| strip.scales.surroundings());
    let (mut examples, mut owed) = (Vec::new(), [0.0; 3]);
    let mut features = [[0.0; LANES]; FEATURES];
    // Rows next to each other say much the same, and skipping them skips their features.
    let skip = (0.7 / rates[0].max(rates[2])).clamp(1.0, 15.0) as usize;
    for y in strip.rows.clone().step_by(skip) {
        let row = kinds.row(strip.top + y);
        for (chunk, kinds) in row.as_slice().expect("standard layout").chunks(LANES).enumerate() {
            strip.scales.features(wider.as_ref(), (chunk * LANES, y), &mut features);
            for (lane, kind) in kinds.iter().map(|&kind| usize::from(kind)).enumerate() {
                owed[kind] += rates[kind] * skip as f32;
                while owed[kind] >= 1.0 {
                    owed[kind] -= 1.0;
                    examples.push((features.each_ref().map(|lanes| lanes[lane]), TARGETS[kind]));
                }
            }
        }
    }
    examples
}

/// The plain term nearest to what the examples show.
fn polarity(examples: &[PixelExample]) -> Boundary {
    let ridges = || examples.iter().filter(|one| one.1 == 1.0).map(|one| one.0[0] - one.0[8]);
    let slopes = examples.iter().filter(|one| one.1 == 1.0).map(|one| one.0[SLOPE]);
    let (ridge, slope) = (ridges().sum::<f32>(), slopes.sum::<f32>());
    match ridge / slope {
        ridge_polarity if ridge_polarity > 0.4 => Boundary::Bright,
        ridge_polarity if ridge_polarity < -0.4 => Boundary::Dark,
        _ => Boundary::Step,
    }
}

/// The mix of channels in which boundaries stand out, or grey if they have no color of their own.
fn line_color(image: &Image, statistics: &ImageStatistics, kinds: &Array2<u8>) -> [f32; 3] {
    if image.channels() == 1 {
        return GREY;
    }
    let contrasts = [0, 1, 2].map(|channel| {
        let mean = |kind: u8| {
            let points = sample_points(image.dim()).filter(|&at| kinds[at] == kind);
            let values = points.map(|at| image.plane(channel)[at]).filter(|v| v.is_finite());
            let (sum, count) = values.fold((0.0, 0), |(sum, count), v| (sum + v, count + 1));
            sum / count.max(1) as f32
        };
        (mean(0) - mean(2)) / statistics.contrast
    });
    let size: f32 = contrasts.iter().map(|contrast| contrast.abs()).sum();
    let sign = contrasts.iter().sum::<f32>().signum();
    if size > 1.0 { contrasts.map(|contrast| sign * contrast / size) } else { GREY }
}

/// How much of the image's detail is bright lines, or below 0 dark ones. Steps and blobs add nothing.
fn ridge_polarity(image: &Image, statistics: &ImageStatistics) -> f32 {
    let sums = filtered(image, statistics, GREY, |strip| vec![line_energy(strip)]);
    let [lines, slopes] = [0, 1].map(|i| sums.iter().map(|sums| sums[i]).sum::<f64>());
    (lines / slopes.max(1e-12)) as f32
}

#[multiversion(targets("x86_64+avx2"))]
fn line_energy(strip: &Strip) -> [f64; 2] {
    let mut sums = [0.0; 2];
    for y in strip.rows.clone().step_by(3) {
        for x in (0..strip.width).step_by(LANES) {
            let ([high, low], slope) =
                (strip.scales.curvature((x, y), 1), strip.scales.slope((x, y), 1));
            for i in 0..LANES.min(strip.width - x) {
                // A line bends one way only, and is level along its crest.
                let (mean, spread) = (high[i] + low[i], high[i] - low[i]);
                let line = (BEND * mean.abs().min(spread) - slope[i]).max(0.0);
                sums[0] -= f64::from(line * line.copysign(mean));
                sums[1] += f64::from(slope[i] * slope[i]);
            }
        }
    }
    sums
}
