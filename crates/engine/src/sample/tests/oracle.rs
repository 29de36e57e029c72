//! The definitions, computed the slow way with none of the sampler's code.

use std::collections::HashSet;
use std::f64::consts::{FRAC_PI_8, SQRT_2};

use ndarray::Array2;

use crate::sample::{Constraint, Neighbors, Settings};

/// Pieces and holes, by flood fill.
pub fn betti(shape: &Array2<bool>) -> (usize, usize) {
    let (height, width) = (shape.nrows() + 2, shape.ncols() + 2);
    let count = |label: bool| {
        let mut open = Array2::from_shape_fn((height, width), |(y, x)| {
            shape.get((y.wrapping_sub(1), x.wrapping_sub(1))).is_some_and(|&is| is) == label
        });
        let mut pieces = 0;
        for first in ndarray::indices((height, width)) {
            pieces += usize::from(open[first]);
            let mut waiting = vec![first];
            while let Some((y, x)) = waiting.pop() {
                if open.get_mut((y, x)).is_some_and(std::mem::take) {
                    let steps = (0..9).map(|i| (i / 3 - 1, i % 3 - 1));
                    let linked = steps.filter(|(dy, dx)| !label || dy * dx == 0);
                    waiting
                        .extend(linked.map(|(dy, dx)| {
                            (y.wrapping_add_signed(dy), x.wrapping_add_signed(dx))
                        }));
                }
            }
        }
        pieces
    };
    (count(true), count(false) - 1)
}

/// The part of a shape's topology that a constraint keeps.
pub fn kept(constraint: Constraint, shape: &Array2<bool>) -> (usize, usize) {
    match constraint {
        Constraint::Free => (0, 0),
        Constraint::Preserve => betti(shape),
        Constraint::Genus => (0, betti(shape).1),
        Constraint::Components => (betti(shape).0, 0),
    }
}

pub fn energy(odds: &Array2<f32>, settings: &Settings, shape: &Array2<bool>) -> f64 {
    let (side, corner) = match settings.neighbors {
        Neighbors::Four => (1.0, 0.0),
        Neighbors::Eight => (FRAC_PI_8, FRAC_PI_8 / SQRT_2),
    };
    let of_pixel = |((y, x), &inside): ((usize, usize), &bool)| {
        let odds = f64::from(odds[(y, x)]);
        let pairs = [
            ((y, x + 1), side),
            ((y + 1, x), side),
            ((y + 1, x + 1), corner),
            ((y + 1, x.wrapping_sub(1)), corner),
        ];
        let cut = pairs.into_iter().filter(|&(other, _)| shape.get(other) == Some(&!inside));
        (if inside { -odds } else { odds }).exp().ln_1p()
            + settings.smoothness * cut.map(|(_, w)| w).sum::<f64>()
    };
    shape.indexed_iter().map(of_pixel).sum()
}

/// Every shape that single flips can reach from `start` within the constraint.
pub fn reachable(start: &Array2<bool>, constraint: Constraint) -> Vec<Array2<bool>> {
    let width = start.ncols();
    let shape =
        |bits: u32| Array2::from_shape_fn(start.dim(), |(y, x)| bits >> (y * width + x) & 1 == 1);
    let first = start.iter().enumerate().map(|(bit, &inside)| u32::from(inside) << bit).sum();
    let wanted = kept(constraint, start);
    let (mut seen, mut waiting, mut shapes) = (HashSet::from([first]), vec![first], Vec::new());
    while let Some(bits) = waiting.pop() {
        if kept(constraint, &shape(bits)) == wanted {
            shapes.push(shape(bits));
            waiting.extend(
                (0..start.len()).map(|bit| bits ^ 1 << bit).filter(|&next| seen.insert(next)),
            );
        }
    }
    shapes
}

/// A distribution over a list of shapes.
pub struct Exact<'a> {
    shapes: &'a [Array2<bool>],
    pub weights: Vec<f64>,
    pub least_energy: f64,
}

impl<'a> Exact<'a> {
    pub fn new(shapes: &'a [Array2<bool>], odds: &Array2<f32>, settings: &Settings) -> Self {
        let energies: Vec<f64> = shapes.iter().map(|shape| energy(odds, settings, shape)).collect();
        let least_energy = energies.iter().copied().fold(f64::MAX, f64::min);
        let total: f64 = energies.iter().map(|energy| (least_energy - energy).exp()).sum();
        let weights = energies.iter().map(|energy| (least_energy - energy).exp() / total).collect();
        Self { shapes, weights, least_energy }
    }

    fn chances(&self, holds: impl Fn(&Array2<bool>, (usize, usize)) -> bool) -> Array2<f64> {
        Array2::from_shape_fn(self.shapes[0].dim(), |at| {
            let all = self.shapes.iter().zip(&self.weights);
            all.filter(|(shape, _)| holds(shape, at)).map(|(_, weight)| weight).sum()
        })
    }

    pub fn marginal(&self) -> Array2<f64> {
        self.chances(|shape, at| shape[at])
    }

    pub fn boundary(&self) -> Array2<f64> {
        self.chances(|shape, (y, x)| {
            let sides = [(y, x + 1), (y + 1, x), (y, x.wrapping_sub(1)), (y.wrapping_sub(1), x)];
            sides.into_iter().any(|side| shape.get(side) == Some(&!shape[(y, x)]))
        })
    }
}

/// The marginal of a long strip of a few rows with 4 neighbors, by the transfer matrix.
pub fn strip_marginal(odds: &Array2<f32>, smoothness: f64) -> Array2<f64> {
    let (height, width) = odds.dim();
    let rows = |state: usize| (0..height).filter(move |y| state >> y & 1 == 1);
    let own = |x: usize, state: usize| {
        let changes = ((state ^ state >> 1) & ((1 << (height - 1)) - 1)).count_ones();
        (rows(state).map(|y| f64::from(odds[(y, x)])).sum::<f64>()
            - smoothness * f64::from(changes))
        .exp()
    };
    let arriving = |columns: &mut dyn Iterator<Item = usize>| {
        let (mut all, mut message) = (vec![Vec::new(); width], vec![1.0; 1 << height]);
        for x in columns {
            all[x] = message.clone();
            let total: f64 = message.iter().sum();
            message.iter_mut().enumerate().for_each(|(state, m)| *m *= own(x, state) / total);
            for y in 0..height {
                let mixed =
                    |state: usize| message[state] + (-smoothness).exp() * message[state ^ 1 << y];
                message = (0..1 << height).map(mixed).collect();
            }
        }
        all
    };
    let (left, right) = (arriving(&mut (0..width)), arriving(&mut (0..width).rev()));
    let mut marginal = Array2::zeros(odds.dim());
    for x in 0..width {
        let beliefs: Vec<f64> =
            (0..1 << height).map(|s| left[x][s] * right[x][s] * own(x, s)).collect();
        let total: f64 = beliefs.iter().sum();
        for (state, belief) in beliefs.iter().enumerate() {
            rows(state).for_each(|y| marginal[(y, x)] += belief / total);
        }
    }
    marginal
}
