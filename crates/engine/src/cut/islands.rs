//! Slides each closed boundary as a whole.
//!
//! A cut holds the ends of a stretch still. On an island that has moved, those ends are off its
//! outline, and stretch after stretch would shrink it rather than follow it.

use super::band::Band;
use super::corners::{Corner, exits, headings, sides, trace};
use super::junction::Junction;
use crate::labels::{Partition, Reshaped};

/// The furthest slide, in pixels, and the most corners of an outline that judge it.
const FURTHEST: usize = 16;
const WITNESSES: usize = 64;

/// `loops` has a corner on each closed boundary. Gives the change in energy.
pub fn slide(partition: &mut Partition, band: &Band, loops: &[Corner]) -> i64 {
    let (mut path, mut crossings, mut flips) = (Vec::new(), Vec::new(), Vec::new());
    let (mut done, mut change) = (Reshaped::default(), 0);
    for &corner in loops.iter().filter(|&&corner| band.is_in_focus(corner)) {
        let Some(heading) = headings(exits(partition, corner)).next() else { continue };
        trace(partition, corner, heading, usize::MAX, &mut path);
        let offset = best_offset(partition, band, &path);
        if offset == 0 || path.last() != Some(&corner) {
            continue;
        }
        flips.clear();
        let junction = Junction::slid(sides(partition, corner, heading), &path, offset);
        junction.add_flips(partition, band, &mut crossings, &mut flips);
        partition.reshape(&mut flips, |a, b| band.weight(a, b), &mut done);
        if done.energy >= 0 {
            partition.undo(&mut done);
        }
        change += done.energy;
    }
    change
}

fn best_offset(partition: &Partition, band: &Band, path: &[Corner]) -> isize {
    let (stride, (height, width)) = (partition.stride(), partition.dim());
    let radius = band.width.min(FURTHEST) as isize;
    // The outline must stay off the image's edge.
    let room = |place: &dyn Fn(&Corner) -> usize, side: usize| {
        let places = || path.iter().map(place);
        let (low, high) =
            (places().min().unwrap_or(0) as isize, places().max().unwrap_or(0) as isize);
        (1 - low).max(-radius)..=(side as isize - 1 - high).min(radius)
    };
    let (columns, rows) = (room(&|at| at % stride, width), room(&|at| at / stride, height));
    let moves = rows.flat_map(|dy| {
        columns.clone().map(move |dx| (dx * dx + dy * dy, dy * stride as isize + dx))
    });
    let cost = |offset: isize| -> i64 {
        let witnesses = path.iter().step_by(path.len().div_ceil(WITNESSES));
        let corners = witnesses.map(|corner| corner.wrapping_add_signed(offset));
        corners.map(|corner| band.weight(corner, corner + stride + 1)).sum()
    };
    let moves = moves.filter(|&(squared, _)| squared <= radius * radius);
    moves.min_by_key(|&(squared, offset)| (cost(offset), squared)).map_or(0, |best| best.1)
}
