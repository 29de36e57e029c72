//! How far each pixel is from a boundary.

use multiversion::multiversion;
use ndarray::Array2;

use crate::partition::Runs;

/// 255 on both sides of every boundary, and 0 elsewhere.
pub fn outline(labels: &Runs) -> Array2<u8> {
    let width = labels.dim().1;
    let mut outline = Array2::zeros(labels.dim());
    let pixels = outline.as_slice_mut().expect("standard layout");
    labels.for_each_border(|border| {
        for index in border.span.indices(width) {
            pixels[index] = u8::MAX;
            pixels[index + border.offset] = u8::MAX;
        }
    });
    outline
}

/// The squared Euclidean distance to the nearest pixel that is not 0 in `marks`.
/// Exact up to `reach`², which is at most 120², and some larger number beyond.
#[multiversion(targets("x86_64+avx2"))]
pub fn squared_distances(marks: &Array2<u8>, reach: usize) -> Array2<u16> {
    let (height, width) = marks.dim();
    let far = reach as u8 + 1;
    let marks = marks.as_slice().expect("standard layout");
    let mut vertical: Vec<u8> = marks.iter().map(|&mark| if mark > 0 { 0 } else { far }).collect();
    let downward = (1..height).map(|y| (y - 1, y));
    for (from, to) in downward.clone().chain(downward.rev().map(|(above, y)| (y, above))) {
        let rows = [from, to].map(|y| y * width..(y + 1) * width);
        let [from, to] = vertical.get_disjoint_mut(rows).expect("two rows");
        for (to, from) in to.iter_mut().zip(from) {
            *to = (*to).min(*from + 1);
        }
    }
    let mut distances = Vec::with_capacity(height * width);
    let mut squares = vec![u16::from(far).pow(2); width + 2 * reach];
    for row in vertical.chunks(width) {
        for (square, &distance) in squares[reach..].iter_mut().zip(row) {
            *square = u16::from(distance) * u16::from(distance);
        }
        let start = distances.len();
        distances.extend_from_slice(&squares[reach..reach + width]);
        for dx in 1..=reach {
            let sides = squares[reach - dx..].iter().zip(&squares[reach + dx..]);
            for (best, (&left, &right)) in distances[start..].iter_mut().zip(sides) {
                *best = (*best).min(left.min(right) + (dx * dx) as u16);
            }
        }
    }
    Array2::from_shape_vec((height, width), distances).expect("a value for each pixel")
}
