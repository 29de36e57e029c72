//! A strength map at ever halved sizes.

use multiversion::multiversion;
use ndarray::Array2;

use super::Strength;

/// Halving stops before a side gets shorter than this.
const SMALLEST_SIDE: usize = 24;

pub struct Pyramid {
    /// Level `n` has one pixel for 2ⁿ by 2ⁿ of the slice.
    pub(crate) levels: Vec<Array2<u8>>,
}

impl Pyramid {
    pub fn new(strength: Strength) -> Self {
        let mut levels = vec![strength];
        while let Some(last) =
            levels.last().filter(|l| l.nrows().min(l.ncols()) >= 2 * SMALLEST_SIDE)
        {
            levels.push(halved(last));
        }
        Self { levels }
    }

    pub fn strength(&self) -> &Strength {
        &self.levels[0]
    }

    pub fn into_strength(mut self) -> Strength {
        self.levels.swap_remove(0)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn halved(map: &Array2<u8>) -> Array2<u8> {
    let (height, width) = (map.nrows() / 2, map.ncols() / 2);
    let mut half = Vec::with_capacity(height * width);
    for rows in map.as_slice().expect("standard layout").chunks_exact(2 * map.ncols()) {
        let (upper, lower) = rows.split_at(map.ncols());
        let squares = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
        half.extend(squares.map(|(&[a, b], &[c, d])| {
            ((u16::from(a) + u16::from(b) + u16::from(c) + u16::from(d) + 2) / 4) as u8
        }));
    }
    Array2::from_shape_vec((height, width), half).expect("a value for each pixel")
}
