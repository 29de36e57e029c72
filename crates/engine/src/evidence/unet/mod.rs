//! A small U-Net that turns planes of evidence into maps of boundary, depth and background.
//!
//! Its first layer halves the resolution and its last gives each of four pixels its own outputs, which
//! makes it four times cheaper than one that works on every pixel. `xtask` fits it.

mod tensor;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::LazyLock;

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use tensor::{BLOCK, CHANNELS, Channels, Tensor, convolve_row, multiply_add};

use super::detector::to_byte;
use super::network::logistic;
use crate::grid::flat_mut;
use crate::{Cancel, Canceled};

/// Numbers about the whole slice, which shift every layer's bias.
pub const CONDITIONS: usize = 11;
pub type Conditions = [f32; CONDITIONS];

/// Boundary, depth and background.
pub const OUTPUTS: usize = 3;

/// If there is such a plane, the output for the background is a correction to it. So the detector's
/// finest detail passes through, and its word stands where the network has nothing to say.
const BACKGROUND_PLANE: usize = 7;

/// The slope of the activation below 0.
pub const LEAK: f32 = 0.1;

/// A larger slice is worked in tiles of about this side, with a halo that is thrown away.
const TILE: usize = 1024;
const HALO: usize = 64;
/// A task makes at least this many pixels of a layer.
const PIXELS_A_TASK: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// 4 x 4 pixels of every plane, at every second pixel.
    Stem,
    /// 3 x 3.
    Convolution,
    /// The mean of 2 x 2.
    Pool,
    /// Doubles the size, and adds the output of that earlier layer.
    Join(usize),
    /// 1 x 1, to the log-odds of each output at each of four pixels.
    Head,
}

pub const LAYERS: [Layer; 18] = {
    use Layer::{Convolution as C, Head, Join, Pool, Stem};
    [Stem, C, Pool, C, C, Pool, C, C, Pool, C, C, Join(7), C, Join(4), C, Join(1), C, Head]
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UNet {
    pub planes: usize,
    /// For each layer: the weights of each input, of each condition, and the bias.
    pub parameters: Vec<Channels>,
}

impl Layer {
    /// The number of values that go into each output.
    pub fn inputs(self, planes: usize) -> usize {
        match self {
            Self::Stem => 16 * planes,
            Self::Convolution => 9 * CHANNELS,
            Self::Head => CHANNELS,
            Self::Pool | Self::Join(_) => 0,
        }
    }
}

impl UNet {
    /// Where each layer's parameters are, in a network of that many planes.
    pub fn layout(planes: usize) -> [Range<usize>; LAYERS.len()] {
        let mut end = 0;
        LAYERS.map(|layer| {
            let start = end;
            end +=
                if layer.inputs(planes) == 0 { 0 } else { layer.inputs(planes) + CONDITIONS + 1 };
            start..end
        })
    }

    /// Each output from 0 to 255.
    pub fn maps(
        &self,
        planes: &[ArrayView2<'_, u8>],
        conditions: &Conditions,
        cancel: &Cancel,
    ) -> Result<[Array2<u8>; OUTPUTS], Canceled> {
        let (height, width) = planes[0].dim();
        let mut maps = [(); OUTPUTS].map(|()| Array2::zeros((height, width)));
        for (rows, read_rows) in tiles(height) {
            for (columns, read_columns) in tiles(width) {
                cancel.check()?;
                let tile: Vec<_> = planes
                    .iter()
                    .map(|plane| plane.slice(s![read_rows.clone(), read_columns.clone()]))
                    .collect();
                let head =
                    self.activations(&tile, conditions, false).pop().expect("there are layers");
                let (left, [boundary, depth, background]) =
                    ((columns.start - read_columns.start) / 2, &mut maps);
                let [boundary, depth, background] = [boundary, depth, background].map(|map| {
                    flat_mut(map)[rows.start * width..rows.end * width].par_chunks_mut(2 * width)
                });
                (boundary, depth, background)
                    .into_par_iter()
                    .enumerate()
                    .with_min_len(16)
                    .for_each(|(pair, outputs)| {
                        let head = &head.row((rows.start - read_rows.start) / 2 + pair)[left..]
                            [..columns.len().div_ceil(2)];
                        spread(head, outputs.into(), width, columns.clone());
                    });
            }
        }
        Ok(maps)
    }

    /// Every layer's output. Unless `keep_all`, those that no later layer reads are left empty.
    pub fn activations(
        &self,
        planes: &[ArrayView2<'_, u8>],
        conditions: &Conditions,
        keep_all: bool,
    ) -> Vec<Tensor> {
        let mut outputs: Vec<Tensor> = Vec::new();
        let mut spare: Vec<Tensor> = Vec::new();
        for (layer, range) in LAYERS.into_iter().zip(Self::layout(self.planes)) {
            let (weights, biases) = self.parameters[range].split_at(layer.inputs(self.planes));
            let terms = biases.iter().zip(conditions.iter().chain([&1.0]));
            let bias = &terms
                .fold([0.0; CHANNELS], |sum, (weights, &value)| multiply_add(value, weights, &sum));
            let last = || outputs.last().expect("the stem comes first");
            let (height, width) = match layer {
                Layer::Stem => (planes[0].nrows().div_ceil(2), planes[0].ncols().div_ceil(2)),
                Layer::Convolution | Layer::Head => (last().height, last().width),
                Layer::Pool => (last().height.div_ceil(2), last().width.div_ceil(2)),
                Layer::Join(skip) => (outputs[skip].height, outputs[skip].width),
            };
            let reused = spare.iter().position(|old| (old.height, old.width) == (height, width));
            let mut output =
                reused.map_or_else(|| Tensor::zeros(height, width), |at| spare.swap_remove(at));
            fill_rows(&mut output, |y, scratch, out| match layer {
                Layer::Stem => {
                    convolve_row::<2, 4>(&stem_rows(planes, y, scratch), weights, bias, LEAK, out)
                }
                Layer::Convolution => convolve_row::<CHANNELS, { 3 * CHANNELS }>(
                    &last().rows_around(y),
                    weights,
                    bias,
                    LEAK,
                    out,
                ),
                Layer::Head => {
                    convolve_row::<CHANNELS, CHANNELS>(
                        &[&last().rows_around(y)[1][CHANNELS..]],
                        weights,
                        bias,
                        1.0,
                        out,
                    );
                    planes.get(BACKGROUND_PLANE).inspect(|plane| add_log_odds(plane, y, out));
                }
                Layer::Pool => pool(last(), y, &mut out[..width]),
                Layer::Join(skip) => join(last().row(y / 2), outputs[skip].row(y), out),
            });
            if let Some(index) = outputs
                .len()
                .checked_sub(1)
                .filter(|&index| !keep_all && !LAYERS.contains(&Layer::Join(index)))
            {
                spare.push(std::mem::replace(&mut outputs[index], Tensor::zeros(0, 0)));
            }
            outputs.push(output);
        }
        outputs
    }
}

/// `fill` gets a row's number, scratch space, and the row in whole blocks.
pub fn fill_rows(tensor: &mut Tensor, fill: impl Fn(usize, &mut Vec<f32>, &mut [Channels]) + Sync) {
    let (stride, width) = (tensor.stride(), tensor.width);
    let rows = tensor.pixels[stride..].par_chunks_mut(stride).take(tensor.height).enumerate();
    rows.with_min_len(PIXELS_A_TASK.div_ceil(stride)).for_each_init(
        Vec::new,
        |scratch, (y, row)| {
            fill(y, scratch, &mut row[1..stride - 1]);
            row[1 + width..].fill([0.0; CHANNELS]);
        },
    );
}

/// The four rows of each plane that the stem reads for its row `y`. Beyond the edge, the last pixel repeats.
pub fn stem_rows<'a>(
    planes: &[ArrayView2<'_, u8>],
    y: usize,
    scratch: &'a mut Vec<f32>,
) -> Vec<&'a [f32]> {
    let (height, width) = planes[0].dim();
    let stride = 2 * width.div_ceil(2).next_multiple_of(BLOCK) + 2;
    scratch.resize(4 * planes.len() * stride, 0.0);
    for (index, out) in scratch.chunks_mut(stride).enumerate() {
        let row = planes[index / 4].row((2 * y + index % 4).saturating_sub(1).min(height - 1));
        widen(row.as_slice().expect("a row"), &mut out[1..]);
        let (first, last) = (out[1], out[width]);
        out[0] = first;
        out[width + 1..].fill(last);
    }
    scratch.chunks(stride).collect()
}

#[multiversion(targets("x86_64+avx2"))]
fn widen(bytes: &[u8], out: &mut [f32]) {
    out.iter_mut()
        .zip(bytes)
        .for_each(|(out, &byte)| *out = (f32::from(byte) - 48.0) * (1.0 / 96.0));
}

#[multiversion(targets("x86_64+avx2"))]
fn pool(fine: &Tensor, y: usize, out: &mut [Channels]) {
    let [_, upper, lower] =
        fine.rows_around(2 * y).map(|row| row[CHANNELS..].as_chunks::<{ 2 * CHANNELS }>().0);
    for ((out, upper), lower) in out.iter_mut().zip(upper).zip(lower) {
        for i in 0..CHANNELS {
            out[i] = 0.25 * ((upper[i] + upper[CHANNELS + i]) + (lower[i] + lower[CHANNELS + i]));
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn join(coarse: &[Channels], fine: &[Channels], out: &mut [Channels]) {
    for (x, (out, fine)) in out.iter_mut().zip(fine).enumerate() {
        let coarse = &coarse[x / 2];
        (0..CHANNELS).for_each(|i| out[i] = fine[i] + coarse[i]);
    }
}

fn add_log_odds(background: &ArrayView2<'_, u8>, y: usize, out: &mut [Channels]) {
    static LOG_ODDS: LazyLock<[f32; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| ((byte as f32 + 4.0) / (259.0 - byte as f32)).ln())
    });
    let log_odds = &*LOG_ODDS;
    for (dy, row) in
        (2 * y..background.nrows().min(2 * y + 2)).map(|y| background.row(y)).enumerate()
    {
        for (x, &byte) in row.to_slice().expect("a row").iter().enumerate() {
            out[x / 2][8 + 2 * dy + x % 2] += log_odds[usize::from(byte)];
        }
    }
}

/// Lays a row of the head out as probabilities, in these columns of two rows of each map.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn spread(head: &[Channels], maps: [&mut [u8]; OUTPUTS], width: usize, columns: Range<usize>) {
    let bytes: Vec<u8> =
        head.as_flattened().iter().map(|&log_odds| to_byte(logistic(log_odds))).collect();
    let pixels = bytes.as_chunks::<CHANNELS>().0;
    for (output, rows) in maps.into_iter().enumerate() {
        for (dy, row) in rows.chunks_mut(width).enumerate() {
            let (first, (pairs, odd)) = (
                (4 * output + 2 * dy).min(CHANNELS - 2),
                row[columns.clone()].as_chunks_mut::<2>(),
            );
            pairs
                .iter_mut()
                .zip(pixels)
                .for_each(|(pair, pixel)| *pair = [pixel[first], pixel[first + 1]]);
            odd.fill(pixels[pixels.len() - 1][first]);
        }
    }
}

/// Each tile's own range, and the one that it reads. They start where every pooling does.
fn tiles(side: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let step = side.div_ceil(side.div_ceil(TILE)).next_multiple_of(16);
    (0..side).step_by(step).map(move |start| {
        let end = (start + step).min(side);
        (start..end, start.saturating_sub(HALO)..(end + HALO).min(side))
    })
}
