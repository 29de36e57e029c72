//! Tall images are filtered a strip of rows at a time, to bound memory and to use every core.

use std::ops::Range;

use rayon::prelude::*;

const MOST_ROWS: usize = 640;

/// Joins what `work` makes of each strip, from the top down. It is given the rows to read, which
/// reach beyond the strip, and which of those, counted from the first, it answers for.
pub fn in_strips<T: Send>(
    height: usize,
    halo: usize,
    work: impl Fn(Range<usize>, Range<usize>) -> Vec<T> + Sync,
) -> Vec<T> {
    let count = height.div_ceil(MOST_ROWS);
    let strips = (0..count).into_par_iter().map(|strip| {
        let (start, end) = (strip * height / count, (strip + 1) * height / count);
        let top = start.saturating_sub(halo);
        work(top..(end + halo).min(height), start - top..end - top)
    });
    concatenated(strips.collect())
}

pub fn concatenated<T>(strips: Vec<Vec<T>>) -> Vec<T> {
    let mut strips = strips.into_iter();
    let mut joined = strips.next().unwrap_or_default();
    joined.reserve_exact(strips.as_slice().iter().map(Vec::len).sum());
    strips.for_each(|strip| joined.extend(strip));
    joined
}
