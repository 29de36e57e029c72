//! Whole runs against exact answers.

use ndarray::Array2;

use super::oracle::{self, Exact};
use super::*;

#[test]
fn every_constraint_matches_enumeration_for_four_and_eight_neighbors() {
    let two_pieces = shape(&["##..", "##..", "...#"]);
    for (seed, (constraint, start)) in
        CONSTRAINTS.iter().flat_map(|&c| [(c, ring()), (c, two_pieces.clone())]).enumerate()
    {
        let shapes = oracle::reachable(&start, constraint);
        let odds = noise(start.dim(), 1.2, seed as u64);
        for (neighbors, smoothness) in [(Neighbors::Four, 0.4), (Neighbors::Eight, 0.7)] {
            let settings =
                Settings { tolerance: 0.008, ..settings(constraint, smoothness, neighbors) };
            let exact = Exact::new(&shapes, &odds, &settings);
            let found = posterior(&problem(&odds, Some(start.clone())), &settings);
            let (estimate, case) =
                (&found.estimate, format!("{constraint:?}, {neighbors:?}\n{start}"));
            assert!(estimate.convergence.converged, "{case}");
            assert!(worst_error(&estimate.marginal, &exact.marginal()) < 0.03, "{case}");
            assert!(worst_error(&estimate.boundary, &exact.boundary()) < 0.03, "{case}");
            assert!((estimate.area.mean - exact.marginal().sum()).abs() < 0.2, "{case}");
            assert!(
                (found.best_energy - oracle::energy(&odds, &settings, &found.best)).abs() < 1e-3
            );
            assert!((found.best_energy - exact.least_energy).abs() < 1e-3, "{case}");
        }
    }
}

#[test]
fn blobs_that_only_just_pay_for_their_outline_get_their_exact_share() {
    let smoothness = 2.5;
    let mut odds = noise((10, 96), 0.5, 1) - 0.8;
    for ((y, x), odds) in odds.indexed_iter_mut() {
        if (y as f32 - 4.5).hypot((x % 16) as f32 - 7.5) < 3.6 {
            *odds += 2.28;
        }
    }
    let exact = oracle::strip_marginal(&odds, smoothness);
    let doubtful = (0..6).filter(|blob| (0.1..0.9).contains(&exact[(4, 16 * blob + 7)]));
    assert!(doubtful.count() >= 2, "{}", exact.row(4));
    let settings =
        Settings { tolerance: 0.02, ..settings(Constraint::Free, smoothness, Neighbors::Four) };
    let found = posterior(&problem(&odds, None), &settings).estimate;
    assert!(found.convergence.converged);
    assert!(worst_error(&found.marginal, &exact) < 0.07);
}

#[test]
fn every_sample_obeys_its_constraint_and_the_scribbles() {
    let start = Array2::from_shape_fn((24, 30), |(y, x)| {
        let ring = (3.0..7.0).contains(&(y as f32 - 11.0).hypot(x as f32 - 9.0));
        ring || (y > 18 && x > 22)
    });
    let mut scribbles = Array2::from_elem(start.dim(), None);
    (scribbles[(11, 4)], scribbles[(11, 9)]) = (Some(true), Some(false));
    let odds = noise(start.dim(), 2.0, 2) + start.mapv(|inside| if inside { 0.7 } else { -0.7 });
    let problem = Problem { scribbles: Some(scribbles), ..problem(&odds, Some(start.clone())) };
    for constraint in CONSTRAINTS {
        let settings = Settings { tolerance: 0.2, ..settings(constraint, 1.0, Neighbors::Eight) };
        let Posterior { estimate, best, .. } = posterior(&problem, &settings);
        let samples = (0..).map_while(|number| estimate.samples.get(number));
        let shapes: Vec<_> = samples.chain([best]).collect();
        assert_eq!(shapes.len(), 33);
        assert!(
            shapes
                .iter()
                .all(|one| oracle::kept(constraint, one) == oracle::kept(constraint, &start))
        );
        let changed = shapes.iter().any(|one| oracle::betti(one) != (2, 1));
        assert_eq!(changed, constraint != Constraint::Preserve, "{constraint:?}");
        assert_eq!((estimate.marginal[(11, 4)], estimate.marginal[(11, 9)]), (1.0, 0.0));
    }
}

#[test]
fn certain_and_missing_probabilities_and_single_rows_are_taken_as_they_are() {
    let probability = ndarray::array![[0.0, 1.0, f32::NAN, 0.2]];
    let settings =
        Settings { tolerance: 0.01, ..settings(Constraint::Free, 0.0, Neighbors::Eight) };
    let found = posterior(&Problem::new(Evidence::Probability(probability.clone())), &settings);
    assert!(worst_error(&found.estimate.marginal, &ndarray::array![[0.0, 1.0, 0.5, 0.2]]) < 0.04);
    let stiff = Settings { smoothness: *Settings::SMOOTHNESS.end(), ..settings };
    let found = posterior(&Problem::new(Evidence::Probability(probability)), &stiff);
    assert!(worst_error(&found.estimate.marginal, &ndarray::array![[0.0, 1.0, 1.0, 1.0]]) < 0.01);
}
