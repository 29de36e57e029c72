//! The topology tests and the minimum cuts against brute force.

use proptest::prelude::*;

use super::{oracle, *};
use crate::grid::Point;
use crate::sample::clock::Clock;
use crate::sample::cut::MaxFlow;
use crate::sample::energy::Energy;
use crate::sample::level_set::{CUTS, LevelSet, UNBIASED};
use crate::sample::shape::Shape;
use crate::testing::seeded;

fn model(odds: &Array2<f32>, settings: &Settings) -> (Energy, Clock) {
    let clock = Clock::start(f64::INFINITY, &Cancel::default());
    (problem(odds, None).energy(settings, &clock).unwrap(), clock)
}

fn grids<T: Strategy>(dim: (usize, usize), cell: T) -> impl Strategy<Value = Array2<T::Value>> {
    prop::collection::vec(cell, dim.0 * dim.1)
        .prop_map(move |cells| Array2::from_shape_vec(dim, cells).unwrap())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_flip_is_allowed_exactly_when_flood_fill_finds_the_topology_kept(
        before in (0.5..0.8).prop_flat_map(|density| grids((7, 8), prop::bool::weighted(density))),
    ) {
        let (model, _) = model(&Array2::zeros(before.dim()), &Settings::default());
        let shape = Shape::new(&model, &model.grid.framed(false, |at| before[at.index()]));
        let (pieces, holes) = oracle::betti(&before);
        for (y, x) in ndarray::indices(before.dim()) {
            let mut after = before.clone();
            after[(y, x)] ^= true;
            let now = oracle::betti(&after);
            let allowed = CONSTRAINTS.map(|one| one.allows(&shape, model.grid.index(Point { x, y })));
            let expected = [true, now == (pieces, holes), now.1 == holes, now.0 == pieces];
            prop_assert_eq!(allowed, expected, "at {}, {}", y, x);
        }
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn the_cut_has_the_least_energy_of_all_shapes(
        odds in grids((3, 4), -2.5_f32..2.5),
        smoothness in 0.3..0.9,
        neighbors in prop::sample::select(&[Neighbors::Four, Neighbors::Eight]),
    ) {
        let shapes = oracle::reachable(&odds.mapv(|_| false), Constraint::Free);
        let settings = settings(Constraint::Free, smoothness, neighbors);
        let (model, clock) = model(&odds, &settings);
        let found = Shape::new(&model, &MaxFlow::new(&model).cut(&clock)).energy();
        let least = oracle::Exact::new(&shapes, &odds, &settings).least_energy;
        prop_assert!((found - least).abs() < 1e-4);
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
            let fresh = Shape::new(&biased, &MaxFlow::new(&biased).cut(&clock)).energy();
            assert!((Shape::new(&biased, &level_set.cut(number)).energy() - fresh).abs() < 1e-2);
        }
    }
}
