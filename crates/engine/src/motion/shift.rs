//! The shift that best lays one strength map on another.

use multiversion::multiversion;
use ndarray::Array2;

use crate::evidence::Pyramid;

/// Shifts are sought this many pixels of each level around no shift at all.
const SEARCH: isize = 10;
/// Only a window this wide and high is compared during that search, and one of `REFINE_WINDOW` after it.
const SEARCH_WINDOW: usize = 128;
const REFINE_WINDOW: usize = 512;
/// A distant match must beat a near one by this many of chance's standard deviations, for each doubling.
const DOUBT: f32 = 0.6;

/// `[dx, dy]`.
type Offset = [isize; 2];

/// How far the whole of `before` has moved in `after`.
pub fn shift_between(before: &Pyramid, after: &Pyramid) -> [f32; 2] {
    let top = after.levels.len() - 1;
    let judge = top.min(1);
    let mut candidates = vec![[0, 0]];
    for level in top.min(2)..=top {
        // What is far at one level is near at the next.
        let radius = if level == top { SEARCH } else { SEARCH * 3 / 5 };
        let mut offset = best_near([before, after], level, [0, 0], radius, SEARCH_WINDOW).0;
        for finer in (judge + 1..level).rev() {
            offset = best_near([before, after], finer, offset.map(|d| 2 * d), 1, REFINE_WINDOW).0;
        }
        let offset = offset.map(|d| d << usize::from(level > judge));
        if !candidates.contains(&offset) {
            candidates.push(offset);
        }
    }
    let best = (candidates.into_iter())
        .map(|offset| best_near([before, after], judge, offset, 1, REFINE_WINDOW))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or([0, 0], |(offset, _)| offset);
    let [dx, dy] = best_near([before, after], 0, best.map(|d| d << judge), 1, REFINE_WINDOW).0;
    let fit = |offset| correlation(&before.levels[0], &after.levels[0], offset, REFINE_WINDOW).0;
    let center = fit([dx, dy]);
    [
        dx as f32 + vertex([fit([dx - 1, dy]), center, fit([dx + 1, dy])]),
        dy as f32 + vertex([fit([dx, dy - 1]), center, fit([dx, dy + 1])]),
    ]
}

fn best_near(
    [before, after]: [&Pyramid; 2],
    level: usize,
    [x, y]: Offset,
    radius: isize,
    window: usize,
) -> (Offset, f32) {
    let (before, after) = (&before.levels[level], &after.levels[level]);
    let [reach_x, reach_y] = [after.ncols(), after.nrows()].map(|side| side as isize / 3);
    let mut best = ([0, 0], f32::MIN);
    for dy in (y - radius).max(-reach_y)..=(y + radius).min(reach_y) {
        for dx in (x - radius).max(-reach_x)..=(x + radius).min(reach_x) {
            let (fit, pixels) = correlation(before, after, [dx, dy], window);
            let doublings = (1.0 + ((dx * dx + dy * dy) as f32).sqrt()).log2();
            let score = fit - DOUBT * doublings / (pixels as f32).sqrt();
            if score > best.1 {
                best = ([dx, dy], score);
            }
        }
    }
    best
}

/// Where a parabola through three values, at -1, 0 and 1, has its peak or trough.
pub(super) fn vertex([left, center, right]: [f32; 3]) -> f32 {
    let bend = left + right - 2.0 * center;
    if bend.abs() > 1e-9 { (0.5 * (left - right) / bend).clamp(-0.5, 0.5) } else { 0.0 }
}

/// Pearson's r over the middle of the overlap, and the number of pixels compared.
#[multiversion(targets("x86_64+avx2"))]
fn correlation(
    before: &Array2<u8>,
    after: &Array2<u8>,
    [dx, dy]: Offset,
    window: usize,
) -> (f32, usize) {
    let overlap = |side: usize, shift: isize| {
        let shared = side.saturating_sub(shift.unsigned_abs());
        let length = shared.min(window);
        let start = (shared - length) / 2;
        (start + (-shift).max(0) as usize, start + shift.max(0) as usize, length)
    };
    let (height, width) = after.dim();
    let ((from_x, to_x, columns), (from_y, to_y, rows)) = (overlap(width, dx), overlap(height, dy));
    if columns * rows == 0 {
        return (0.0, 1);
    }
    let [before, after] = [before, after].map(|map| map.as_slice().expect("standard layout"));
    // Every other row of a tall window says enough.
    let step = rows.div_ceil(window / 4).min(4);
    let mut sums = [0u64; 5];
    for y in (0..rows).step_by(step) {
        let a = &before[(from_y + y) * width + from_x..][..columns];
        let b = &after[(to_y + y) * width + to_x..][..columns];
        let row = moments(a, b);
        sums = std::array::from_fn(|i| sums[i] + u64::from(row[i]));
    }
    let count = columns * rows.div_ceil(step);
    (pearson(sums, count), count)
}

/// The sums of a, b, a², b² and ab along a row.
#[inline(always)]
pub fn moments(a: &[u8], b: &[u8]) -> [u32; 5] {
    a.iter().zip(b).fold([0; 5], |sums, (&a, &b)| {
        let (a, b) = (u32::from(a), u32::from(b));
        [sums[0] + a, sums[1] + b, sums[2] + a * a, sums[3] + b * b, sums[4] + a * b]
    })
}

pub fn pearson(moments: [u64; 5], count: usize) -> f32 {
    let [a, b, aa, bb, ab] = moments.map(|sum| sum as f64 / count as f64);
    ((ab - a * b) / ((aa - a * a) * (bb - b * b)).max(1.0).sqrt()) as f32
}
