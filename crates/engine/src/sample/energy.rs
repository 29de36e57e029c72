//! E = Σ −ln P(label of the pixel) + smoothness × Σ w over neighbor pairs that differ.
//!
//! It is stored as E(empty shape) − Σ alone·x − Σ bond·x·x′ over labels x in {0, 1}, so that a
//! pixel's log odds given the rest is one dot product.

use std::f32::consts::{FRAC_PI_8, SQRT_2};

use super::Neighbors;
use crate::grid::{FramedGrid, Mask, opposite};

/// Stands for the log odds of a probability of 1. It outweighs any outline, and stays finite so
/// that a constraint that must pass through such pixels still has shapes to compare.
pub const CERTAIN: f32 = 250.0;

/// Consecutive pixels that a sweep can step over together.
pub const BLOCK: usize = 8;

/// Each neighborhood's bits as zeros and ones.
static BITS: [[f32; 8]; 256] = {
    let mut table = [[0.0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        table[entry / 8][entry % 8] = ((entry / 8) >> (entry % 8) & 1) as f32;
        entry += 1;
    }
    table
};

/// The sum of the `values` whose bits are set in `chosen`.
#[inline(always)]
pub fn sum_of(values: &[f32; 8], chosen: u8) -> f32 {
    let bits = &BITS[usize::from(chosen)];
    let half: [f32; 4] = std::array::from_fn(|i| values[i] * bits[i] + values[i + 4] * bits[i + 4]);
    (half[0] + half[2]) + (half[1] + half[3])
}

pub struct Energy {
    pub grid: FramedGrid,
    /// The log odds of each pixel when all its neighbors are background.
    pub alone: Vec<f32>,
    /// What each neighbor adds to that by being foreground: twice the cost of the pair.
    pub bonds: Vec<[f32; 8]>,
    /// The pixels that may change: all but the frame and the scribbles.
    pub movable: Mask,
    /// For each whole block and either label: −ln P(no pixel flips) when all around has that label.
    pub hazards: Vec<[f32; 2]>,
    /// The energy of the empty shape.
    pub empty: f64,
}

impl Energy {
    /// `odds` is ln P(foreground) − ln P(background), and infinite where a pixel is fixed.
    /// `affinity(pixel, direction)` scales w for the first four directions.
    pub fn new(
        grid: FramedGrid,
        odds: &[f32],
        (smoothness, neighbors): (f64, Neighbors),
        affinity: impl Fn(usize, usize) -> f32,
    ) -> Self {
        let w = match neighbors {
            Neighbors::Four => [1.0, 0.0],
            Neighbors::Eight => [FRAC_PI_8, FRAC_PI_8 / SQRT_2],
        };
        let in_image = grid.framed(false, |_| true);
        let mut bonds = vec![[0.0; 8]; grid.size()];
        let mut alone = vec![0.0; grid.size()];
        let mut movable = vec![false; grid.size()];
        let mut empty = 0.0;
        for pixel in grid.pixels() {
            for direction in 0..4 {
                let next = grid.neighbor(pixel, direction);
                if in_image[next] {
                    let cost = smoothness as f32 * w[direction % 2] * affinity(pixel, direction);
                    bonds[pixel][direction] = 2.0 * cost;
                    bonds[next][opposite(direction)] = 2.0 * cost;
                }
            }
            movable[pixel] = odds[pixel].is_finite();
            let odds = odds[pixel].clamp(-CERTAIN, CERTAIN);
            alone[pixel] = odds - bonds[pixel].iter().sum::<f32>() / 2.0;
            empty += f64::from(odds.max(0.0) + (1.0 + (-odds.abs()).exp()).ln());
        }
        let model = Self { grid, alone, bonds, movable, hazards: Vec::new(), empty };
        let hazard = |block: usize, label: bool| {
            let odds = (0..BLOCK).map(|at| model.flip_odds_within(block * BLOCK + at, label));
            odds.map(|odds| 1.0 + odds).product::<f64>().ln() as f32
        };
        let hazards =
            (0..grid.size() / BLOCK).map(|block| [hazard(block, false), hazard(block, true)]);
        Self { hazards: hazards.collect(), ..model }
    }

    /// The odds that `pixel` leaves `label` when all its neighbors have it.
    pub fn flip_odds_within(&self, pixel: usize, label: bool) -> f64 {
        let log_odds = if label { -self.odds_given(pixel, u8::MAX) } else { self.alone[pixel] };
        // The limit changes no draw, and keeps a block's product finite.
        f64::from(self.movable[pixel]) * f64::from(log_odds.min(60.0).exp())
    }

    /// The log odds of `pixel` when the neighbors in `around` are foreground and the others are not.
    #[inline(always)]
    pub fn odds_given(&self, pixel: usize, around: u8) -> f32 {
        self.alone[pixel] + sum_of(&self.bonds[pixel], around)
    }

    /// The log odds of `pixel` by its own evidence.
    pub fn odds(&self, pixel: usize) -> f32 {
        self.alone[pixel] + self.bonds[pixel].iter().sum::<f32>() / 2.0
    }
}
