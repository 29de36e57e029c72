//! From named axes to a table of planes.

use serde::Deserialize;

use crate::limits::{MAX_PLANES, check_count};
use crate::read::{Axes, ColorModel, Layout, PlaneIndex};
use crate::{Error, ErrorKind, Result};

/// Lists every plane of a grid whose axes are given fastest first. `C` is the channel, `T` is time
/// and any other letter is depth.
pub(super) fn grid(axes: &[(char, usize)]) -> Result<Axes> {
    let count = axes.iter().fold(1usize, |count, &(_, size)| count.saturating_mul(size));
    check_count(count, MAX_PLANES, "planes")?;
    if count == 0 {
        return Err(Error::damaged("its metadata gives an axis no length"));
    }
    let plane = |page: usize| {
        let (mut plane, mut rest) = (PlaneIndex { page, ..PlaneIndex::default() }, page);
        for &(letter, size) in axes.iter().filter(|&&(_, size)| size > 1) {
            match letter {
                'C' => plane.channel = rest % size,
                'T' => plane.time = rest % size,
                _ => plane.z = rest % size,
            }
            rest /= size;
        }
        plane
    };
    let last = plane(count - 1);
    let (depth, channels, times) = (last.z + 1, last.channel + 1, last.time + 1);
    if depth * channels * times != count {
        let sizes: Vec<usize> = axes.iter().rev().map(|&(_, size)| size).collect();
        return Err(ErrorKind::Ambiguous.because(format!(
            "its planes form a {sizes:?} grid, and the file does not say which axis holds the \
             slices; save one channel, or name the axes as ImageJ and OME-TIFF do"
        )));
    }
    let planes = (0..count).map(plane).collect();
    Ok(Axes { depth, channels, times, planes, color_may_be_slices: false })
}

/// The description that Python's tifffile writes: the array's shape and, if it was told, its axes.
#[derive(Deserialize)]
struct Shaped {
    shape: Vec<usize>,
    #[serde(default)]
    axes: String,
}

pub(super) fn from_tifffile(
    description: &str,
    layout: &Layout,
    pages: usize,
) -> Result<Option<Axes>> {
    let Ok(Shaped { shape, axes }) = serde_json::from_str(description) else { return Ok(None) };
    let letters: Vec<char> = axes.to_uppercase().chars().collect();
    let letter = |axis: usize| letters.get(axis).copied().unwrap_or('Q');
    // The leading axes count pages, and the rest lie within one.
    let mut counted = 1usize;
    let leading = shape.iter().take_while(|&&size| {
        let more = counted < pages;
        counted = if more { counted.saturating_mul(size) } else { counted };
        more
    });
    let mut leading: Vec<_> =
        leading.enumerate().map(|(axis, &size)| (letter(axis), size)).collect();
    if counted != pages {
        return Ok(None);
    }
    leading.reverse();
    let color_may_be_slices = layout.color == ColorModel::Rgb
        && shape == [layout.samples, layout.dim.0, layout.dim.1]
        && !matches!(letter(0), 'C' | 'S');
    Ok(Some(Axes { color_may_be_slices, ..grid(&leading)? }))
}
