//! Tells a stereo pair from two slices.

use std::ops::RangeInclusive;

use multiversion::multiversion;
use ndarray::{ArrayView2, s};

use crate::Image;
use crate::evidence::sample_points;

/// Patches of this width and height are sought along their own rows.
const PATCH: [usize; 2] = [16, 12];
const PATCHES: usize = 96;
/// The search reaches this share of the image's width to each side.
const REACH: f32 = 0.25;
/// A patch is found where it correlates this well, and clearly worse two rows up and two rows down.
const FOUND: f32 = 0.85;
const CLEARLY: f32 = 0.03;
/// The share of the patches that must be found.
const MOST: f32 = 0.4;
/// Their disparities must differ by this many pixels. Otherwise the image has only shifted.
const LEAST_SPREAD: isize = 6;

/// The range of horizontal moves, if the same texture shows in both images on the same rows, at several depths.
pub fn parallax(before: &Image, after: &Image) -> Option<RangeInclusive<isize>> {
    let (height, width) = before.dim();
    if height < 4 * PATCH[1] || width < 4 * PATCH[0] {
        return None;
    }
    let [before, after] = [before, after].map(|image| image.plane(image.channels() / 2));
    let reach = (REACH * width as f32) as usize;
    let places: Vec<_> = sample_points((height - PATCH[1] - 4, width - PATCH[0])).collect();
    let (mut moves, mut tried) = (Vec::new(), 0.0);
    // A stride that is odd and about 0.38 of the list visits the whole image in a few steps.
    for index in (0..PATCHES).map(|i| i * ((places.len() * 38 / 100) | 1) % places.len()) {
        let (y, x) = (places[index].0 + 2, places[index].1);
        let patch = before.slice(s![y..y + PATCH[1], x..x + PATCH[0]]);
        let left = x.saturating_sub(reach);
        let Some((fit, at)) = best_fit(
            patch,
            after.slice(s![y..y + PATCH[1], left..(x + PATCH[0] + reach).min(width)]),
        ) else {
            continue;
        };
        let off_row = |y: usize| {
            best_fit(patch, after.slice(s![y..y + PATCH[1], left + at..left + at + PATCH[0]]))
                .map_or(0.0, |fit| fit.0)
        };
        tried += 1.0;
        if fit > FOUND && fit > off_row(y - 2).max(off_row(y + 2)) + CLEARLY {
            moves.push((left + at) as isize - x as isize);
        }
        if tried >= 12.0 && (moves.len() as f32) < 0.5 * MOST * tried {
            return None;
        }
    }
    if (moves.len() as f32) < (MOST * tried).max(12.0) {
        return None;
    }
    moves.sort_unstable();
    // A true disparity is shared by other patches, and a false match is anywhere.
    let is_shared =
        |step: isize| moves.iter().filter(|other| other.abs_diff(step) <= 2).count() >= 3;
    let shared: Vec<isize> = moves.iter().copied().filter(|&step| is_shared(step)).collect();
    let (&least, &most) = (shared.first()?, shared.last()?);
    let is_stereo = most - least >= LEAST_SPREAD && 4 * shared.len() >= 3 * moves.len();
    let spare = 16 + (most - least) / 2;
    is_stereo.then_some(least - spare..=most + spare)
}

/// The best correlation of a patch along a strip as high as it, and where. None if the patch is flat.
#[multiversion(targets("x86_64+avx2"))]
fn best_fit(patch: ArrayView2<'_, f32>, strip: ArrayView2<'_, f32>) -> Option<(f32, usize)> {
    let (pixels, mean) = (patch.len() as f32, patch.sum() / patch.len() as f32);
    let energy = patch.fold(0.0, |sum, value| sum + (value - mean) * (value - mean));
    let places = strip.ncols() - patch.ncols() + 1;
    let (mut products, mut columns) = (vec![0.0; places], vec![[0.0; 2]; strip.ncols()]);
    for (ours, theirs) in patch.rows().into_iter().zip(strip.rows()) {
        let theirs = theirs.to_slice().expect("standard layout");
        for (offset, value) in ours.iter().enumerate() {
            for (product, other) in products.iter_mut().zip(&theirs[offset..]) {
                *product += (value - mean) * (other - mean);
            }
        }
        for (sums, other) in columns.iter_mut().zip(theirs) {
            *sums = [sums[0] + (other - mean), sums[1] + (other - mean) * (other - mean)];
        }
    }
    let fits = columns.windows(patch.ncols()).zip(products).map(|(columns, product)| {
        let [sum, squares] = columns.iter().fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
        product / (energy * (squares - sum * sum / pixels)).sqrt()
    });
    fits.zip(0..).filter(|fit| fit.0.is_finite()).max_by(|a, b| a.0.total_cmp(&b.0))
}

#[cfg(test)]
mod tests {
    use super::parallax;
    use crate::testing::scenes::grains;

    #[test]
    fn serial_sections_are_no_stereo_pair() {
        let images = grains(1, 2).0;
        assert_eq!(parallax(&images[0], &images[1]), None);
        assert_eq!(parallax(&images[0], &images[0]), None);
    }
}
