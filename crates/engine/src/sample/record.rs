//! What one chain did in one batch of sweeps.

use super::shape::Shape;
use crate::grid::{FramedGrid, Mask, Point};

/// For each pixel, the sweeps after which a flag was up. A change is booked for the rest of the
/// batch when it is seen, so pixels that keep still cost nothing.
struct Counter {
    flags: Mask,
    counts: Vec<u16>,
}

impl Counter {
    fn restart(&mut self, sweeps: u16) {
        self.counts.clear();
        self.counts.extend(self.flags.iter().map(|&flag| u16::from(flag) * sweeps));
    }

    #[inline]
    fn set(&mut self, pixel: usize, flag: bool, sweeps_left: u16) {
        let before = std::mem::replace(&mut self.flags[pixel], flag);
        self.counts[pixel] -= u16::from(before) * sweeps_left;
        self.counts[pixel] += u16::from(flag) * sweeps_left;
    }
}

pub struct BatchRecord<'a> {
    /// For each pixel, the bits of its side neighbors that are in the image.
    sides: &'a [u8],
    inside: Counter,
    outline: Counter,
    sweeps_left: u16,
    pub areas: Vec<usize>,
    pub energies: Vec<f64>,
}

/// What [`BatchRecord::new`] needs to know of the grid.
pub fn sides(grid: &FramedGrid) -> Vec<u8> {
    grid.framed(0, |Point { x, y }| {
        let exists = [x + 1 < grid.width, y + 1 < grid.height, x > 0, y > 0];
        (0..4).map(|side| u8::from(exists[side]) << (2 * side)).sum()
    })
}

/// Whether a pixel shares a side with one of the other label.
#[inline]
fn on_outline(inside: bool, around: u8, sides: u8) -> bool {
    (if inside { !around } else { around }) & sides != 0
}

impl<'a> BatchRecord<'a> {
    /// A batch that consists of `shape` alone.
    pub fn new(shape: &Shape, sides: &'a [u8]) -> Self {
        let outline = (shape.mask().iter().zip(shape.neighborhoods()).zip(sides))
            .map(|((&inside, &around), &sides)| on_outline(inside, around, sides));
        let mut record = Self {
            sides,
            inside: Counter { flags: shape.mask().to_vec(), counts: Vec::new() },
            outline: Counter { flags: outline.collect(), counts: Vec::new() },
            sweeps_left: 0,
            areas: Vec::new(),
            energies: Vec::new(),
        };
        record.restart(1);
        record.observe(shape);
        record
    }

    /// Begins a batch. Its counts are right once `sweeps` shapes have been observed.
    pub fn restart(&mut self, sweeps: u16) {
        self.inside.restart(sweeps);
        self.outline.restart(sweeps);
        self.sweeps_left = sweeps;
        self.areas.clear();
        self.energies.clear();
    }

    pub fn observe(&mut self, shape: &Shape) {
        const BLOCK: usize = 16;
        let (blocks, rest) = shape.mask().as_chunks::<BLOCK>();
        for (block, now) in blocks.iter().enumerate() {
            if *now != self.inside.flags.as_chunks().0[block] {
                (block * BLOCK..(block + 1) * BLOCK).for_each(|at| self.observe_pixel(shape, at));
            }
        }
        (0..rest.len()).for_each(|at| self.observe_pixel(shape, blocks.len() * BLOCK + at));
        self.sweeps_left -= 1;
        self.areas.push(shape.area());
        self.energies.push(shape.energy());
    }

    #[inline]
    fn observe_pixel(&mut self, shape: &Shape, pixel: usize) {
        if shape.contains(pixel) != self.inside.flags[pixel] {
            self.inside.set(pixel, shape.contains(pixel), self.sweeps_left);
            let stride = shape.model.grid.stride();
            for near in [pixel - stride, pixel - 1, pixel, pixel + 1, pixel + stride] {
                let flag = on_outline(shape.contains(near), shape.around(near), self.sides[near]);
                self.outline.set(near, flag, self.sweeps_left);
            }
        }
    }

    pub fn sweeps(&self) -> usize {
        self.areas.len()
    }

    /// For each pixel, the number of sweeps after which it was foreground.
    pub fn inside(&self) -> &[u16] {
        &self.inside.counts
    }

    pub fn outline(&self) -> &[u16] {
        &self.outline.counts
    }

    /// The shape that was last observed.
    pub fn last(&self) -> &[bool] {
        &self.inside.flags
    }

    pub fn mean_energy(&self) -> f64 {
        self.energies.iter().sum::<f64>() / self.sweeps() as f64
    }
}
