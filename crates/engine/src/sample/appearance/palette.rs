//! How much a color speaks for the foreground: the ratio of two smoothed histograms.

use super::features::{Colors, Opponent};
use crate::grid::{Beyond, blur_axis};

/// The cells along each axis of color. Brightness has more, since a grey image has nothing else.
const CELLS: [usize; 3] = [48, 28, 28];
const STRIDES: [usize; 3] = [CELLS[1] * CELLS[2], CELLS[2], 1];
const SIZE: usize = CELLS[0] * STRIDES[0];

fn cell(color: Opponent) -> usize {
    let along = |axis: usize| ((color[axis] * CELLS[axis] as f32) as usize).min(CELLS[axis] - 1);
    (0..3).map(|axis| along(axis) * STRIDES[axis]).sum()
}

/// Smooths by weights 1, 2, 1 along every axis, `times` over.
fn smooth(density: &mut [f32], times: usize) {
    for axis in [0, 1, 2].repeat(times) {
        blur_axis(density, STRIDES[axis], CELLS[axis], Beyond::Zero);
    }
}

/// The share of each density that is spread wide, to judge unseen colors by the nearest seen.
const TAIL: f32 = 0.1;

/// A color that one side never showed is no proof: this share of it may just have been missed.
const MISSED: f32 = 0.02;

pub struct Palette {
    odds: Vec<f32>,
    /// How much higher the odds of the foreground's examples are than the background's, on average.
    pub separation: f32,
}

impl Palette {
    /// From pixels of `features`, each with whether it is foreground.
    pub fn fit(features: &Colors, examples: &[(usize, bool)]) -> Self {
        let shares = [false, true].map(|wanted| {
            let of_label = examples.iter().filter(|&&(_, label)| label == wanted);
            let (mut shares, each) = (vec![0.0; SIZE], 1.0 / of_label.clone().count() as f32);
            of_label.for_each(|&(pixel, _)| shares[cell(features.colors[pixel])] += each);
            shares
        });
        let [background, foreground] = shares.clone().map(|mut narrow| {
            smooth(&mut narrow, 1);
            let mut wide = narrow.clone();
            smooth(&mut wide, 8);
            narrow.into_iter().zip(wide).map(|(narrow, wide)| narrow + TAIL * wide + 1e-6)
        });
        let odds = |(f, b): (f32, f32)| ((f + MISSED * b) / (b + MISSED * f)).ln();
        let odds: Vec<f32> = foreground.zip(background).map(odds).collect();
        let separation = (0..SIZE).map(|at| (shares[1][at] - shares[0][at]) * odds[at]).sum();
        Self { odds, separation }
    }

    /// ln P(color | foreground) − ln P(color | background).
    pub fn odds(&self, color: Opponent) -> f32 {
        self.odds[cell(color)]
    }
}
