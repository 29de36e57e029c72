//! Where each click's segment probably lies, before the image has its say.
//!
//! People click near the middle of a segment. So a click far from any boundary claims much, and one
//! beside a boundary, or on it, claims little.

use ndarray::{Array2, Zip, s};

use super::Point;
use super::voronoi::voronoi;
use crate::evidence::{Strength, outline};
use crate::partition::Runs;

/// A boundary limits a click's depth only where the image shows it this strongly.
const SHOWN: u8 = 128;
/// Added to every depth, in pixels.
const SHALLOWEST: f32 = 0.5;
/// A click claims pixels up to this many times its depth away. Others go to the nearest click.
const FARTHEST: f32 = 4.0;

/// The label of the click that is nearest to each pixel, in units of that click's depth in `labels`.
pub fn territories(points: &[Point], labels: &Runs, strength: &Strength) -> Runs {
    let numbered: Vec<Point> =
        points.iter().zip(0..).map(|(&point, label)| Point { label, ..point }).collect();
    let mut owners = voronoi(&numbered, labels.dim());
    let halfway = outline(&Runs::new(owners.view()));
    let mut shown = outline(labels);
    shown.zip_mut_with(strength, |mark, &strength| *mark &= strength);
    let mut nearest = Array2::from_elem(labels.dim(), f32::MAX);
    for (index, point) in (0..).zip(points) {
        let (x, y) = (point.x as usize, point.y as usize);
        let to_next_click = 2.0 * distance_to(&halfway, 1, [x, y], f32::MAX);
        let depth = distance_to(&shown, SHOWN, [x, y], to_next_click) + SHALLOWEST;
        let [columns, rows] = square([x, y], (FARTHEST * depth) as usize, labels.dim());
        let window = s![rows.clone(), columns.clone()];
        Zip::indexed(nearest.slice_mut(window)).and(owners.slice_mut(window)).for_each(
            |(row, column), nearest, owner| {
                let [dx, dy] =
                    [(columns.start + column).abs_diff(x), (rows.start + row).abs_diff(y)];
                let squared = (dx * dx + dy * dy) as f32 / (depth * depth);
                if squared < nearest.min(FARTHEST * FARTHEST) {
                    (*nearest, *owner) = (squared, index);
                }
            },
        );
    }
    Runs::new(owners.view()).map(|index| points[index as usize].label)
}

/// To the nearest pixel of `map` that is at least `least`, or `limit` if that is less.
fn distance_to(map: &Array2<u8>, least: u8, [x, y]: [usize; 2], limit: f32) -> f32 {
    let limit = limit.min(map.nrows().max(map.ncols()) as f32);
    for radius in (2..).map(|power| 1usize << power) {
        let [columns, rows] = square([x, y], radius, map.dim());
        let window = map.slice(s![rows.clone(), columns.clone()]);
        let marks = window.indexed_iter().filter(|(_, value)| **value >= least);
        let squares = marks.map(|((row, column), _)| {
            (columns.start + column).abs_diff(x).pow(2) + (rows.start + row).abs_diff(y).pow(2)
        });
        let distance = squares.min().map_or(limit, |squared| (squared as f32).sqrt().min(limit));
        if distance <= radius as f32 {
            return distance;
        }
    }
    limit
}

/// The columns and rows within `radius` of a spot.
fn square(
    [x, y]: [usize; 2],
    radius: usize,
    (height, width): (usize, usize),
) -> [std::ops::Range<usize>; 2] {
    [(x, width), (y, height)]
        .map(|(at, side)| at.saturating_sub(radius)..(at + radius + 1).min(side))
}
