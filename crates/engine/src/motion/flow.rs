//! Smooth local motion, by matching blocks from coarse to fine.

use multiversion::multiversion;
use ndarray::{Array2, Array3};

use super::shift::vertex;
use crate::evidence::Pyramid;
use crate::grid::{Beyond, blur_axis};

/// The side of a block, in pixels of its level.
const BLOCK: usize = 8;
/// Segments change shape in their own ways, so some other move always matches a little better. A block
/// starts to leave the motion of its surroundings when that removes this share of its mismatch.
const CHANCE: f32 = 0.06;
/// It goes all the way when the share is this much more.
const CONVINCING: f32 = 0.05;
/// A longer move must remove this share more, for each squared pixel.
const STIFFNESS: f32 = 0.01;

/// How far the content of each cell of a grid has come, indexed `[row, column, axis]`.
#[derive(Clone, Debug)]
pub struct OpticalFlow {
    /// The side of a cell, in pixels.
    cell: f32,
    /// Where the grid's corner is.
    origin: [f32; 2],
    moves: Array3<f32>,
}

impl OpticalFlow {
    pub fn uniform([dx, dy]: [f32; 2]) -> Self {
        Self { cell: 1.0, origin: [0.0; 2], moves: ndarray::arr3(&[[[dx, dy]]]) }
    }

    pub fn between(before: &Pyramid, after: &Pyramid, shift: [f32; 2]) -> Self {
        let mut flow = Self::uniform(shift);
        for (level, radius) in [(3, 2), (2, 2), (2, 1)] {
            if level < after.levels.len() {
                flow = flow.refined(&before.levels[level], &after.levels[level], level, radius);
            }
        }
        flow
    }

    /// Interpolates between the centers of the cells.
    #[inline]
    pub fn at(&self, x: f32, y: f32) -> [f32; 2] {
        let (rows, columns, _) = self.moves.dim();
        let locate = |at: f32, cells: usize| {
            let at = (at / self.cell - 0.5).clamp(0.0, (cells - 1) as f32);
            (at as usize, (at as usize + 1).min(cells - 1), at - (at as usize) as f32)
        };
        let ((left, right, across), (up, down, along)) =
            (locate(x - self.origin[0], columns), locate(y - self.origin[1], rows));
        let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
        [0, 1].map(|axis| {
            let row = |y| mix(self.moves[[y, left, axis]], self.moves[[y, right, axis]], across);
            mix(row(up), row(down), along)
        })
    }

    /// The way back, taking the flow to differ little from `shift`.
    pub fn reversed(&self, shift: [f32; 2]) -> Self {
        Self { cell: self.cell, origin: shift.map(|step| -step), moves: -&self.moves }
    }

    /// The same on an image that is this many times as large.
    pub fn zoomed(&self, zoom: f32) -> Self {
        Self {
            cell: self.cell * zoom,
            origin: self.origin.map(|at| at * zoom),
            moves: &self.moves * zoom,
        }
    }

    /// The mean length of the moves, along the axes.
    pub fn typical(&self) -> f32 {
        2.0 * self.moves.fold(0.0, |sum, step| sum + step.abs()) / self.moves.len() as f32
    }

    /// The longest move along either axis.
    pub fn longest(&self) -> f32 {
        self.moves.fold(0.0, |longest, step| step.abs().max(longest))
    }

    fn refined(
        &self,
        before: &Array2<u8>,
        after: &Array2<u8>,
        level: usize,
        radius: usize,
    ) -> Self {
        let scale = (1 << level) as f32;
        let (cell, side) = (scale * BLOCK as f32, 2 * radius + 1);
        let (rows, columns) = (after.nrows().div_ceil(BLOCK), after.ncols().div_ceil(BLOCK));
        let guesses = Array3::from_shape_fn((rows, columns, 2), |(row, column, axis)| {
            self.at((column as f32 + 0.5) * cell, (row as f32 + 0.5) * cell)[axis]
        });
        let mut moves = guesses.mapv(|step| (step / scale).round());
        let mut mismatches = Array3::zeros((rows, columns, side * side));
        let cells = moves.rows().into_iter().zip(mismatches.rows_mut());
        for (index, (base, mut mismatches)) in cells.enumerate() {
            let (row, column) = (index / columns, index % columns);
            let corner = [(column, after.ncols()), (row, after.nrows())]
                .map(|(index, side)| (index * BLOCK).min(side - BLOCK));
            let out = mismatches.as_slice_mut().expect("standard layout");
            compare(before, after, corner, [base[0] as isize, base[1] as isize], radius, out);
        }
        // One block is ambiguous along its own lines, so it decides together with its neighbors.
        for _ in 0..2 {
            smooth(&mut mismatches);
            smooth(&mut moves);
        }
        let cells = moves.rows_mut().into_iter().zip(guesses.rows()).zip(mismatches.rows());
        for ((mut step, guess), mismatches) in cells {
            let (best, gain) = least(mismatches.as_slice().expect("standard layout"), radius);
            let share = ((gain - CHANCE) / CONVINCING).clamp(0.0, 1.0);
            for axis in 0..2 {
                step[axis] =
                    guess[axis] + share * ((step[axis] + best[axis]) * scale - guess[axis]);
            }
        }
        smooth(&mut moves);
        Self { cell, origin: [0.0; 2], moves }
    }
}

/// The block's mismatch for each move within `radius` of `guess`.
#[multiversion(targets("x86_64+avx2"))]
fn compare(
    before: &Array2<u8>,
    after: &Array2<u8>,
    [x, y]: [usize; 2],
    guess: [isize; 2],
    radius: usize,
    out: &mut [f32],
) {
    let (height, width) = after.dim();
    let block = |map: &Array2<u8>, x: usize, y: usize| {
        let pixels = &map.as_slice().expect("standard layout")[y * width + x..];
        let mut block = [0; BLOCK * BLOCK];
        for (row, out) in block.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            out.copy_from_slice(&pixels[row * width..][..BLOCK]);
        }
        block
    };
    let (ours, radius) = (block(after, x, y), radius as isize);
    let source = |at: usize, step: isize, side: usize| {
        (at as isize - step).clamp(0, (side - BLOCK) as isize) as usize
    };
    let mut out = out.iter_mut();
    for dy in -radius..=radius {
        for (dx, out) in (-radius..=radius).zip(&mut out) {
            let theirs =
                block(before, source(x, guess[0] + dx, width), source(y, guess[1] + dy, height));
            *out = ours.iter().zip(&theirs).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
                as f32;
        }
    }
}

/// The move with the least mismatch, between pixels, and the share of the mismatch that it removes.
fn least(mismatches: &[f32], radius: usize) -> ([f32; 2], f32) {
    let side = 2 * radius + 1;
    let step = |index: usize| [index % side, index / side].map(|at| at as f32 - radius as f32);
    let cost = |index: usize| {
        let [dx, dy] = step(index);
        (mismatches[index] + 1.0) * (1.0 + STIFFNESS * (dx * dx + dy * dy))
    };
    let best = (0..side * side).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(0);
    let between = |at: usize, stride: usize| match at {
        0 => 0.0,
        _ if at == side - 1 => 0.0,
        _ => vertex([best - stride, best, best + stride].map(cost)),
    };
    let [dx, dy] = step(best);
    let gain = 1.0 - cost(best) / cost(side * side / 2);
    ([dx + between(best % side, 1), dy + between(best / side, side)], gain)
}

/// Blurs over rows and columns.
fn smooth(grid: &mut Array3<f32>) {
    let (rows, columns, depth) = grid.dim();
    let values = grid.as_slice_mut().expect("standard layout");
    blur_axis(values, columns * depth, rows, Beyond::Repeat);
    blur_axis(values, depth, columns, Beyond::Repeat);
}
