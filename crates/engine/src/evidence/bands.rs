//! Tall images are filtered a band of rows at a time, to bound memory and to use every core.

use std::ops::Range;

use rayon::prelude::*;

const MOST_ROWS: usize = 640;

/// Joins what `work` makes of each band, from the top down. It is given the rows to read, which
/// reach beyond the band, and which of those, counted from the first, it answers for.
pub fn in_bands<T: Send>(
    height: usize,
    reach: usize,
    work: impl Fn(Range<usize>, Range<usize>) -> Vec<T> + Sync,
) -> Vec<T> {
    let count = height.div_ceil(MOST_ROWS);
    let bands = (0..count).into_par_iter().map(|band| {
        let (start, end) = (band * height / count, (band + 1) * height / count);
        let top = start.saturating_sub(reach);
        work(top..(end + reach).min(height), start - top..end - top)
    });
    let mut bands = bands.collect::<Vec<_>>().into_iter();
    let mut joined = bands.next().unwrap_or_default();
    joined.reserve_exact(bands.as_slice().iter().map(Vec::len).sum());
    bands.for_each(|band| joined.extend(band));
    joined
}
