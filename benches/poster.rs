//! The experiments of Chang and Fisher's poster, on generated images of 256 x 256.
//!
//! `cargo bench --bench poster` prints tables, and draws the shapes in `target/tmp/poster.png`.

use std::f32::consts::SQRT_2;
use std::ops::ControlFlow;
use std::time::Instant;

use ndarray::{Array2, Axis, concatenate};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use ringcut::sample::{self, Constraint, Evidence, Kernel, Problem, Settings};
use ringcut::{Cancel, formats};

const SIDE: usize = 256;
const SEEDS: u64 = 5;

/// Gibbs is given up on after this many times the time that the level set took.
const PATIENCE: f64 = 150.0;

type Shape = Array2<bool>;

/// From a test on each pixel's distance and angle about `(x, y)`.
fn polar((x, y): (f32, f32), holds: impl Fn(f32, f32) -> bool) -> Shape {
    Array2::from_shape_fn((SIDE, SIDE), |(row, column)| {
        let (dx, dy) = (column as f32 - x, row as f32 - y);
        holds(dx.hypot(dy), dy.atan2(dx))
    })
}

fn disc(center: (f32, f32), radius: f32) -> Shape {
    polar(center, |distance, _| distance < radius)
}

fn wavy_ring() -> Shape {
    polar((128.0, 128.0), |far, angle| (far - 76.0 - 10.0 * (5.0 * angle).sin()).abs() < 17.0)
}

/// P(foreground) from an image of `shape` whose noise is 0.7 of its contrast.
fn noisy(shape: &Shape, random: &mut Random) -> Array2<f32> {
    shape.mapv(|inside| {
        let noise = SQRT_2 * random.sample::<f32, _>(StandardNormal);
        let odds = noise + if inside { 1.0 } else { -1.0 };
        1.0 / (1.0 + (-odds).exp())
    })
}

fn problem(probability: &Array2<f32>, start: &Shape) -> Problem {
    let evidence = Evidence::Probability(probability.clone());
    Problem { template: Some(start.clone()), ..Problem::new(evidence) }
}

/// The seconds since the call and the energy, after each sweep until `is_done` with them.
fn trace(
    problem: &Problem,
    kernel: Kernel,
    mut is_done: impl FnMut(&[[f64; 2]]) -> bool,
) -> Vec<[f64; 2]> {
    let (began, mut points) = (Instant::now(), Vec::new());
    let watch = |energy| {
        points.push([began.elapsed().as_secs_f64(), energy]);
        if is_done(&points) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let settings = Settings { smoothness: 6.0, ..Settings::default() };
    sample::walk(problem, &settings, kernel, &Cancel::default(), watch).unwrap();
    points
}

/// Three standard deviations above the mean energy of a chain that starts from the truth.
fn equilibrium(probability: &Array2<f32>, truth: &Shape) -> f64 {
    let points = trace(&problem(probability, truth), Kernel::Gibbs, |points| points.len() == 2000);
    let energies: ndarray::Array1<f64> = points[500..].iter().map(|point| point[1]).collect();
    energies.mean().unwrap() + 3.0 * energies.std(1.0)
}

fn energy_against_time() {
    let mut random = Random::seed_from_u64(1);
    let truth = wavy_ring() | disc((128.0, 128.0), 25.0);
    let probability = noisy(&truth, &mut random);
    let level = equilibrium(&probability, &truth);
    let starts = [
        ("A spot on the ring", disc((204.0, 128.0), 14.0)),
        ("A disc around everything", disc((128.0, 128.0), 120.0)),
        ("A disc that cuts both pieces", disc((90.0, 100.0), 60.0)),
        ("Random pixels", truth.mapv(|_| random.random())),
    ];
    println!("| Start | Kernel | Excess energy at 30 ms | 100 ms | 1 s | Equilibrium after |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (name, start) in starts {
        let (problem, mut limit) = (problem(&probability, &start), 10.0);
        for kernel in [Kernel::LevelSet, Kernel::Gibbs] {
            let is_done = |points: &[[f64; 2]]| {
                points.last().is_some_and(|&[time, energy]| energy <= level || time > limit)
            };
            let points = trace(&problem, kernel, is_done);
            let [early, soon, late] = [0.03, 0.1, 1.0].map(|time| {
                let last = points.iter().rfind(|point| point[0] <= time).unwrap_or(&points[0]);
                (last[1] - level).max(0.0)
            });
            let [time, energy] = points[points.len() - 1];
            let (over, ms) = (if energy > level { "over " } else { "" }, 1000.0 * time);
            println!(
                "| {name} | {kernel:?} | {early:.0} | {soon:.0} | {late:.0} | {over}{ms:.0} ms |"
            );
            limit = PATIENCE * time;
        }
    }
}

/// The ring with spots that look like the other side: specks around it, and stains on it.
fn cluttered(truth: &Shape, random: &mut Random) -> Array2<f32> {
    let mut looks = truth.clone();
    for _ in 0..40 {
        let center = (random.random_range(0..SIDE), random.random_range(0..SIDE));
        let spot = disc((center.0 as f32, center.1 as f32), random.random_range(6.0..8.5));
        let inside = truth[(center.1, center.0)];
        looks.zip_mut_with(&spot, |look, &in_spot| *look = if in_spot { !inside } else { *look });
    }
    noisy(&looks, random)
}

fn recovery() {
    let truth = wavy_ring();
    let ring = polar((128.0, 128.0), |distance, _| (60.0..92.0).contains(&distance));
    let cases = [
        ("`free`", Constraint::Free, &ring),
        ("`genus`", Constraint::Genus, &ring),
        ("`components`", Constraint::Components, &ring),
        ("`preserve`", Constraint::Preserve, &ring),
        ("`preserve`, from a disc", Constraint::Preserve, &disc((128.0, 128.0), 92.0)),
    ];
    let images: Vec<_> =
        (0..SEEDS).map(|seed| cluttered(&truth, &mut Random::seed_from_u64(seed))).collect();
    let mut panels = vec![truth.mapv(f32::from), images[0].clone()];
    println!("\n| Constraint | Wrong pixels on each image | Converged |\n| --- | --- | --- |");
    for (name, topology, start) in cases {
        let settings = Settings { topology, max_seconds: 5.0, ..Settings::default() };
        let estimate = |image| {
            sample::sample(&problem(image, start), &settings, &Cancel::default(), |_| {})
                .unwrap()
                .estimate
        };
        let estimates: Vec<_> = images.iter().map(estimate).collect();
        let wrong = |estimate: &sample::Estimate| {
            let pixels = estimate.marginal.iter().zip(&truth);
            pixels.filter(|&(&chance, &inside)| (chance > 0.5) != inside).count().to_string()
        };
        let wrong = estimates.iter().map(wrong).collect::<Vec<_>>().join(", ");
        let converged = estimates.iter().filter(|one| one.convergence.converged).count();
        println!("| {name} | {wrong} | {converged} of {SEEDS} |");
        if start == ring {
            panels.push(estimates[0].marginal.clone());
        }
    }
    let views: Vec<_> = panels.iter().map(|panel| panel.view()).collect();
    let rows: Vec<_> = views.chunks(3).map(|row| concatenate(Axis(1), row).unwrap()).collect();
    let picture = concatenate![Axis(0), rows[0], rows[1]].mapv(|chance| (255.0 * chance) as u8);
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/poster.png");
    std::fs::write(path, formats::grey_png(picture.view()).unwrap()).unwrap();
}

fn main() {
    energy_against_time();
    recovery();
}
