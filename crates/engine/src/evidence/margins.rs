//! The black margins that aligning a stack leaves. They are missing data, and no part of the specimen.

use ndarray::{Axis, s};

use crate::Image;
use crate::labels::Runs;

/// A margin covers at most this share of an image.
const LARGEST: f32 = 0.7;
/// Where black is common within the picture too, it is only the darkest tone. This is beside the margin's area.
const STRAY: f32 = 0.1;
/// What is left of a shifted or turned picture is convex. This is tested over so many rows, to so many pixels.
const CHORDS: [usize; 2] = [4, 16];
const ROUGHNESS: usize = 2;

/// True on the pixels that are 0 or NaN around a convex picture. None if there are none.
pub fn margins(image: &Image) -> Option<Runs<bool>> {
    let ((height, width), planes) = (image.dim(), image.planes());
    let is_void = |y: usize, x: usize| {
        (0..image.channels()).all(|channel| {
            planes[[channel, y, x]].abs().partial_cmp(&0.0) != Some(std::cmp::Ordering::Greater)
        })
    };
    let mut corners = [0, height - 1].into_iter().flat_map(|y| [(y, 0), (y, width - 1)]);
    corners.find(|&(y, x)| is_void(y, x))?;
    // Each row's margins on the left and on the right.
    let rows: Vec<[usize; 2]> = (0..height)
        .map(|y| {
            let left = (0..width).take_while(|&x| is_void(y, x)).count();
            [left, (left..width).rev().take_while(|&x| is_void(y, x)).count()]
        })
        .collect();
    let area: usize = rows.iter().flatten().sum();
    if area < height.min(width) || area as f32 > LARGEST * (height * width) as f32 {
        return None;
    }
    let in_blocks = |(y, [left, right]): (usize, &[usize; 2])| {
        let is_block = |&x: &usize| is_void(y, x) && is_void(y, x - 1) && is_void(y - 1, x);
        (left + 1..width - right).filter(is_block).count()
    };
    let stray: usize = rows.iter().enumerate().skip(1).map(in_blocks).sum();
    let is_convex = |chord: &[[usize; 2]]| {
        let [first, middle, last] = [0, chord.len() / 2, chord.len() - 1].map(|at| chord[at]);
        first[0].max(last[0]) == width
            || (0..2).all(|side| middle[side] <= first[side].midpoint(last[side]) + ROUGHNESS)
    };
    if stray as f32 > STRAY * area as f32
        || !CHORDS.iter().all(|half| rows.windows(2 * half + 1).all(is_convex))
    {
        return None;
    }
    let runs = rows
        .into_iter()
        .flat_map(|[left, right]| [(true, left), (false, width - left - right), (true, right)]);
    Runs::from_lengths(width, runs.filter(|run| run.1 > 0))
}

/// The image with NaN on its margins.
pub fn without_margins(image: &Image, margins: &Runs<bool>) -> Image {
    let mut planes = image.planes().to_owned();
    margins.for_each(|is_margin, span| {
        if is_margin {
            planes.index_axis_mut(Axis(1), span.y).slice_mut(s![.., span.x]).fill(f32::NAN);
        }
    });
    Image::new(planes)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    fn found(is_black: impl Fn(usize, usize) -> bool) -> Option<bool> {
        let mask = Array2::from_shape_fn((80, 100), |(y, x)| is_black(x, y));
        let image = Image::grey(mask.mapv(|is_black| f32::from(!is_black)));
        margins(&image).map(|margins| margins.to_array() == mask)
    }

    #[test]
    fn only_black_around_a_convex_picture_is_a_margin() {
        assert_eq!(found(|x, y| x < 7 || y > 70), Some(true), "shifted");
        assert_eq!(found(|x, y| 10 * x < y || 10 * y + x < 100), Some(true), "turned");
        assert_eq!(found(|x, y| x.abs_diff(50).pow(2) + y.abs_diff(40).pow(2) > 1600), Some(true));
        assert_eq!(
            found(|x, y| x.abs_diff(50).pow(2) + y.abs_diff(40).pow(2) > 200),
            None,
            "a disc"
        );
        assert_eq!(found(|x, y| x % 25 < 6 || y % 20 < 6), None, "between objects");
        assert_eq!(found(|x, y| x < 5 + y % 16), None, "ragged");
        assert_eq!(found(|_, _| false), None);
    }
}
