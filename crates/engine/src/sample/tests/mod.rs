//! The sampler against sums over every shape, and its fast parts against naive twins.

mod convergence;
mod exact;
mod images;
mod kernels;
pub mod oracle;
mod parts;

use ndarray::Array2;
use rand::RngExt;

use super::moves::stream;
use super::{Constraint, Evidence, Neighbors, Posterior, Problem, Settings, sample};
use crate::Cancel;

const CONSTRAINTS: [Constraint; 4] =
    [Constraint::Free, Constraint::Preserve, Constraint::Genus, Constraint::Components];

/// A shape from rows of `#` and `.`.
fn shape(rows: &[&str]) -> Array2<bool> {
    Array2::from_shape_fn((rows.len(), rows[0].len()), |(y, x)| rows[y].as_bytes()[x] == b'#')
}

fn ring() -> Array2<bool> {
    shape(&["###.", "#.#.", "###.", "...."])
}

/// Uniform from `-spread` to `spread`.
fn noise(dim: (usize, usize), spread: f32, seed: u64) -> Array2<f32> {
    let mut random = stream(seed, 0);
    Array2::from_shape_simple_fn(dim, || random.random_range(-spread..spread))
}

fn problem(odds: &Array2<f32>, template: Option<Array2<bool>>) -> Problem {
    let probability = odds.mapv(|odds| 1.0 / (1.0 + (-odds).exp()));
    Problem { template, ..Problem::new(Evidence::Probability(probability)) }
}

/// With a time limit that a loaded machine does not reach.
fn settings(topology: Constraint, smoothness: f64, neighbors: Neighbors) -> Settings {
    Settings { topology, smoothness, neighbors, max_seconds: 3600.0, ..Settings::default() }
}

fn posterior(problem: &Problem, settings: &Settings) -> Posterior {
    sample(problem, settings, &Cancel::default(), |_| {}).unwrap()
}

fn worst_error(found: &Array2<f32>, exact: &Array2<f64>) -> f64 {
    found.iter().zip(exact).map(|(&a, b)| (f64::from(a) - b).abs()).fold(0.0, f64::max)
}
