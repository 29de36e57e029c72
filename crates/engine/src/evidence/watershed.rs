//! Cuts a slice into fragments so small that each true boundary runs along theirs.

use std::ops::Range;

use multiversion::multiversion;

use super::Strength;
use super::plane::Plane;
use super::strips::in_strips;
use crate::labels::{Regions, Runs};

/// The weights in the relief of the strength blurred by σ = 2.2 and 4.6 px, beside 1 for σ = 1.
/// The wide blurs raise a pass across each gap in a line, and smooth away hollows of noise.
const MEDIUM: f32 = 1.5;
const LARGE: f32 = 0.5;

/// How many rows away a pixel can still sway a descent.
const HALO: usize = 17;

/// The basins of the strength map.
pub fn fragments(strength: &Strength, guides: &[(&Strength, f32)]) -> Regions {
    let width = strength.ncols();
    let mut basins = in_strips(strength.nrows(), HALO, |read, rows| {
        descents(&relief(strength, guides, read.clone()), read.start, rows)
    });
    // Pointers up and left resolve in one pass forward, most others in one pass back.
    for pixel in (0..basins.len()).chain((0..basins.len()).rev()) {
        basins[pixel] = basins[basins[pixel] as usize];
    }
    let bottoms = Runs::from_rows(width, basins.chunks(width)).map(|mut pixel| {
        while basins[pixel as usize] != pixel {
            let next = basins[pixel as usize];
            basins[pixel as usize] = basins[next as usize];
            pixel = next;
        }
        pixel
    });
    bottoms.pieces().0
}

#[multiversion(targets("x86_64+avx2"))]
fn relief(strength: &Strength, guides: &[(&Strength, f32)], rows: Range<usize>) -> Plane {
    let dim = (rows.len(), strength.ncols());
    let small = Plane::from_rows(dim, |y, out| {
        let row = strength.row(rows.start + y);
        for (out, &value) in out.iter_mut().zip(row.as_slice().expect("standard layout")) {
            *out = f32::from(value);
        }
    })
    .blurred(1);
    let guided = Plane::from_rows(dim, |y, out| {
        out.copy_from_slice(small.row(y as isize, 0));
        for (guide, weight) in guides {
            let row = guide.row(rows.start + y);
            for (out, &value) in out.iter_mut().zip(row.as_slice().expect("standard layout")) {
                *out += weight * f32::from(value);
            }
        }
    });
    let medium = if guides.is_empty() { guided } else { guided.blurred(1) }.blurred(2);
    let large = medium.blurred(4);
    Plane::from_rows(dim, |y, out| {
        let [small, medium, large] =
            [&small, &medium, &large].map(|plane| &plane.row(y as isize, 0)[..out.len()]);
        for (x, out) in out.iter_mut().enumerate() {
            *out = small[x] + MEDIUM * medium[x] + LARGE * large[x];
        }
    })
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
