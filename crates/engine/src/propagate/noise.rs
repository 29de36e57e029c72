//! Whether an image shows anything new.

use crate::Image;

/// Differences are summed over squares of these sides.
const SQUARES: [usize; 2] = [4, 16];
/// Noise alone takes no square's sum further from 0 than this many standard deviations.
const CHANCE: f32 = 6.5;
/// Nor does it take the mean of their squares further above 1 than this, and what chance adds to that.
const EXCESS: f32 = 0.1;

/// Whether two images differ by nothing but noise: a difference without structure, at any place or scale.
pub fn differ_only_by_noise(first: &Image, second: &Image) -> bool {
    const SIDE: usize = SQUARES[1];
    let (height, width) = first.dim();
    let tiles =
        (0..height).step_by(SIDE).flat_map(|y| (0..width).step_by(SIDE).map(move |x| (y, x)));
    let mut tiles =
        tiles.flat_map(|corner| (0..first.channels()).map(move |channel| (corner, channel)));
    let (mut squared_scores, mut counts) = ([0.0; SQUARES.len()], [0.0f32; SQUARES.len()]);
    let no_square_stands_out = tiles.all(|((top, left), channel)| {
        let [ours, theirs] = [first, second].map(|image| image.plane(channel));
        let difference = |y: usize, x: usize| {
            let (a, b) = (ours.get((top + y, left + x)), theirs.get((top + y, left + x)));
            a.zip(b).map(|(a, b)| a - b).filter(|difference| difference.is_finite()).unwrap_or(0.0)
        };
        let tile: [[f32; SIDE]; SIDE] =
            std::array::from_fn(|y| std::array::from_fn(|x| difference(y, x)));
        // A checkered sum of four pixels holds their noise, and next to nothing of a line or an edge.
        let checkered = |i: usize| {
            let (y, x) = (i / (SIDE / 2) * 2, i % (SIDE / 2) * 2);
            (tile[y][x] - tile[y][x + 1] - tile[y + 1][x] + tile[y + 1][x + 1]).powi(2)
        };
        let pixels = (height - top).min(SIDE) * (width - left).min(SIDE);
        let variance = (0..SIDE * SIDE / 4).map(checkered).sum::<f32>() / pixels as f32;
        SQUARES.into_iter().enumerate().all(|(scale, side)| {
            (0..(SIDE / side).pow(2)).all(|square| {
                let (y, x) = (square / (SIDE / side) * side, square % (SIDE / side) * side);
                let sum: f32 = tile[y..y + side].iter().flat_map(|row| &row[x..x + side]).sum();
                let squared_score =
                    sum * sum / (variance * (side * side) as f32).max(f32::MIN_POSITIVE);
                squared_scores[scale] += squared_score;
                counts[scale] += 1.0;
                squared_score <= CHANCE * CHANCE
            })
        })
    });
    no_square_stands_out
        && squared_scores
            .iter()
            .zip(counts)
            .all(|(sum, count)| sum / count <= 1.0 + EXCESS + CHANCE / count.sqrt())
}
