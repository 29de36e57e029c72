//! Templates whose segments are set apart by lines, and how to tell them from those with a background.

use ndarray::Array2;

use super::{Labels, TemplateKind};
use crate::LabelMap;
use crate::formats::read::Pixels;
use crate::partition::Runs;

/// The greatest mean width of the lines in a drawing, and of the zeros in a label map, in pixels.
const WIDEST_DRAWN: f64 = 10.0;
const WIDEST_ZEROS: f64 = 3.5;

/// Decides, once for the whole image, whether one of the values is lines.
pub(super) fn interpret(map: LabelMap, stored: TemplateKind) -> Labels {
    let as_stored = |labels, warning| Labels { labels, kind: stored, warning };
    let zeros = map.iter().filter(|&&id| id == 0).count();
    let Some(&other) = map.iter().find(|&&id| id != 0).filter(|_| zeros > 0) else {
        return as_stored(map, None);
    };
    if map.iter().all(|&id| id == 0 || id == other) {
        let ink = if 2 * zeros <= map.len() { 0 } else { other };
        let lines = map.mapv(|id| id == ink);
        let labels = enclosed(&lines);
        let is_drawing = line_width(&lines, &labels).is_some_and(|width| {
            width <= WIDEST_DRAWN && !has_square(&lines, 4 + (6.0 * width) as usize)
        });
        if is_drawing {
            return Labels { labels, kind: TemplateKind::Boundaries, warning: None };
        }
        let pieces = Runs::new(map.view()).pieces().1.len();
        let warning = (pieces > 3).then(|| {
            format!(
                "its two values were read as two labels in {pieces} pieces; for a drawing of lines, \
                 set template_kind=boundaries"
            )
        });
        return as_stored(map, warning);
    }

    let lines = map.mapv(|id| id == 0);
    // Most maps with a 0 have it as a background or as one segment, and need no more work.
    if has_square(&lines, thick_side(WIDEST_ZEROS)) {
        return as_stored(map, None);
    }
    let labels = without_zeros(map.clone());
    match line_width(&lines, &labels).filter(|&width| width <= WIDEST_ZEROS) {
        Some(width) if !has_square(&lines, thick_side(width)) => {
            Labels { labels, kind: TemplateKind::ZeroLines, warning: None }
        }
        _ => as_stored(map, None),
    }
}

/// The side of a square too large for a place where lines of this width meet.
fn thick_side(width: f64) -> usize {
    2 * width.round().max(1.0) as usize + 3
}

/// The mean width of `lines`, if they are lines at all: most of their outline is there to part two
/// of the `filled` segments, and most of the segments' boundaries lie in them.
fn line_width(lines: &Array2<bool>, filled: &LabelMap) -> Option<f64> {
    let flat = lines.as_slice().expect("standard layout");
    let (mut boundary, mut covered, mut outline) = (0, 0, 0);
    Runs::new(filled.view()).for_each_border(|border| {
        boundary += border.span.x.len();
        let pixels = border.span.indices(lines.ncols());
        covered += pixels.filter(|&at| flat[at] || flat[at + border.offset]).count();
    });
    Runs::new(lines.mapv(u32::from).view())
        .for_each_border(|border| outline += border.span.x.len());
    let area = flat.iter().filter(|&&line| line).count();
    // A line has an outline on each side, so a perfect one has `outline == 2 * covered`.
    (covered > 0 && 4 * covered >= outline && 2 * covered > boundary)
        .then(|| area as f64 / covered as f64)
}

fn has_square(mask: &Array2<bool>, side: usize) -> bool {
    let mut heights = vec![0; mask.ncols()];
    mask.rows().into_iter().any(|row| {
        let mut tall = 0;
        heights.iter_mut().zip(row).any(|(height, &set)| {
            *height = if set { *height + 1 } else { 0 };
            tall = if *height >= side { tall + 1 } else { 0 };
            tall >= side
        })
    })
}

/// The lines of a drawing that may be smoothed or compressed: what stands out from the paper.
pub(super) fn ink(pixels: &Pixels) -> Array2<bool> {
    let shade = pixels.opacity().unwrap_or_else(|| Pixels::luma(pixels.shown()));
    let (low, high) = shade.fold((f32::MAX, f32::MIN), |(low, high), &v| (low.min(v), high.max(v)));
    let dark = shade.iter().filter(|&&value| value < low.midpoint(high)).count();
    let paper = if 2 * dark <= shade.len() { high } else { low };
    // A smoothed line one pixel wide that falls between two rows has half its contrast in each.
    shade.mapv(|value| (value - paper).abs() > 0.35 * (high - low))
}

/// Numbers the areas between `lines` from 1 in raster order, and shares the lines out among them.
pub(super) fn enclosed(lines: &Array2<bool>) -> LabelMap {
    let (pieces, kinds) = Runs::new(lines.mapv(u32::from).view()).pieces();
    let mut count = 0;
    let number = |&is_line: &u32| {
        count += 1 - is_line;
        count * (1 - is_line)
    };
    let numbers: Vec<u32> = kinds.iter().map(number).collect();
    without_zeros(pieces.map(|piece| numbers[piece as usize]).to_array())
}

/// Grows the other labels into 0, a layer at a time. Ties go to the left, then to above.
pub(super) fn without_zeros(mut map: LabelMap) -> LabelMap {
    let (width, len) = (map.ncols(), map.len());
    let ids = map.as_slice_mut().expect("standard layout");
    let sides = |at: usize| {
        let x = at % width;
        let inside = [x > 0, at >= width, x + 1 < width, at + width < len];
        let places = [at.wrapping_sub(1), at.wrapping_sub(width), at + 1, at + width];
        (0..4).filter(move |&side| inside[side]).map(move |side| places[side])
    };
    let claim =
        |ids: &[u32], at: usize| Some((at, sides(at).map(|side| ids[side]).find(|&id| id != 0)?));
    let mut layer: Vec<_> =
        (0..len).filter(|&at| ids[at] == 0).filter_map(|at| claim(ids, at)).collect();
    while !layer.is_empty() {
        layer.iter().for_each(|&(at, id)| ids[at] = id);
        let mut next: Vec<_> =
            layer.iter().flat_map(|&(at, _)| sides(at)).filter(|&at| ids[at] == 0).collect();
        next.sort_unstable();
        next.dedup();
        layer = next.into_iter().filter_map(|at| claim(ids, at)).collect();
    }
    map
}
