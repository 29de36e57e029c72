//! From images, with each kind of hint.

use ndarray::Array3;

use super::*;
use crate::Image;

const DIM: (usize, usize) = (64, 72);

fn disc(center: (f32, f32), radius: f32) -> Array2<bool> {
    Array2::from_shape_fn(DIM, |(y, x)| (y as f32 - center.0).hypot(x as f32 - center.1) < radius)
}

fn noisy(truth: &Array2<bool>, contrast: f32, spread: f32) -> Array2<f32> {
    truth.mapv(|inside| f32::from(inside) * contrast) + noise(DIM, spread, 3)
}

fn wrong_share(problem: &Problem, topology: Constraint, truth: &Array2<bool>) -> f32 {
    let settings = Settings { topology, max_seconds: 3600.0, ..Settings::default() };
    let marginal = posterior(problem, &settings).estimate.marginal;
    let wrong = marginal.iter().zip(truth).filter(|&(&p, &inside)| (p > 0.5) != inside);
    wrong.count() as f32 / truth.len() as f32
}

#[test]
fn an_image_alone_gives_its_object_whether_bright_or_dark_and_in_any_range() {
    let truth = disc((30.0, 40.0), 18.0);
    for (contrast, spread) in [(1.0, 1.2), (-4000.0, 2000.0)] {
        let mut plane = noisy(&truth, contrast, spread);
        plane[(0, 0)] = f32::NAN;
        let problem = Problem::new(Evidence::Image(Image::grey(plane)));
        assert!(wrong_share(&problem, Constraint::Free, &truth) < 0.02, "{contrast}");
    }
}

#[test]
fn a_template_may_be_far_too_small_or_too_large() {
    let truth = disc((30.0, 36.0), 18.0);
    let evidence = Evidence::Image(Image::grey(noisy(&truth, 1.0, 1.2)));
    for radius in [4.0, 28.0] {
        let problem = Problem {
            template: Some(disc((32.0, 34.0), radius)),
            ..Problem::new(evidence.clone())
        };
        assert!(wrong_share(&problem, Constraint::Preserve, &truth) < 0.02, "{radius}");
    }
}

#[test]
fn scribbles_pick_one_of_two_objects_that_differ_only_in_hue() {
    let (wanted, other) = (disc((30.0, 20.0), 14.0), disc((30.0, 50.0), 14.0));
    let planes = Array3::from_shape_fn((3, DIM.0, DIM.1), |(channel, y, x)| {
        f32::from([wanted[(y, x)], other[(y, x)], false][channel])
    });
    let mut scribbles = Array2::from_elem(DIM, None);
    scribbles.slice_mut(ndarray::s![30, 15..25]).fill(Some(true));
    scribbles.slice_mut(ndarray::s![30, 55..70]).fill(Some(false));
    let problem =
        Problem { scribbles: Some(scribbles), ..Problem::new(Evidence::Image(Image::new(planes))) };
    for topology in [Constraint::Free, Constraint::Preserve] {
        assert!(wrong_share(&problem, topology, &wanted) < 0.01, "{topology:?}");
    }
}

#[test]
fn flat_empty_and_tiny_images_give_probabilities() {
    for (dim, value) in [((1, 1), 1.0), ((1, 9), 0.0), ((9, 2), f32::NAN), ((12, 12), 7.0)] {
        let problem = Problem::new(Evidence::Image(Image::grey(Array2::from_elem(dim, value))));
        for topology in CONSTRAINTS {
            let found = posterior(&problem, &settings(topology, 3.0, Neighbors::Eight));
            assert!(found.estimate.marginal.iter().all(|p| (0.0..=1.0).contains(p)));
            assert!(found.best_energy.is_finite());
        }
    }
}
