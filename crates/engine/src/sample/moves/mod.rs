//! The Markov kernels. Each leaves p ∝ exp(−E) unchanged, under any constraint.
//!
//! - [`gibbs`] redraws single pixels.
//! - [`line`] redraws a stretch of a row or column at once, which moves a straight outline.
//! - [`threshold`] is the poster's move: it shifts the level set within a mask.
//! - [`jump`] carries a patch from one mode to another, with a freshly drawn outline.

mod gibbs;
mod jump;
mod line;
mod lookahead;
mod threshold;

pub use gibbs::accepts;
pub use jump::{Jump, JumpProposal};
pub use line::{LineSite, lines};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::Constraint;
use super::shape::Shape;

/// Named, because the generators that `rand` calls standard may change between its versions.
pub type Random = Xoshiro256PlusPlus;

/// One of a seed's independent streams.
pub fn stream(seed: u64, number: usize) -> Random {
    let mut seeds = Random::seed_from_u64(seed);
    (0..number).for_each(|_| _ = Random::from_rng(&mut seeds));
    Random::from_rng(&mut seeds)
}

pub struct Chain<'a> {
    pub shape: Shape<'a>,
    constraint: Constraint,
    random: Random,
    line: line::Line,
    /// Scratch space for the pixels that a move touches, and for their weights.
    pixels: Vec<usize>,
    weights: Vec<f64>,
}

impl<'a> Chain<'a> {
    pub fn new(shape: Shape<'a>, constraint: Constraint, random: Random) -> Self {
        let line = line::Line::default();
        Self { shape, constraint, random, line, pixels: Vec::new(), weights: Vec::new() }
    }
}
