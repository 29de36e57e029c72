//! How far each pixel is from a boundary.

use multiversion::multiversion;
use ndarray::Array2;

use crate::grid::Id;
use crate::labels::Runs;

/// How many steps [`widened`] reaches, and what each costs.
const WIDENING: usize = 4;
const FADE: u8 = 15;

/// 255 on both sides of every boundary, and 0 elsewhere.
pub fn outline<T: Id>(labels: &Runs<T>) -> Array2<u8> {
    outline_by(labels, |_| u8::MAX)
}

/// On both sides of every boundary, the most that `value` makes of the ids there.
#[inline]
pub fn outline_by<T: Id>(labels: &Runs<T>, value: impl Fn([T; 2]) -> u8) -> Array2<u8> {
    let width = labels.dim().1;
    let mut outline = Array2::<u8>::zeros(labels.dim());
    let pixels = outline.as_slice_mut().expect("standard layout");
    labels.for_each_border(|border| {
        let value = value(border.ids);
        for index in border.span.indices(width) {
            pixels[index] = pixels[index].max(value);
            pixels[index + border.offset] = pixels[index + border.offset].max(value);
        }
    });
    outline
}

/// The squared Euclidean distance to the nearest pixel that is not 0 in `marks`.
/// Exact up to `radius`², which is at most 120², and some larger number beyond.
#[multiversion(targets("x86_64+avx2"))]
pub fn squared_distances(marks: &Array2<u8>, radius: usize) -> Array2<u16> {
    let (height, width) = marks.dim();
    let far = radius as u8 + 1;
    let marks = marks.as_slice().expect("standard layout");
    let mut vertical = marks.to_vec();
    for distance in &mut vertical {
        *distance = if *distance > 0 { 0 } else { far };
    }
    for y in 1..height {
        let (above, row) = vertical[(y - 1) * width..].split_at_mut(width);
        approach(row, above);
    }
    for y in (1..height).rev() {
        let (above, row) = vertical[(y - 1) * width..].split_at_mut(width);
        approach(above, row);
    }
    let mut distances = Vec::with_capacity(height * width);
    let mut squares = vec![u16::from(far).pow(2); width + 2 * radius];
    for row in vertical.chunks(width) {
        for (square, &distance) in squares[radius..].iter_mut().zip(row) {
            *square = u16::from(distance) * u16::from(distance);
        }
        let start = distances.len();
        distances.extend_from_slice(&squares[radius..radius + width]);
        for dx in 1..=radius {
            let sides = squares[radius - dx..].iter().zip(&squares[radius + dx..]);
            for (best, (&left, &right)) in distances[start..].iter_mut().zip(sides) {
                *best = (*best).min(left.min(right) + (dx * dx) as u16);
            }
        }
    }
    Array2::from_shape_vec((height, width), distances).expect("a value for each pixel")
}

#[inline(always)]
fn approach(row: &mut [u8], neighbor: &[u8]) {
    for (distance, neighbor) in row.iter_mut().zip(neighbor) {
        *distance = (*distance).min(neighbor + 1);
    }
}

/// Each pixel takes the greatest strength within a few steps of it, less a little for each step.
pub fn widened(strength: &Array2<u8>) -> Array2<u8> {
    let mut wide = strength.clone();
    let (width, pixels) = (strength.ncols(), wide.as_slice_mut().expect("standard layout"));
    let (mut above, mut level) = (vec![0; width + 2], vec![0; width + 2]);
    for _ in 0..WIDENING {
        above.fill(0);
        for start in (0..pixels.len()).step_by(width) {
            let (row, rest) = pixels[start..].split_at_mut(width);
            level[1..=width].copy_from_slice(row);
            let below = rest.get(..width).unwrap_or(&level[1..]);
            widen(row, [&level, &level[2..], &above[1..], below]);
            std::mem::swap(&mut above, &mut level);
        }
    }
    wide
}

#[multiversion(targets("x86_64+avx2"))]
fn widen(row: &mut [u8], sides: [&[u8]; 4]) {
    let [left, right, up, down] = sides.map(|side| &side[..row.len()]);
    for x in 0..row.len() {
        row[x] = row[x].max(left[x].max(right[x]).max(up[x].max(down[x])).saturating_sub(FADE));
    }
}
