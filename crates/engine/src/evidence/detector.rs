//! From an image to the strength of boundary at each pixel.

use std::ops::Range;

use multiversion::multiversion;
use ndarray::{Array2, Zip};
use serde::{Deserialize, Serialize};

use super::features::{FEATURES, HALO, Scales, WideScales};
use super::network::Network;
use super::plane::{LANES, Lanes};
use super::statistics::{ImageStatistics, quantile};
use super::strips::in_strips;
use crate::Image;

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

/// One of the paper's boundary terms, or a network that was fitted to a labeled slice.
#[derive(Clone, Debug)]
pub struct Detector {
    /// Never `Auto`.
    pub(super) boundary: Boundary,
    /// The weights of red, green and blue in the plane in which lines are sought.
    pub(super) mix: [f32; 3],
    pub(super) network: Option<Network>,
}

impl Detector {
    /// Never `Auto`.
    pub fn boundary(&self) -> Boundary {
        self.boundary
    }

    pub fn is_learned(&self) -> bool {
        self.network.is_some()
    }

    pub fn strength(&self, image: &Image, statistics: &ImageStatistics) -> Strength {
        if self.boundary == Boundary::Probability {
            return image.plane(0).mapv(|probability| (255.0 * probability).round() as u8);
        }
        let pixels = match &self.network {
            Some(network) => {
                filtered(image, statistics, self.mix, |strip| classify(strip, network))
            }
            None => self.plain_strength(image, statistics),
        };
        let mut strength = Array2::from_shape_vec(image.dim(), pixels).expect("one for each pixel");
        Zip::from(&mut strength).and(image.plane(0)).for_each(|strength, value| {
            *strength = if value.is_nan() { 0 } else { *strength };
        });
        strength
    }

    fn plain_strength(&self, image: &Image, statistics: &ImageStatistics) -> Vec<u8> {
        let responses =
            filtered(image, statistics, self.mix, |strip| respond(strip, self.boundary));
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
    statistics: &ImageStatistics,
    mix: [f32; 3],
    work: impl Fn(&Strip) -> Vec<T> + Sync,
) -> Vec<T> {
    let (height, width) = image.dim();
    in_strips(height, HALO, |read, rows| {
        work(&Strip {
            top: read.start,
            scales: Scales::new(image, read, statistics, mix),
            rows,
            width,
        })
    })
}

#[multiversion(targets("x86_64+avx2"))]
fn classify(strip: &Strip, network: &Network) -> Vec<u8> {
    let wider = (network.inputs() == FEATURES).then(|| strip.scales.surroundings());
    let mut units = network.workspace();
    strip.map(|at| to_bytes(&probabilities(&strip.scales, wider.as_ref(), at, network, &mut units)))
}

#[multiversion(targets("x86_64+avx2"))]
fn probabilities(
    scales: &Scales,
    wider: Option<&WideScales>,
    at: (usize, usize),
    network: &Network,
    units: &mut [Lanes],
) -> Lanes {
    scales.features(wider, at, units);
    network.predict(units)
}

/// Equations 4 and 5 of the paper take the raw image. These filter it first, against noise and uneven light.
#[multiversion(targets("x86_64+avx2"))]
fn respond(strip: &Strip, boundary: Boundary) -> Vec<f32> {
    strip.map(|at| match boundary {
        Boundary::Bright => strip.scales.ridge(at, 1),
        Boundary::Dark => strip.scales.ridge(at, 1).map(|ridge| -ridge),
        _ => strip.scales.slope(at, 0),
    })
}

/// Maps `floor` to 0, and rises ever more slowly, so that a strong ridge keeps its crest.
#[multiversion(targets("x86_64+avx2"))]
fn stretch(responses: &[f32], floor: f32, gain: f32) -> Vec<u8> {
    let stretched = |response: &f32| {
        let level = 2.0 * ((response - floor) * gain).max(0.0);
        to_byte(level * level / (1.0 + level * level))
    };
    responses.iter().map(stretched).collect()
}

#[inline(always)]
fn to_bytes(shares: &Lanes) -> [u8; LANES] {
    shares.map(to_byte)
}

/// Adding 2²³ leaves the rounded value in the low bits. A cast would not vectorize.
#[inline(always)]
fn to_byte(share: f32) -> u8 {
    (255.0 * share + 8_388_608.0).to_bits() as u8
}
