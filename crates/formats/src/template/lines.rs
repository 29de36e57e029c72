//! Templates whose segments are set apart by lines, and how to tell them from those with a background.

use ndarray::Array2;
use ringcut_engine::labels::Runs;

use super::kind::{Interpretation, TemplateKind, Values};
use crate::read::Pixels;

/// The greatest mean width of the lines in a drawing, and of the zeros in a label map, in pixels.
const WIDEST_DRAWN: f64 = 10.0;
const WIDEST_ZEROS: f64 = 3.5;
/// An enclosed area up to this size is a gap where lines meet, unless segments are about as small.
const LARGEST_SPECK: usize = 4;

/// Decides, once for the whole image, whether one of the values is lines.
pub(super) fn interpret(map: Values, stored: TemplateKind) -> Interpretation {
    let (low, high) = map.fold((u32::MAX, 0), |(low, high), &id| (id.min(low), id.max(high)));
    let verdict = if low < high && map.iter().all(|&id| id == low || id == high) {
        let lows = map.fold(0, |lows, &id| lows + usize::from(id == low));
        as_drawing(&map.mapv(|id| (id == low) == (2 * lows <= map.len())), low)
    } else if low == 0 && high > 0 {
        as_zero_lines(&map)
    } else {
        Verdict::AsStored(None)
    };
    match verdict {
        Verdict::Lines(labels, kind) => Interpretation { labels, kind, warning: None },
        Verdict::AsStored(warning) => Interpretation { labels: map, kind: stored, warning },
    }
}

enum Verdict {
    Lines(Values, TemplateKind),
    /// With a warning if it was a close thing.
    AsStored(Option<String>),
}

/// `ink` is the rarer of two values, of which `low` is the lower.
fn as_drawing(ink: &Array2<bool>, low: u32) -> Verdict {
    let (lines, labels) = (LineMask::new(ink), enclosed(ink));
    // Wide lines could as well be stripes or a ring, unless they are a sparse network.
    let share = lines.area as f64 / ink.len() as f64;
    let is_network = share < 0.35 && labels.iter().any(|&id| id > 4);
    let widest = if is_network { WIDEST_DRAWN } else { WIDEST_ZEROS };
    let is_thin = |width: f64| width <= widest && !has_square(ink, 4 + (6.0 * width) as usize);
    // Two values without 0 are most often ids, though ilastik numbers lines and interiors so.
    let is_likely = low == 0 || (is_network && labels.iter().any(|&id| id > 10));
    if share < 0.45 && is_likely && lines.width(&labels).is_some_and(is_thin) {
        return Verdict::Lines(labels, TemplateKind::Boundaries);
    }
    let pieces = lines.runs.pieces().1.len();
    Verdict::AsStored((pieces > 3).then(|| {
        format!(
            "its two values were read as two labels in {pieces} pieces; for a drawing of lines, \
             set template_kind=boundaries"
        )
    }))
}

fn as_zero_lines(map: &Values) -> Verdict {
    let zeros = map.mapv(|id| id == 0);
    let lines = LineMask::new(&zeros);
    // A plain background has too little outline to be worth filling in.
    if lines.area as f64 > WIDEST_ZEROS * lines.outline as f64 {
        return Verdict::AsStored(None);
    }
    let labels = without_zeros(map.clone());
    match lines.width(&labels).filter(|&width| width <= WIDEST_ZEROS) {
        None => Verdict::AsStored(None),
        Some(width) if has_square(&zeros, thick_side(width)) => Verdict::AsStored(Some(
            "0 runs between the segments but is thick in places, so it was kept as a background; \
             if it is only lines, set template_kind=zero_lines"
                .to_owned(),
        )),
        Some(_) => Verdict::Lines(labels, TemplateKind::ZeroLines),
    }
}

/// The side of a square too large for a place where lines of this width meet.
fn thick_side(width: f64) -> usize {
    2 * width.round().max(1.0) as usize + 3
}

/// Pixels that may be lines.
struct LineMask<'a> {
    mask: &'a Array2<bool>,
    runs: Runs<bool>,
    area: usize,
    /// In pixel sides.
    outline: usize,
}

impl<'a> LineMask<'a> {
    fn new(mask: &'a Array2<bool>) -> Self {
        let (runs, mut outline) = (Runs::from(mask), 0);
        let mut area = 0;
        runs.for_each(|is_line, span| area += usize::from(is_line) * span.x.len());
        runs.for_each_border(|border| outline += border.span.x.len());
        Self { mask, area, runs, outline }
    }

    /// Their mean width, if they are lines at all: most of their outline is there to part two of
    /// the `filled` segments, and most of the segments' boundaries lie in them.
    fn width(&self, filled: &Values) -> Option<f64> {
        let mask = self.mask.as_slice().expect("standard layout");
        let (mut boundary, mut covered) = (0, 0);
        Runs::new(filled.view()).for_each_border(|border| {
            boundary += border.span.x.len();
            let pixels = border.span.indices(filled.ncols());
            covered += pixels.filter(|&at| mask[at] || mask[at + border.offset]).count();
        });
        // A line has an outline on each side, so a perfect one has `outline == 2 * covered`.
        (4 * covered >= self.outline && 2 * covered > boundary)
            .then(|| self.area as f64 / covered as f64)
    }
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
pub(super) fn enclosed(lines: &Array2<bool>) -> Values {
    let (pieces, kinds) = Runs::new(lines.mapv(u32::from).view()).pieces();
    let speck = LARGEST_SPECK.min(lines.len() / kinds.len() / 25);
    let mut unused = 1..;
    let number = |(&is_line, area): (&u32, u32)| {
        if is_line == 0 && area as usize > speck { unused.next().unwrap_or(0) } else { 0 }
    };
    let numbers: Vec<u32> = kinds.iter().zip(pieces.areas()).map(number).collect();
    without_zeros(pieces.map.map(|piece| numbers[piece]).to_array())
}

/// Grows the other labels into 0, a layer at a time. Ties go to the left, then to above.
pub(super) fn without_zeros(mut map: Values) -> Values {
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
