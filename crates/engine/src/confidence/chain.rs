//! A single-site Markov chain over label maps with the topology of a given one.
//!
//! E = Σ over neighbor pairs in different regions of w × the mean of their line costs
//!   + [`PULL`] × the number of pixels that have left their region.

use std::f32::consts::{FRAC_PI_8, SQRT_2};

use ndarray::ArrayView2;
use rand::{Rng, RngExt};

use crate::grid::{FramedGrid, Neighborhood, Pixel, Point, Region, SIDES};
use crate::labels::{OUTSIDE, Partition};
use crate::sample::energy::sum_of;
use crate::sample::moves::{Random, accepts};

/// The cost of a pixel's length of boundary where the image clearly shows one, and where it shows none.
pub const ON_RIDGE: f32 = 0.8;
pub const OFF_RIDGE: f32 = 2.0;

/// Keeps the samples around the result, where length alone would shrink small regions away.
pub const PULL: f32 = 0.12;

/// Half of w, for side and corner neighbors in turn.
const HALF_W: [f32; 2] = [FRAC_PI_8 / 2.0, FRAC_PI_8 / SQRT_2 / 2.0];

/// What the chains of one slice share.
pub struct ChainModel {
    pub grid: FramedGrid,
    pub start: Partition,
    line_costs: Vec<f32>,
}

impl ChainModel {
    pub fn new(start: Partition, strength: ArrayView2<'_, u8>) -> Self {
        let grid = *start.grid();
        let line_cost = |at: Point| {
            OFF_RIDGE + (ON_RIDGE - OFF_RIDGE) * f32::from(strength[at.index()]) / 255.0
        };
        Self { grid, start, line_costs: grid.framed(0.0, line_cost) }
    }
}

pub struct PartitionChain<'a> {
    model: &'a ChainModel,
    pub partition: Partition,
    /// One bit for each pixel that shares a side with another region. No other pixel can flip.
    pub outline: Vec<u64>,
    random: Random,
}

impl<'a> PartitionChain<'a> {
    pub fn new(model: &'a ChainModel, random: Random) -> Self {
        let ChainModel { grid, start, .. } = model;
        let mut outline = vec![0_u64; grid.size().div_ceil(64)];
        start.runs().map.for_each_border(|border| {
            for index in border.span.indices(grid.width).flat_map(|at| [at, at + border.offset]) {
                let pixel = grid.index(Point::new(index % grid.width, index / grid.width));
                outline[pixel / 64] |= 1 << (pixel % 64);
            }
        });
        Self { model, partition: start.clone(), outline, random }
    }

    /// Offers every pixel of the outline to a neighboring region, in raster order.
    /// `flipped` is told of each pixel that changes, with its old region and its new one.
    #[inline(always)]
    pub fn sweep(&mut self, mut flipped: impl FnMut(Pixel, Region, Region)) {
        for word in 0..self.outline.len() {
            let mut unvisited = u64::MAX;
            while self.outline[word] & unvisited != 0 {
                let bit = (self.outline[word] & unvisited).trailing_zeros();
                unvisited = u64::MAX << bit << 1;
                let pixel = word * 64 + bit as usize;
                let from = self.partition.cells()[pixel];
                if let Some(to) = self.accepted(pixel, from)
                    && self.partition.try_flip(pixel, to)
                {
                    flipped(pixel, from, to);
                    let stride = self.partition.stride();
                    for near in [pixel - stride, pixel - 1, pixel, pixel + 1, pixel + stride] {
                        self.mark(near);
                    }
                }
            }
        }
    }

    /// The region that `pixel` goes to if the topology lets it.
    ///
    /// The offer goes to one of the other regions at its sides, each equally likely. A pixel that
    /// may flip has its own region at a side too, so the way back is just as likely.
    #[inline(always)]
    fn accepted(&mut self, pixel: Pixel, from: Region) -> Option<Region> {
        let around = self.partition.around(pixel);
        let bits_of = |region: Region| Neighborhood::from_fn(|i| around[i] == region).0;
        let (own, random) = (bits_of(from), self.random.next_u64());
        let (mut unseen, mut seen, mut offer) = (SIDES & !own & !bits_of(OUTSIDE), 0, (from, own));
        while unseen != 0 {
            let region = around[unseen.trailing_zeros() as usize];
            let bits = bits_of(region);
            (unseen, seen) = (unseen & !bits, seen + 1);
            if seen == 1 || self.random.random_ratio(1, seen) {
                offer = (region, bits);
            }
        }
        let (to, joined) = offer;

        let stride = self.partition.stride();
        let [above, level, below] = [pixel - stride, pixel, pixel + stride]
            .map(|at| &self.model.line_costs[at - 1..at + 2]);
        let others =
            [level[2], below[2], below[1], below[0], level[0], above[0], above[1], above[2]];
        let pairs = std::array::from_fn(|i| HALF_W[i % 2] * (level[1] + others[i]));
        let home = self.model.start.cells()[pixel];
        let leaves = i8::from(home == from) - i8::from(home == to);
        let cost = PULL * f32::from(leaves) + sum_of(&pairs, own) - sum_of(&pairs, joined);
        accepts(cost, random as u32).then_some(to)
    }

    #[inline(always)]
    fn mark(&mut self, pixel: Pixel) {
        let (cells, stride) = (self.partition.cells(), self.partition.stride());
        let own = cells[pixel];
        if own != OUTSIDE {
            let sides = [pixel - stride, pixel - 1, pixel + 1, pixel + stride].map(|at| cells[at]);
            let touches =
                sides.iter().fold(false, |any, &side| any | (side != own && side != OUTSIDE));
            let word = &mut self.outline[pixel / 64];
            *word = *word & !(1 << (pixel % 64)) | u64::from(touches) << (pixel % 64);
        }
    }
}
