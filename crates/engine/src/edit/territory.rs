//! Where each click's segment probably lies, before the image has its say.
//!
//! People click near the middle of a segment. So a click far from any boundary claims much, and one
//! beside a boundary, or on it, claims little.

use ndarray::{Array2, Zip, s};

use super::Click;
use super::voronoi::voronoi;
use crate::evidence::{Strength, outline};
use crate::grid::{Label, Point, Rect};
use crate::labels::Runs;

/// A boundary limits a click's depth only where the image shows it this strongly.
const SHOWN: u8 = 128;
/// Added to every depth, in pixels.
const SHALLOWEST: f32 = 0.5;
/// A click claims pixels up to this many times its depth away. Others go to the nearest click.
const FARTHEST: f32 = 4.0;

/// The label of the click that is nearest to each pixel, in units of that click's depth in `labels`.
pub fn territories(points: &[Click], labels: &Runs, strength: &Strength) -> Runs {
    let numbered: Vec<Click> = points
        .iter()
        .zip((0..).map(Label))
        .map(|(&point, label)| Click { label, ..point })
        .collect();
    let mut owners = voronoi(&numbered, labels.dim());
    let halfway = outline(&Runs::new(owners.view()));
    let mut shown = outline(labels);
    shown.zip_mut_with(strength, |mark, &strength| *mark &= strength);
    let mut nearest = Array2::from_elem(labels.dim(), f32::MAX);
    for (index, point) in (0..).map(Label).zip(points) {
        let point = point.point();
        let to_next_click = 2.0 * distance_to(&halfway, 1, point, f32::MAX);
        let depth = distance_to(&shown, SHOWN, point, to_next_click) + SHALLOWEST;
        let square = Rect::around(&[point], (FARTHEST * depth) as usize, labels.dim().into());
        let window = s![square.rows(), square.columns()];
        Zip::indexed(nearest.slice_mut(window)).and(owners.slice_mut(window)).for_each(
            |at, nearest, owner| {
                let squared =
                    square.outer(at.into()).squared_distance(point) as f32 / (depth * depth);
                if squared < nearest.min(FARTHEST * FARTHEST) {
                    (*nearest, *owner) = (squared, index);
                }
            },
        );
    }
    Runs::new(owners.view()).map(|index| points[index.0 as usize].label)
}

/// To the nearest pixel of `map` that is at least `least`, or `limit` if that is less.
fn distance_to(map: &Array2<u8>, least: u8, point: Point, limit: f32) -> f32 {
    let limit = limit.min(map.nrows().max(map.ncols()) as f32);
    for radius in (2..).map(|power| 1usize << power) {
        let square = Rect::around(&[point], radius, map.dim().into());
        let window = map.slice(s![square.rows(), square.columns()]);
        let marks = window.indexed_iter().filter(|(_, value)| **value >= least);
        let squares = marks.map(|(at, _)| square.outer(at.into()).squared_distance(point));
        let distance = squares.min().map_or(limit, |squared| (squared as f32).sqrt().min(limit));
        if distance <= radius as f32 {
            return distance;
        }
    }
    limit
}
