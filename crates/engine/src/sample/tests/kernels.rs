//! Each kernel must keep the distribution by itself, or the others could hide its bias.

use ndarray::Array2;
use rand::RngExt;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::oracle::{self, Exact};
use super::*;
use crate::grid::SIDES;
use crate::sample::clock::Clock;
use crate::sample::level_set::LevelSet;
use crate::sample::moves::{Chain, Jump, lines};
use crate::sample::shape::Shape;

const DRAWS: usize = 10_000;
const STEPS: usize = 12;

/// Four standard errors of so many independent draws.
const LIMIT: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
enum TestedMove {
    Gibbs,
    Lines,
    Thresholds,
    Jumps,
    /// Metropolis moves that propose only pixels on the outline, without the Hastings factor.
    Biased,
}

/// The worst error of the marginal after a few moves of one `kind` from exact draws.
fn error(kind: TestedMove, constraint: Constraint, neighbors: Neighbors) -> f64 {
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

    let mut random = stream(1, 1);
    let mut step = |chain: &mut Chain| match kind {
        TestedMove::Gibbs => chain.gibbs_sweep(),
        TestedMove::Lines => lines.iter().for_each(|line| chain.redraw(line)),
        TestedMove::Thresholds => chain.shift_thresholds(&level_set, &pixels, 40),
        TestedMove::Jumps => jumps.iter().for_each(|jump| _ = chain.jump(jump)),
        TestedMove::Biased => pixels.iter().for_each(|&pixel| {
            let shape = &mut chain.shape;
            let around = shape.around(pixel) & SIDES;
            let on_outline = around != if shape.contains(pixel) { SIDES } else { 0 };
            if on_outline && random.random::<f32>() < (-shape.flip_cost(pixel)).exp() {
                constraint.try_flips(shape, &[pixel]);
            }
        }),
    };

    let shapes = oracle::reachable(&start, constraint);
    let exact = Exact::new(&shapes, &odds, &settings);
    let draws = WeightedIndex::new(&exact.weights).unwrap().sample_iter(stream(1, 2));
    let mut chain = Chain::new(Shape::new(&model, &modes[0]), constraint, stream(1, 0));
    let (mut counts, mut moved) = (Array2::<f32>::zeros(start.dim()), 0);
    for drawn in draws.take(DRAWS).map(|number| &shapes[number]) {
        chain.shape = Shape::new(&model, &grid.framed(false, |at| drawn[at.index()]));
        (0..STEPS).for_each(|_| step(&mut chain));
        let reached = grid.unframed(|pixel| chain.shape.contains(pixel));
        moved += usize::from(reached != drawn);
        counts += &reached.mapv(f32::from);
    }
    assert!(moved > DRAWS / 20, "{kind:?} moved only {moved} shapes under {constraint:?}");
    worst_error(&(counts / DRAWS as f32), &exact.marginal())
}

#[test]
fn each_kernel_is_exact_under_each_constraint() {
    for kind in [TestedMove::Gibbs, TestedMove::Lines, TestedMove::Thresholds, TestedMove::Jumps] {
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
    let error = error(TestedMove::Biased, Constraint::Free, Neighbors::Eight);
    assert!(error > 2.0 * LIMIT, "off by only {error}");
}

#[test]
fn stepping_over_even_blocks_flips_pixels_as_often_as_visiting_them() {
    const SWEEPS: usize = 20_000;
    let odds = Array2::from_shape_fn((4, 48), |(_, x)| if x < 24 { -0.6 } else { 0.6 });
    let (odds, settings) =
        (odds + noise((4, 48), 0.5, 1), settings(Constraint::Free, 0.6, Neighbors::Four));
    let clock = Clock::start(f64::INFINITY, &Cancel::default());
    let model = problem(&odds, None).energy(&settings, &clock).unwrap();
    let mut chain = Chain::new(Shape::new(&model, &model.movable), Constraint::Free, stream(1, 0));
    let mut counts = Array2::<f32>::zeros(odds.dim());
    for _ in 0..SWEEPS {
        chain.gibbs_sweep();
        counts += &model.grid.unframed(|pixel| f32::from(chain.shape.contains(pixel)));
    }
    let (found, exact) = (counts / SWEEPS as f32, oracle::strip_marginal(&odds, 0.6));
    let bias = (found.mapv(f64::from) - &exact) * exact.mapv(|chance| (0.5 - chance).signum());
    assert!(worst_error(&found, &exact) < 0.04 && bias.mean().unwrap().abs() < 0.002, "{bias}");
}
