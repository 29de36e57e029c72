//! Recognizes a label map that was smoothed or was once a JPEG, and a photograph sent in place of one.

use ndarray::{ArrayView2, Axis, Zip, s};
use ringcut_engine::labels::Runs;
use rustc_hash::FxHashSet;

use super::ids::count_ids;
use super::kind::Values;
use crate::read::Pixels;

/// The blended pixels that a few thin segments could explain.
const CHANCE_BLENDS: f64 = 40.0;
/// Blended pixels for each pair of unlike neighbors. Anti-aliasing gives 0.4 or more, and true
/// labels under 0.1.
const BLEND_SHARE: f64 = 0.2;

/// With more shades than this, a photograph repeats few of them.
const MANY_SHADES: usize = 500;
const MANY_SPECKS: usize = 500;

/// Whether many pixels hold a value between those on either side, in a picture where that cannot
/// be put down to segments one pixel wide.
pub(super) fn is_blended(pixels: &Pixels, map: &Values) -> bool {
    let (height, width) = map.dim();
    if height < 3 || width < 3 {
        return false;
    }
    let (mut changes, mut slivers) = (0, 0);
    for [before, here, after] in triples(map.view()) {
        Zip::from(before).and(here).and(after).for_each(|a, b, c| {
            changes += u32::from(a != b);
            slivers += u32::from((a != b) & (b != c) & (a != c));
        });
    }
    let is_many = |count: usize| count as f64 > CHANCE_BLENDS + BLEND_SHARE * f64::from(changes);
    if !is_many(slivers as usize) {
        return false;
    }

    let shade = Pixels::luma(pixels.shown());
    let (mut blends, mut steps) = (0, 0.0);
    for [before, here, after] in triples(shade.view()) {
        Zip::from(before).and(here).and(after).for_each(|a, b, c| {
            blends += usize::from((b - a) * (c - b) > 0.0);
            steps += f64::from((b - a).abs());
        });
    }
    let pairs = 2.0 * map.len() as f64;
    let has_flat_areas = f64::from(changes) < 0.5 * pairs;
    // Between independent random ids, the mean step is more than the standard deviation.
    let is_smooth = steps / pairs < 0.7 * f64::from(shade.std(0.0));
    // A label has a few pieces, and a blend or a shade of grey turns up all over.
    let (_, ids) = Runs::new(map.view()).pieces();
    let values = ids.iter().collect::<FxHashSet<_>>().len();
    let is_scattered = ids.len() > 4 * values || (ids.len() > values && values > MANY_SHADES);
    is_many(blends) && (has_flat_areas || (is_smooth && is_scattered))
}

/// How far single pixels stray a little from all their neighbors, as they do near edges in a JPEG.
pub(super) enum Speckle {
    Slight,
    /// More such pixels than labels, which a noisy classifier may also leave.
    Some(usize),
    Heavy,
}

/// The pixels of a slanting line also stand alone, so 0 and maps of two values do not count.
pub(super) fn speckle(map: &Values) -> Speckle {
    const FAINT: u32 = 16;
    let (height, width) = map.dim();
    if height < 3 || width < 3 {
        return Speckle::Slight;
    }
    let inner = |y: usize, x: usize| map.slice(s![y..y + height - 2, x..x + width - 2]);
    let mut specks = 0;
    Zip::from(inner(1, 1))
        .and(inner(1, 0))
        .and(inner(1, 2))
        .and(inner(0, 1))
        .and(inner(2, 1))
        .for_each(|&id, &left, &right, &up, &down| {
            let is_alone = (id != left) & (id != right) & (id != up) & (id != down);
            specks += u32::from(is_alone & (id != 0) & (id.abs_diff(left) <= FAINT));
        });
    if f64::from(specks) <= CHANCE_BLENDS {
        return Speckle::Slight;
    }
    let (specks, values) = (specks as usize, count_ids(map));
    if specks > MANY_SPECKS.max(4 * values) && values > FAINT as usize {
        Speckle::Heavy
    } else if specks > values && values > 2 {
        Speckle::Some(specks)
    } else {
        Speckle::Slight
    }
}

/// Each pixel with its two neighbors, along rows and then along columns.
fn triples<T>(map: ArrayView2<'_, T>) -> [[ArrayView2<'_, T>; 3]; 2] {
    [Axis(1), Axis(0)].map(|axis| {
        let inner = map.len_of(axis) - 2;
        [0, 1, 2].map(|start| map.slice_axis_move(axis, (start..start + inner).into()))
    })
}
