//! Which seeds a pixel is nearer to, when crossing an edge counts as a long way.

use super::features::Colors;
use super::seeds::Seeds;
use crate::grid::{FramedGrid, Point, opposite};

/// Geodesic distance by passes down and up. Three rounds follow all but spirals.
fn distances(grid: &FramedGrid, lengths: &[[f32; 4]], mut distances: Vec<f32>) -> Vec<f32> {
    for _ in 0..3 {
        for pixel in grid.pixels() {
            for (to, &from) in grid.neighbors(pixel)[opposite(0)..].iter().enumerate() {
                distances[pixel] = distances[pixel].min(distances[from] + lengths[from][to]);
            }
        }
        for pixel in grid.pixels().rev() {
            for (to, length) in lengths[pixel].iter().enumerate() {
                distances[pixel] =
                    distances[pixel].min(distances[grid.neighbor(pixel, to)] + length);
            }
        }
    }
    distances
}

/// ln(distance to the background seeds / distance to the foreground seeds).
/// `odds` are by color alone; a change in what they say is an edge too.
pub fn nearness(features: &Colors, odds: &[f32], seeds: &Seeds) -> Vec<f32> {
    /// Against 1 for crossing a flat image, and for going from one sure label to the other.
    const BLACK_TO_WHITE: f32 = 2.0;
    /// Keeps the ratio finite on a seed.
    const NEAREST: f32 = 0.05;
    const FAR: f32 = f32::MAX / 2.0;
    let grid = &features.grid;
    let chances: Vec<f32> = odds.iter().map(|odds| 1.0 / (1.0 + (-odds).exp())).collect();
    let mut lengths = features.contrasts();
    for pixel in grid.pixels() {
        for (to, length) in lengths[pixel].iter_mut().enumerate() {
            let step = (1 + to % 2) as f32 / (grid.height * grid.width) as f32;
            let change = chances[pixel] - chances[grid.neighbor(pixel, to)];
            *length = (step + BLACK_TO_WHITE.powi(2) * *length + change.powi(2)).sqrt();
        }
    }
    let [background, foreground] = [0, 1].map(|label| {
        let start = grid.framed(FAR, |Point { x, y }| match grid.index(Point { x, y }) {
            pixel if seeds[label][pixel] => 0.0,
            // The edge of a picture is background, unless it has the colors of the object.
            pixel if label == 0 && grid.on_edge(Point { x, y }) => chances[pixel].powi(2) / 2.0,
            _ => FAR,
        });
        distances(grid, &lengths, start)
    });
    background.iter().zip(foreground).map(|(b, f)| ((b + NEAREST) / (f + NEAREST)).ln()).collect()
}
