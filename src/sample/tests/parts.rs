//! The topology tests and the minimum cuts against brute force.

use super::oracle;
use super::*;
use crate::sample::clock::Clock;
use crate::sample::cut::Flow;
use crate::sample::energy::Energy;
use crate::sample::level_set::{CUTS, LevelSet, UNBIASED};
use crate::sample::shape::Shape;

fn model(odds: &Array2<f32>, settings: &Settings) -> (Energy, Clock) {
    let clock = Clock::start(f64::INFINITY, &Cancel::default());
    (problem(odds, None).energy(settings, &clock).unwrap(), clock)
}

#[test]
fn a_flip_is_allowed_exactly_when_flood_fill_finds_the_topology_kept() {
    let dim = (7, 8);
    let (model, _) = model(&Array2::zeros(dim), &Settings::default());
    for seed in 0..150 {
        let before = noise(dim, 1.0, seed).mapv(|value| value < (seed % 5) as f32 * 0.15);
        let shape = Shape::new(&model, &model.grid.framed(false, |at| before[at]));
        let (pieces, holes) = oracle::betti(&before);
        for (y, x) in ndarray::indices(dim) {
            let mut after = before.clone();
            after[(y, x)] ^= true;
            let now = oracle::betti(&after);
            let allowed = CONSTRAINTS.map(|one| one.allows(&shape, model.grid.index(y, x)));
            let expected = [true, now == (pieces, holes), now.1 == holes, now.0 == pieces];
            assert_eq!(allowed, expected, "at {y}, {x} of\n{before}");
        }
    }
}

#[test]
fn the_cut_has_the_least_energy_of_all_shapes() {
    let shapes = oracle::reachable(&Array2::from_elem((3, 4), false), Constraint::Free);
    for seed in 0..30 {
        let neighbors = [Neighbors::Four, Neighbors::Eight][seed as usize % 2];
        let settings = settings(Constraint::Free, 0.3 + 0.1 * (seed % 7) as f64, neighbors);
        let odds = noise((3, 4), 2.5, seed);
        let (model, clock) = model(&odds, &settings);
        let found = Shape::new(&model, &Flow::new(&model).cut(&clock)).energy();
        assert!((found - oracle::Exact::new(&shapes, &odds, &settings).least_energy).abs() < 1e-4);
    }
}

#[test]
fn cuts_that_reuse_the_flow_are_as_good_as_fresh_ones() {
    let biases = [-1.0, -0.35, -0.12, -0.03, 0.0, 0.03, 0.12, 0.35, 1.0];
    for seed in 0..4 {
        let odds = noise((40, 50), 3.0, seed);
        let settings = settings(Constraint::Free, 0.8, Neighbors::Eight);
        let (unbiased, clock) = model(&odds, &settings);
        let level_set = LevelSet::new(&unbiased, &clock).unwrap();
        assert_ne!(level_set.cut(UNBIASED), level_set.cut(UNBIASED + 1));
        for (number, bias) in (0..CUTS).zip(biases) {
            let (biased, _) = model(&(&odds + bias), &settings);
            let fresh = Shape::new(&biased, &Flow::new(&biased).cut(&clock)).energy();
            assert!((Shape::new(&biased, &level_set.cut(number)).energy() - fresh).abs() < 1e-2);
        }
    }
}
