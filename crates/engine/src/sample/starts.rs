//! Dispersed starts. Nothing here needs to be reversible, but every flip must be allowed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::seq::IteratorRandom;

use super::Constraint;
use super::batch_means::CHAINS;
use super::clock::Clock;
use super::energy::Energy;
use super::level_set::{CUTS, LevelSet, UNBIASED};
use super::moves::Random;
use super::shape::Shape;
use crate::grid::{Mask, Point};

/// What each chain starts from or aims at: the biased cuts, from the smallest to the largest,
/// without the patches that cost far more than the entropy of their outline could repay.
pub fn targets<'a>(best: &Shape<'a>, level_set: &LevelSet) -> Vec<Shape<'a>> {
    const { assert!(CHAINS == 2 * UNBIASED) };
    let outward = |cuts: &mut dyn Iterator<Item = usize>| {
        let (mut shape, mut inner) = (best.clone(), best.mask().to_vec());
        let next = |number| {
            let outer = level_set.cut(number);
            let between = outer.iter().zip(&inner).map(|(a, b)| a != b).collect();
            for patch in shape.model.grid.pieces(between, u8::MAX) {
                let outline = |shape: &Shape| {
                    patch.iter().filter(|&&at| !matches!(shape.around(at), 0 | u8::MAX)).count()
                };
                let before = shape.energy();
                shape.flip_all(&patch);
                if shape.energy() - before > 15.0 + 0.5 * outline(&shape) as f64 {
                    shape.flip_all(&patch);
                }
            }
            inner = outer;
            shape.clone()
        };
        cuts.map(next).collect::<Vec<_>>()
    };
    let (smaller, larger) =
        rayon::join(|| outward(&mut (0..UNBIASED).rev()), || outward(&mut (UNBIASED + 1..CUTS)));
    smaller.into_iter().rev().chain(larger).collect()
}

/// Finds shapes that keep a constraint and lie near the cuts.
pub struct Starts<'a> {
    pub model: &'a Energy,
    pub level_set: &'a LevelSet,
    pub constraint: Constraint,
    pub template: &'a [bool],
    pub clock: &'a Clock,
}

impl<'a> Starts<'a> {
    /// Without a constraint this is a cut. With one, the shape is led to a cut by one of four
    /// routes, since the route decides which blobs it takes in and where it keeps threads.
    pub fn of_chain(&self, chain: usize, target: Shape<'a>, random: &mut Random) -> Shape<'a> {
        if self.constraint == Constraint::Free {
            return target;
        }
        let (grid, target) = (&self.model.grid, target.mask());
        let mut shape = Shape::new(self.model, self.template);
        let (nothing, everything) = (vec![false; grid.size()], vec![true; grid.size()]);
        let height = |pixel: usize| self.level_set.height(pixel);
        let simple = Constraint::Preserve;
        match chain.min(CHAINS - 1 - chain) {
            // Around everything, so that all the blobs are strung together.
            0 => self.morph(&mut shape, &everything, simple, height),
            // Over to some blob that the template does not touch.
            1 => {
                let elsewhere = grid.pixels().filter(|&at| target[at] && !self.template[at]);
                if let Some(Point { x, y }) =
                    elsewhere.choose(random).map(|pixel| grid.position(pixel))
                {
                    let nearness = |pixel: usize| {
                        let Point { x: column, y: row } = grid.position(pixel);
                        -((row.abs_diff(y) + column.abs_diff(x)) as f32)
                    };
                    self.morph(&mut shape, &everything, simple, height);
                    self.morph(&mut shape, &nothing, simple, nearness);
                }
            }
            // Down to its surest pixels, so that it lets go of all else.
            2 => self.morph(&mut shape, &nothing, simple, height),
            _ => {}
        }
        self.approach(&mut shape, target);
        shape
    }

    /// Leads `shape` as near to `target` as the constraint lets it.
    fn approach(&self, shape: &mut Shape, target: &[bool]) {
        let height = |pixel: usize| self.level_set.height(pixel);
        // Growing around a hole that may not be made would leave a crack from it to the outside.
        let mut filled = target.to_vec();
        self.model.grid.holes(target).into_iter().flatten().for_each(|pixel| filled[pixel] = true);
        filled.iter_mut().zip(shape.mask()).for_each(|(filled, inside)| *filled |= inside);
        self.morph(shape, &filled, self.constraint, height);
        self.morph(shape, target, self.constraint, height);
    }

    /// Flips pixels toward `target` while any is allowed: low ones leave first, high ones join first.
    fn morph(
        &self,
        shape: &mut Shape,
        target: &[bool],
        constraint: Constraint,
        height: impl Fn(usize) -> f32,
    ) {
        let (grid, movable) = (&self.model.grid, &self.model.movable);
        let wrong = |shape: &Shape, at: usize| movable[at] && shape.contains(at) != target[at];
        let mut turns = 0_u32;
        // Among equals the oldest goes first, so that a front advances evenly.
        let mut entry = |pixel: usize| {
            let urgency = if target[pixel] { height(pixel) } else { -height(pixel) };
            turns += 1;
            ((urgency * 4096.0) as i32, Reverse(turns), pixel)
        };
        let mut queued: Mask = vec![false; grid.size()];
        let mut queue = BinaryHeap::new();
        for pixel in grid.pixels() {
            if wrong(shape, pixel) && constraint.allows(shape, pixel) {
                queued[pixel] = true;
                queue.push(entry(pixel));
            }
        }
        while let Some((_, Reverse(turn), pixel)) = queue.pop() {
            queued[pixel] = false;
            if turn.is_multiple_of(1024) && self.clock.is_out() {
                return;
            }
            if constraint.try_flips(shape, &[pixel]) {
                for next in grid.neighbors(pixel) {
                    if wrong(shape, next) && !std::mem::replace(&mut queued[next], true) {
                        queue.push(entry(next));
                    }
                }
            }
        }
    }

    /// The better of `found` and of `found` led toward the unconstrained `best`, both cooled.
    pub fn polish(&self, found: &[bool], best: &[bool]) -> Shape<'a> {
        let mut near = Shape::new(self.model, found);
        let mut far = near.clone();
        self.approach(&mut far, best);
        self.descend(&mut near);
        self.descend(&mut far);
        if far.energy() < near.energy() { far } else { near }
    }

    /// Makes every allowed flip that lowers the energy.
    fn descend(&self, shape: &mut Shape) {
        let mut waiting: Vec<usize> = self.model.grid.pixels().collect();
        while let Some(pixel) = waiting.pop() {
            if self.model.movable[pixel]
                && shape.flip_cost(pixel) < -1e-3
                && self.constraint.try_flips(shape, &[pixel])
            {
                waiting.extend(self.model.grid.neighbors(pixel));
            }
        }
    }
}
