//! A level set whose thresholds are the shapes of least energy under a rising bias.

use super::clock::Clock;
use super::cut::MaxFlow;
use super::energy::Energy;
use crate::Canceled;
use crate::grid::Mask;

/// The biases on either side of zero, in nats a pixel. A patch of n pixels that costs c to flip
/// does so at c / n, so these tell apart doubtful patches from four pixels to a few hundred.
const BIASES: [f32; 4] = [0.03, 0.12, 0.35, 1.0];

/// The cuts are numbered from the smallest shape to the largest; this one has no bias.
pub const UNBIASED: usize = BIASES.len();
pub const CUTS: usize = 2 * UNBIASED + 1;

pub struct LevelSet {
    /// The whole part counts the cuts that hold the pixel. The fraction orders the pixels between
    /// two cuts by their distance from the unbiased one, so that every threshold is a tidy shape.
    heights: Vec<f32>,
}

impl LevelSet {
    pub fn new(model: &Energy, clock: &Clock) -> Result<Self, Canceled> {
        let mut flow = MaxFlow::new(model);
        let best = flow.cut(clock);
        let mut heights = model.grid.signed_distance(&best);
        for (height, &inside) in heights.iter_mut().zip(&best) {
            let fraction = 0.5 + 0.49 * *height / (height.abs() + 32.0);
            *height = fraction + f32::from(inside);
        }
        let mut applied = 0.0;
        for bias in BIASES {
            clock.check()?;
            let biased = if clock.is_out() {
                best.clone()
            } else {
                flow.push_across(&best, bias - std::mem::replace(&mut applied, bias));
                flow.cut(clock)
            };
            for ((height, biased), &inside) in heights.iter_mut().zip(biased).zip(&best) {
                *height += f32::from(biased) + f32::from(inside);
            }
        }
        Ok(Self { heights })
    }

    #[inline]
    pub fn height(&self, pixel: usize) -> f32 {
        self.heights[pixel]
    }

    /// Sorts `pixels` from the highest to the lowest.
    pub fn order(&self, pixels: &mut [usize]) {
        // Heights are positive, so their bits sort as they do. Plain numbers sort fastest.
        let key = |&at: &usize| u64::from(!self.heights[at].to_bits()) << 32 | at as u64;
        let mut keys: Vec<u64> = pixels.iter().map(key).collect();
        keys.sort_unstable();
        pixels.iter_mut().zip(keys).for_each(|(pixel, key)| *pixel = key as u32 as usize);
    }

    pub fn cut(&self, number: usize) -> Mask {
        self.heights.iter().map(|&height| height >= (CUTS - number) as f32).collect()
    }
}
