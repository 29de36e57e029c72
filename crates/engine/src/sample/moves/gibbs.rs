//! Single-site Gibbs sampling.

use std::f32::consts::LN_2;
use std::ops::Range;

use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::Chain;
use crate::sample::energy::BLOCK;

/// True with probability 1 / (1 + exp(`cost`)), for uniform `bits`.
/// Between two states that is the Gibbs rule.
#[inline]
pub fn accepts(cost: f32, bits: u32) -> bool {
    // Most flips are hopeless, and the leading zeros show that without an exponential.
    cost < (bits.leading_zeros() + 1) as f32 * LN_2
        && (f64::from(bits) + 0.5) * f64::from(1.0 + cost.exp()) < 2_f64.powi(32)
}

impl Chain<'_> {
    /// Redraws every pixel in turn, but steps over blocks that lie within one label. Their pixels
    /// seldom flip, so one exponential waiting time stands for all their draws up to the next flip.
    pub fn gibbs_sweep(&mut self) {
        let model = self.shape.model;
        let mut wait: f64 = self.random.sample(Exp1);
        for (block, hazards) in model.hazards.iter().enumerate() {
            let mut pixels = block * BLOCK..(block + 1) * BLOCK;
            if let Some(label) = self.shape.label_around(block) {
                if wait >= hazards[usize::from(label)].into() {
                    wait -= f64::from(hazards[usize::from(label)]);
                    continue;
                }
                let first = pixels.find(|&pixel| {
                    wait -= model.flip_odds_within(pixel, label).ln_1p();
                    wait < 0.0
                });
                self.constraint.try_flips(&mut self.shape, first.as_slice());
                wait = self.random.sample(Exp1);
            }
            self.redraw_pixels(pixels);
        }
        self.redraw_pixels(model.hazards.len() * BLOCK..model.grid.size());
    }

    #[inline]
    fn redraw_pixels(&mut self, pixels: Range<usize>) {
        let Self { shape, constraint, random, .. } = self;
        for pixel in pixels {
            if accepts(shape.flip_cost(pixel), random.next_u32())
                && shape.model.movable[pixel]
                && constraint.allows(shape, pixel)
            {
                shape.flip(pixel);
            }
        }
    }
}
