//! Which flips a constraint allows, by topological numbers and their extended form.
//!
//! A constrained sampler draws from the shapes that allowed flips can reach from its start. So a
//! move that changes many pixels has to show a way there, one allowed flip at a time.

use super::Constraint;
use super::shape::Shape;
use crate::grid::{Neighborhood, opposite};

impl Constraint {
    /// Whether `pixel` may flip. The answer is the same for flipping it back.
    #[inline]
    pub(super) fn allows(self, shape: &Shape, pixel: usize) -> bool {
        if self == Self::Free {
            return true;
        }
        let around = Neighborhood(shape.around(pixel));
        match (self, around.shape_number()) {
            (Self::Components, 0) => false,
            (Self::Components, 1) | (Self::Genus, 0) => true,
            (Self::Components, _) => extended_number(shape, pixel) == 1,
            (Self::Genus, local @ 2..) => extended_number(shape, pixel) == local,
            _ => around.is_simple(),
        }
    }

    /// Flips all of `pixels` if allowed flips lead there, and otherwise none.
    ///
    /// The search is greedy and may miss a way. It always sets out from the end at which the first
    /// pixel is background, so it misses a move exactly when it misses the reverse.
    #[inline]
    pub(super) fn try_flips(self, shape: &mut Shape, pixels: &[usize]) -> bool {
        if self == Self::Free {
            shape.flip_all(pixels);
            return true;
        }
        if pixels.len() < 2 {
            let allowed = pixels.iter().all(|&pixel| self.allows(shape, pixel));
            if allowed {
                shape.flip_all(pixels);
            }
            return allowed;
        }
        self.search(shape, pixels)
    }

    fn search(self, shape: &mut Shape, pixels: &[usize]) -> bool {
        let backward = shape.contains(pixels[0]);
        if backward {
            shape.flip_all(pixels);
        }
        let mut left = pixels.to_vec();
        loop {
            let before = left.len();
            left.retain(|&pixel| !self.try_flips(shape, &[pixel]));
            if left.is_empty() || left.len() == before {
                break;
            }
            left.reverse();
        }
        let found = left.is_empty();
        shape.flip_all(&left);
        if found == backward {
            shape.flip_all(pixels);
        }
        found
    }
}

/// The extended topological number: how many pieces of the whole shape, without `center`, share a
/// side with it.
///
/// Each piece has one outline toward the background that `center` is part of. Following outlines
/// from each side that faces `center` to the next such side permutes them, with one cycle a piece.
/// The walks advance in step and the last is inferred, so the longest outline is never walked.
fn extended_number(shape: &Shape, center: usize) -> u32 {
    let grid = &shape.model.grid;
    let solid = |pixel: usize| pixel != center && shape.contains(pixel);
    let mut walks = [0, 2, 4, 6].map(|side| {
        let pixel = grid.neighbor(center, side);
        solid(pixel).then_some((pixel, opposite(side)))
    });
    let touching = walks.map(|walk| walk.is_some());
    let mut leads_to = [None; 4];
    while walks.iter().flatten().count() > 1 {
        for (side, walk) in walks.iter_mut().enumerate() {
            let Some((pixel, facing)) = *walk else { continue };
            let [corner, ahead] = [1, 2].map(|turn| grid.neighbor(pixel, (facing + turn) % 8));
            let (pixel, facing) = match (solid(ahead), solid(corner)) {
                (false, _) => (pixel, (facing + 2) % 8),
                (true, false) => (ahead, facing),
                (true, true) => (corner, (facing + 6) % 8),
            };
            let arrived = grid.neighbor(pixel, facing) == center;
            leads_to[side] = arrived.then_some(opposite(facing) / 2);
            *walk = (!arrived).then_some((pixel, facing));
        }
    }
    let unreached = (0..4).find(|&side| touching[side] && !leads_to.contains(&Some(side)));
    let next = |side: usize| leads_to[side].or(unreached);
    let starts_cycle = |side: usize| {
        std::iter::successors(Some(side), |&at| next(at)).take(4).all(|at| at >= side)
    };
    (0..4).filter(|&side| touching[side] && starts_cycle(side)).count() as u32
}
