//! A grid of feature vectors, and the one kernel that every convolution uses.
//!
//! Each sum is made of fused multiplications in a fixed order, so every processor gets the same bits.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use rayon::prelude::*;

pub const CHANNELS: usize = 16;
pub type Channels = [f32; CHANNELS];

/// Rows are worked in whole blocks of this many pixels.
pub const BLOCK: usize = 12;

/// Writes a loop of up to [`BLOCK`] turns out. Otherwise the compiler keeps the sums in memory, or
/// vectorizes over pixels rather than channels, and either is several times slower.
#[doc(hidden)]
#[macro_export]
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => {
        $crate::unrolled!($index < $count => $body; 0 1 2 3 4 5 6 7 8 9 10 11)
    };
    ($index:ident < $count:expr => $body:expr; $($turn:literal)*) => {$(
        if $turn < $count {
            let $index = $turn % $count;
            $body;
        }
    )*};
}

/// It has a frame of zeros, and more zeros to the right up to a whole block.
#[derive(Clone)]
pub struct Tensor {
    pub height: usize,
    pub width: usize,
    pub pixels: Vec<Channels>,
}

impl Tensor {
    pub fn zeros(height: usize, width: usize) -> Self {
        // On one thread, clearing takes a tenth as long as the whole network.
        let count = (height + 2) * (width.next_multiple_of(BLOCK) + 2);
        let pixels = rayon::iter::repeat_n([0.0; CHANNELS], count).with_min_len(1 << 14).collect();
        Self { height, width, pixels }
    }

    pub fn stride(&self) -> usize {
        self.width.next_multiple_of(BLOCK) + 2
    }

    pub fn row(&self, y: usize) -> &[Channels] {
        &self.pixels[(y + 1) * self.stride() + 1..][..self.width]
    }

    pub fn row_mut(&mut self, y: usize) -> &mut [Channels] {
        let first = (y + 1) * self.stride() + 1;
        &mut self.pixels[first..][..self.width]
    }

    /// Row `y` and those above and below it, each from the frame on.
    pub fn rows_around(&self, y: usize) -> [&[f32]; 3] {
        [0, 1, 2].map(|dy| self.pixels[(y + dy) * self.stride()..][..self.stride()].as_flattened())
    }
}

/// Output `x` is `bias` plus, for each of `rows`, the `SPAN` values from `x * STEP` on, times their weights.
/// `out` is whole blocks.
#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
pub fn convolve_row<const STEP: usize, const SPAN: usize>(
    rows: &[&[f32]],
    weights: &[Channels],
    bias: &Channels,
    slope: f32,
    out: &mut [Channels],
) {
    // As many sums as the registers hold.
    if target_cfg_f!(target_feature = "avx512f") {
        in_blocks::<STEP, SPAN, BLOCK>(rows, weights, bias, slope, out);
    } else {
        in_blocks::<STEP, SPAN, { BLOCK / 2 }>(rows, weights, bias, slope, out);
    }
}

/// Negative sums are multiplied by `slope`.
#[inline(always)]
fn in_blocks<const STEP: usize, const SPAN: usize, const PIXELS: usize>(
    rows: &[&[f32]],
    weights: &[Channels],
    bias: &Channels,
    slope: f32,
    out: &mut [Channels],
) {
    for (block, out) in out.as_chunks_mut::<PIXELS>().0.iter_mut().enumerate() {
        let mut sums = [[0.0; CHANNELS]; BLOCK];
        unrolled!(pixel < PIXELS => sums[pixel] = *bias);
        for (row, weights) in rows.iter().zip(weights.as_chunks::<SPAN>().0) {
            let row = &row[block * PIXELS * STEP..][..(PIXELS - 1) * STEP + SPAN];
            for (tap, weights) in weights.iter().enumerate() {
                unrolled!(pixel < PIXELS => sums[pixel] = multiply_add(row[pixel * STEP + tap], weights, &sums[pixel]));
            }
        }
        unrolled!(pixel < PIXELS => out[pixel] = sums[pixel]);
        for value in out.as_flattened_mut() {
            *value = if *value > slope * *value { *value } else { slope * *value };
        }
    }
}

#[inline(always)]
pub fn multiply_add(factor: f32, values: &Channels, sum: &Channels) -> Channels {
    let mut out = *sum;
    for channel in 0..CHANNELS {
        out[channel] = factor.mul_add(values[channel], out[channel]);
    }
    out
}
