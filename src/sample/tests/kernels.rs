//! Each kernel must keep the distribution by itself, or the others could hide its bias.

use ndarray::Array2;
use rand::RngExt;

use super::oracle::{self, Exact};
use super::*;
use crate::partition::SIDES;
use crate::sample::clock::Clock;
use crate::sample::level_set::LevelSet;
use crate::sample::moves::{Chain, Jump, lines};
use crate::sample::shape::Shape;

const LIMIT: f64 = 0.025;

#[derive(Clone, Copy, Debug)]
enum Move {
    Gibbs,
    Lines,
    Thresholds,
    Jumps,
    /// Metropolis moves that propose only pixels on the outline, without the Hastings factor.
    Biased,
}

/// The worst error of the marginal when `kind` does nearly all the work.
fn error(kind: Move, constraint: Constraint, neighbors: Neighbors) -> f64 {
    const SWEEPS: usize = 30_000;
    let start = shape(&["###.", "#.#.", "###."]);
    let (odds, settings) = (noise(start.dim(), 1.2, 5), settings(constraint, 0.5, neighbors));
    let clock = Clock::start(f64::INFINITY, &Cancel::default());
    let model = problem(&odds, None).energy(&settings, &clock).unwrap();
    let grid = model.grid;
    let pixels: Vec<usize> = grid.pixels().collect();
    let level_set = LevelSet::new(&model, &clock).unwrap();
    let lines = lines(&model, &pixels, &model.movable);
    let modes = [vec![false; grid.size()], model.movable.clone()];
    let jumps = [&pixels[..], &pixels[..1], &pixels[6..8], &pixels[11..]]
        .map(|core| Jump::new(&model, core, [&modes[0], &modes[1]]));

    let shape = Shape::new(&model, &grid.framed(false, |at| start[at]));
    let (mut chain, mut random) = (Chain::new(shape, constraint, stream(1, 0)), stream(1, 1));
    let mut counts = Array2::<f32>::zeros(start.dim());
    for sweep in 0..SWEEPS {
        match kind {
            Move::Gibbs => chain.gibbs_sweep(),
            Move::Lines => lines.iter().for_each(|line| chain.redraw(line)),
            Move::Thresholds => chain.shift_thresholds(&level_set, &pixels, 40),
            Move::Jumps => jumps.iter().for_each(|jump| _ = chain.jump(jump)),
            Move::Biased => pixels.iter().for_each(|&pixel| {
                let shape = &mut chain.shape;
                let around = shape.around(pixel) & SIDES;
                let on_outline = around != if shape.contains(pixel) { SIDES } else { 0 };
                if on_outline && random.random::<f32>() < (-shape.flip_cost(pixel)).exp() {
                    constraint.try_flips(shape, &[pixel]);
                }
            }),
        }
        // Not every kernel reaches every shape.
        if sweep % 8 == 0 {
            chain.gibbs_sweep();
        }
        counts += &grid.unframed(|pixel| f32::from(chain.shape.contains(pixel)));
    }
    let shapes = oracle::reachable(&start, constraint);
    worst_error(&(counts / SWEEPS as f32), &Exact::new(&shapes, &odds, &settings).marginal())
}

#[test]
fn each_kernel_is_exact_under_each_constraint() {
    for kind in [Move::Gibbs, Move::Lines, Move::Thresholds, Move::Jumps] {
        for (constraint, neighbors) in CONSTRAINTS
            .map(|c| (c, Neighbors::Eight))
            .into_iter()
            .chain([(Constraint::Free, Neighbors::Four)])
        {
            let error = error(kind, constraint, neighbors);
            assert!(error < LIMIT, "{kind:?}, {constraint:?}, {neighbors:?}: off by {error}");
        }
    }
}

#[test]
fn a_biased_kernel_fails_the_same_test() {
    let error = error(Move::Biased, Constraint::Free, Neighbors::Eight);
    assert!(error > 2.0 * LIMIT, "off by only {error}");
}
