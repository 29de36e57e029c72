//! A shape, with what every move asks about it kept up to date.

use super::energy::{BLOCK, Energy};
use crate::grid::{Mask, opposite};

#[derive(Clone)]
pub struct Shape<'a> {
    pub model: &'a Energy,
    inside: Mask,
    around: Vec<u8>,
    energy: f64,
    area: usize,
}

impl<'a> Shape<'a> {
    pub fn new(model: &'a Energy, inside: &[bool]) -> Self {
        let size = model.grid.size();
        let (energy, around) = (model.empty, vec![0; size]);
        let mut shape = Self { model, inside: vec![false; size], around, energy, area: 0 };
        model.grid.pixels().filter(|&pixel| inside[pixel]).for_each(|pixel| shape.flip(pixel));
        shape
    }

    #[inline]
    pub fn contains(&self, pixel: usize) -> bool {
        self.inside[pixel]
    }

    /// The bits of the pixel's [`Neighborhood`](crate::grid::Neighborhood).
    #[inline]
    pub fn around(&self, pixel: usize) -> u8 {
        self.around[pixel]
    }

    /// The label that all neighbors of a block's pixels have, if they agree. Its pixels are among them.
    #[inline]
    pub fn label_around(&self, block: usize) -> Option<bool> {
        match u64::from_ne_bytes(self.around.as_chunks::<BLOCK>().0[block]) {
            0 => Some(false),
            u64::MAX => Some(true),
            _ => None,
        }
    }

    pub fn mask(&self) -> &[bool] {
        &self.inside
    }

    pub fn neighborhoods(&self) -> &[u8] {
        &self.around
    }

    pub fn energy(&self) -> f64 {
        self.energy
    }

    pub fn area(&self) -> usize {
        self.area
    }

    /// What flipping `pixel` would add to the energy.
    #[inline(always)]
    pub fn flip_cost(&self, pixel: usize) -> f32 {
        let odds = self.model.odds_given(pixel, self.around[pixel]);
        if self.inside[pixel] { odds } else { -odds }
    }

    /// Flips `pixel`, whatever that does to the topology.
    #[inline]
    pub fn flip(&mut self, pixel: usize) {
        self.energy += f64::from(self.flip_cost(pixel));
        self.inside[pixel] ^= true;
        self.area = if self.inside[pixel] { self.area + 1 } else { self.area - 1 };
        for (direction, next) in self.model.grid.neighbors(pixel).into_iter().enumerate() {
            self.around[next] ^= 1 << opposite(direction);
        }
    }

    pub fn flip_all(&mut self, pixels: &[usize]) {
        pixels.iter().for_each(|&pixel| self.flip(pixel));
    }
}
