//! What a run says about itself, and how it stops.

use super::*;
use crate::Canceled;

/// Two like discs, far apart. A shape of one piece holds either, and cannot get across.
fn two_discs(second_odds: f32) -> Problem {
    let disc =
        |(y, x): (usize, usize), center: f32| (y as f32 - 10.0).hypot(x as f32 - center) < 5.0;
    let odds = Array2::from_shape_fn((21, 90), |at| match at {
        at if disc(at, 10.0) => 3.0,
        at if disc(at, 79.0) => second_odds,
        _ => -3.0,
    });
    problem(&odds, Some(Array2::from_shape_fn(odds.dim(), |at| disc(at, 10.0))))
}

#[test]
fn a_rival_mode_that_the_template_is_not_in_keeps_the_run_from_converging() {
    let settings = settings(Constraint::Preserve, 3.0, Neighbors::Eight);
    let (cancel, mut last) = (Cancel::default(), None);
    let stopped = sample(&two_discs(3.0), &settings, &cancel, |progress| {
        last = Some(progress.convergence);
        if progress.convergence.sweeps >= 100 {
            cancel.raise();
        }
    });
    assert_eq!(stopped, Err(Canceled));
    assert!(last.is_some_and(|last| !last.converged && last.r_hat > 1.3), "{last:?}");
}

#[test]
fn a_much_worse_mode_is_left_out_and_a_much_better_one_is_found() {
    let settings = settings(Constraint::Preserve, 3.0, Neighbors::Eight);
    for (second_odds, expected) in [(2.0, (1.0, 0.0)), (4.0, (0.0, 1.0))] {
        let found = posterior(&two_discs(second_odds), &settings).estimate;
        assert!(found.convergence.converged);
        let near = |x: usize, expected: f32| (found.marginal[(10, x)] - expected).abs() < 0.01;
        assert!(near(10, expected.0) && near(79, expected.1), "{second_odds}");
    }
}

#[test]
fn even_evidence_gives_both_phases_their_half() {
    let settings = settings(Constraint::Free, 6.0, Neighbors::Eight);
    let found = posterior(&problem(&Array2::zeros((20, 20)), None), &settings).estimate;
    assert!(found.convergence.converged);
    assert!(worst_error(&found.marginal, &Array2::from_elem((20, 20), 0.5)) < 0.15);
    assert_eq!(found.area.interval, [0, 400]);
}

#[test]
fn a_run_out_of_time_still_gives_shapes_that_obey_the_constraint() {
    let settings =
        Settings { max_seconds: 1e-9, ..settings(Constraint::Preserve, 3.0, Neighbors::Eight) };
    let found = posterior(&two_discs(3.0), &settings);
    assert!(!found.estimate.convergence.converged);
    assert!(found.estimate.marginal.iter().all(|p| (0.0..=1.0).contains(p)));
    assert_eq!(oracle::betti(&found.best), (1, 0));
    assert_eq!(oracle::betti(&found.estimate.samples.get(0).unwrap()), (1, 0));
}

#[test]
fn the_result_depends_on_the_seed_and_not_on_the_threads() {
    let problem = problem(&noise((30, 40), 3.0, 1), None);
    let run = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let settings = Settings { seed, ..settings(Constraint::Free, 1.0, Neighbors::Eight) };
        pool.install(|| posterior(&problem, &settings))
    };
    assert_eq!(run(1, 7), run(5, 7));
    assert_ne!(run(1, 7).estimate.marginal, run(1, 8).estimate.marginal);
}
