//! Cuts a slice into fragments so small that each true boundary runs along theirs.

use std::ops::Range;

use multiversion::multiversion;

use ndarray::Array2;

use super::plane::Plane;
use super::strips::in_strips;
use crate::grid::flat;
use crate::labels::{Regions, Runs};

/// How many rows away a pixel can still sway a descent.
const HALO: usize = 3;

/// The basins of a relief, which is the sum of these planes by their weights, a little blurred.
/// Pixels where `excluded` is 128 or more form regions of their own, for which the list is true.
pub fn fragments(
    planes: &[(&Array2<u8>, f32)],
    excluded: Option<&Array2<u8>>,
) -> (Regions, Vec<bool>) {
    const EXCLUDED: u32 = u32::MAX;
    let (height, width) = planes[0].0.dim();
    let mut basins = in_strips(height, HALO, |read, rows| {
        descents(&relief(planes, read.clone()), read.start, rows)
    });
    // Pointers up and left resolve in one pass forward, most others in one pass back.
    for pixel in (0..basins.len()).chain((0..basins.len()).rev()) {
        basins[pixel] = basins[basins[pixel] as usize];
    }
    let masked: Option<Vec<u32>> = excluded.map(|mask| {
        basins
            .iter()
            .zip(flat(mask))
            .map(|(&basin, &mask)| if mask >= 128 { EXCLUDED } else { basin })
            .collect()
    });
    let bottoms = Runs::from_rows(width, masked.as_ref().unwrap_or(&basins).chunks(width)).map(
        |mut pixel| {
            while pixel != EXCLUDED && basins[pixel as usize] != pixel {
                let next = basins[pixel as usize];
                basins[pixel as usize] = basins[next as usize];
                pixel = next;
            }
            pixel
        },
    );
    let (regions, bottoms) = bottoms.pieces();
    (regions, bottoms.into_iter().map(|bottom| bottom == EXCLUDED).collect())
}

#[multiversion(targets("x86_64+avx2"))]
fn relief(planes: &[(&Array2<u8>, f32)], rows: Range<usize>) -> Plane {
    let sum = Plane::from_rows((rows.len(), planes[0].0.ncols()), |y, out| {
        for (plane, weight) in planes {
            let row = plane.row(rows.start + y);
            for (out, &value) in out.iter_mut().zip(row.as_slice().expect("standard layout")) {
                *out += weight * f32::from(value);
            }
        }
    });
    sum.blurred(1)
}

/// The index of each pixel's lowest side neighbor, or its own if none is lower. Flats drain up
/// and left. `top` is the row of the slice at which the relief starts.
#[multiversion(targets("x86_64+avx2"))]
fn descents(relief: &Plane, top: usize, rows: Range<usize>) -> Vec<u32> {
    let width = relief.dim().1;
    let mut descents = vec![0; rows.len() * width];
    for (y, out) in rows.zip(descents.chunks_mut(width)) {
        let [here, left, right, up, down] = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)]
            .map(|(dx, dy)| &relief.row(y as isize + dy, dx)[..width]);
        let upward = if y > 0 { width as u32 } else { 0 };
        for x in 0..width {
            let pixel = ((top + y) * width + x) as u32;
            let (mut lowest, mut to) = (here[x], pixel);
            if (up[x] <= lowest) & (y > 0) {
                (lowest, to) = (up[x], pixel - upward);
            }
            if (left[x] <= lowest) & (x > 0) {
                (lowest, to) = (left[x], pixel.wrapping_sub(1));
            }
            if right[x] < lowest {
                (lowest, to) = (right[x], pixel + 1);
            }
            out[x] = if down[x] < lowest { pixel + width as u32 } else { to };
        }
    }
    descents
}
