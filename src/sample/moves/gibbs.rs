//! Single-site Gibbs sampling.

use std::f32::consts::LN_2;

use rand::Rng;

use super::Chain;

/// True with probability 1 / (1 + exp(`cost`)), for uniform `bits`.
#[inline]
pub fn pays(cost: f32, bits: u32) -> bool {
    // Most flips are hopeless, and the leading zeros show that without an exponential.
    cost < (bits.leading_zeros() + 1) as f32 * LN_2
        && (f64::from(bits) + 0.5) * f64::from(1.0 + cost.exp()) < 2_f64.powi(32)
}

impl Chain<'_> {
    /// Redraws every pixel in turn.
    pub fn gibbs_sweep(&mut self) {
        let Self { shape, constraint, random, .. } = self;
        let model = shape.model;
        model.grid.pixels().for_each(|pixel| {
            if pays(shape.flip_cost(pixel), random.next_u32())
                && model.movable[pixel]
                && constraint.allows(shape, pixel)
            {
                shape.flip(pixel);
            }
        });
    }
}
