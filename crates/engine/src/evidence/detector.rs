//! From an image to the strength of boundary at each pixel.

use std::ops::Range;

use multiversion::multiversion;
use ndarray::{Array2, Zip};
use serde::{Deserialize, Serialize};

use super::calibration::{Calibration, Phases};
use super::features::{FEATURES, HALO, Scales, WideScales, normalized};
use super::network::Network;
use super::plane::{LANES, Lanes};
use super::statistics::{ImageStatistics, quantile};
use super::strips::{concatenated, in_strips};
use crate::grid::{Image, flat_mut};

/// A plain term's response counts as full where only this share of the pixels exceeds it.
const FULL_SHARE: f32 = 0.03;

/// How much each pixel looks like a boundary, from 0 to 255.
pub type Strength = Array2<u8>;

/// What a boundary looks like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Boundary {
    /// Found from the template and the images.
    #[default]
    Auto,
    /// A bright line.
    Bright,
    /// A dark line.
    Dark,
    /// A step in brightness or color.
    Step,
    /// The images are boundary probabilities, from 0 to 1.
    Probability,
}

/// What was learned of a stack's look: one of the paper's boundary terms or a network that was fitted
/// to labeled slices, the look of the background, and the scale at which these hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detector {
    /// Never `Auto`.
    pub(super) boundary: Boundary,
    /// The weights of red, green and blue in the plane in which lines are sought.
    pub(super) mix: [f32; 3],
    pub(super) network: Option<Network>,
    pub(super) background: Option<(Phases, Network)>,
    pub(super) zoom: f32,
    pub(super) channels: usize,
    /// Black around the picture is its background, and no margin.
    pub(super) keeps_black: bool,
}

/// What a [`Detector`] sees in an image, each from 0 to 255.
pub struct Detected {
    pub strength: Strength,
    pub background: Option<Array2<u8>>,
    pub tone: Array2<u8>,
}

impl Detector {
    /// Never `Auto`.
    pub fn boundary(&self) -> Boundary {
        self.boundary
    }

    pub fn is_learned(&self) -> bool {
        self.network.is_some()
    }

    pub fn has_background(&self) -> bool {
        self.background.is_some()
    }

    pub fn keeping_black(self, keeps_black: bool) -> Self {
        Self { keeps_black, ..self }
    }

    /// Of the images that it is for.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// The factor by which images are resized before it sees them.
    pub fn zoom(&self) -> f32 {
        self.zoom
    }

    /// For an image that has been resized.
    pub fn detect(&self, image: &Image, statistics: &ImageStatistics) -> Detected {
        let phases = self.background.as_ref().map(|(phases, _)| phases);
        let calibration = &phases
            .map_or_else(|| Calibration::of_tiling(statistics), |phases| phases.calibrate(image));
        let plane = |pixels| {
            let mut plane =
                Array2::from_shape_vec(image.dim(), pixels).expect("one for each pixel");
            Zip::from(&mut plane)
                .and(image.plane(0))
                .for_each(|out: &mut u8, value| *out = if value.is_nan() { 0 } else { *out });
            plane
        };
        let networks: Vec<_> =
            self.network.iter().chain(self.background.iter().map(|one| &one.1)).collect();
        let mut learned = match networks[..] {
            [] => Vec::new(),
            _ => filtered(image, calibration, self.mix, |strip| vec![classify(strip, &networks)]),
        };
        let mut joined = |index: usize| {
            plane(concatenated(
                learned.iter_mut().map(|strip| std::mem::take(&mut strip[index])).collect(),
            ))
        };
        let strength = match self.boundary {
            Boundary::Probability => {
                image.plane(0).mapv(|probability| (255.0 * probability).round() as u8)
            }
            _ if self.is_learned() => joined(0),
            _ => plane(self.plain_strength(image, calibration)),
        };
        let background = phases.map(|_| joined(networks.len() - 1));
        let is_dark = phases.map_or(self.boundary == Boundary::Dark, |phases| {
            (0..3).map(|i| phases.step[i] * self.mix[i]).sum::<f32>() < 0.0
        });
        Detected { strength, background, tone: tone(image, calibration, self.mix, is_dark) }
    }

    fn plain_strength(&self, image: &Image, calibration: &Calibration) -> Vec<u8> {
        let responses =
            filtered(image, calibration, self.mix, |strip| respond(strip, self.boundary));
        let step = (responses.len() / 8000) | 1;
        let mut sample: Vec<f32> = responses.iter().step_by(step).copied().collect();
        let floor = quantile(&mut sample, 0.5).max(0.0);
        // Where boundaries are rarer than the usual share, the usual quantile would be noise.
        let full = quantile(&mut sample, 1.0 - FULL_SHARE).max(0.6 * quantile(&mut sample, 0.998));
        stretch(&responses, floor, 1.0 / (full - floor).max(1e-3))
    }
}

/// Some rows of an image, with enough around them to filter.
pub(super) struct Strip {
    pub scales: Scales,
    /// The image's row that is row 0 of `scales`.
    pub top: usize,
    /// The rows of `scales` that this strip answers for.
    pub rows: Range<usize>,
    pub width: usize,
}

impl Strip {
    /// Collects one value for each pixel, in raster order.
    #[inline(always)]
    pub fn map<T: Copy>(&self, mut lanes: impl FnMut((usize, usize)) -> [T; LANES]) -> Vec<T> {
        let mut values = Vec::with_capacity(self.rows.len() * self.width + LANES);
        for (done, y) in self.rows.clone().enumerate() {
            for x in (0..self.width).step_by(LANES) {
                values.extend_from_slice(&lanes((x, y)));
            }
            values.truncate((done + 1) * self.width);
        }
        values
    }
}

/// Joins what `work` makes of each strip, from the top down.
pub(super) fn filtered<T: Send>(
    image: &Image,
    calibration: &Calibration,
    mix: [f32; 3],
    work: impl Fn(&Strip) -> Vec<T> + Sync,
) -> Vec<T> {
    let (height, width) = image.dim();
    in_strips(height, HALO, |read, rows| {
        work(&Strip {
            top: read.start,
            scales: Scales::new(image, read, calibration, mix),
            rows,
            width,
        })
    })
}

/// Each network's verdict on each pixel.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn classify(strip: &Strip, networks: &[&Network]) -> Vec<Vec<u8>> {
    let wider = (networks[0].inputs() == FEATURES).then(|| strip.scales.surroundings());
    let mut units =
        networks.iter().map(|network| network.workspace()).max_by_key(Vec::len).unwrap_or_default();
    let mut others = vec![Vec::new(); networks.len() - 1];
    let first = strip.map(|at| {
        measure(&strip.scales, wider.as_ref(), at, &mut units);
        for (verdicts, network) in others.iter_mut().zip(&networks[1..]) {
            verdicts.extend_from_slice(
                &verdicts_of(network, &mut units)[..LANES.min(strip.width - at.0)],
            );
        }
        verdicts_of(networks[0], &mut units)
    });
    [first].into_iter().chain(others).collect()
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn measure(scales: &Scales, wider: Option<&WideScales>, at: (usize, usize), units: &mut [Lanes]) {
    scales.features(wider, at, units);
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn verdicts_of(network: &Network, units: &mut [Lanes]) -> [u8; LANES] {
    network.predict(units).map(to_byte)
}

/// The calibrated image in bytes: linear near its level, and ever flatter beyond.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
pub(super) fn tone(
    image: &Image,
    calibration: &Calibration,
    mix: [f32; 3],
    is_dark: bool,
) -> Array2<u8> {
    let (sign, mut tone) = (if is_dark { -1.0 } else { 1.0 }, Array2::zeros(image.dim()));
    let mix = if image.channels() == 1 { [sign; 3] } else { mix.map(|weight| sign * weight) };
    for (y, out) in flat_mut(&mut tone).chunks_mut(image.dim().1).enumerate() {
        for (out, value) in
            out.iter_mut().zip(normalized(image, y..y + 1, calibration, mix).row(0, 0))
        {
            *out = to_byte((0.35 + 0.7 * value / (value.abs() + 5.0)).clamp(0.0, 1.0));
        }
    }
    tone
}

/// Equations 4 and 5 of the paper take the raw image. These filter it first, against noise and uneven light.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn respond(strip: &Strip, boundary: Boundary) -> Vec<f32> {
    strip.map(|at| match boundary {
        Boundary::Bright => strip.scales.ridge(at, 1),
        Boundary::Dark => strip.scales.ridge(at, 1).map(|ridge| -ridge),
        _ => strip.scales.slope(at, 0),
    })
}

/// Maps `floor` to 0, and rises ever more slowly, so that a strong ridge keeps its crest.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn stretch(responses: &[f32], floor: f32, gain: f32) -> Vec<u8> {
    let stretched = |response: &f32| {
        let level = 2.0 * ((response - floor) * gain).max(0.0);
        to_byte(level * level / (1.0 + level * level))
    };
    responses.iter().map(stretched).collect()
}

/// Adding 2²³ leaves the rounded value in the low bits. A cast would not vectorize.
#[inline(always)]
pub(super) fn to_byte(share: f32) -> u8 {
    (255.0 * share + 8_388_608.0).to_bits() as u8
}
