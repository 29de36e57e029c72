//! Boundaries as paths along pixel corners.

use rustc_hash::FxHashSet;

use crate::grid::{Pixel, Region, pair};
use crate::labels::{OUTSIDE, Partition, Runs};

/// The index of the cell above and to the left of a corner.
pub type Corner = usize;

/// East, south, west or north, from 0.
pub type Heading = usize;
const SOUTH: Heading = 1;

/// A place to re-cut: a junction, or any other corner on a boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub corner: Corner,
    /// How many steps of each boundary that leaves the corner are re-cut.
    pub arm_length: usize,
}

/// The corner one step on, in a grid with this stride.
#[inline(always)]
pub fn step(corner: Corner, heading: Heading, stride: usize) -> Corner {
    corner.wrapping_add([1, stride, usize::MAX, stride.wrapping_neg()][heading])
}

/// The cells on either side of that step.
#[inline(always)]
pub fn flanks(corner: Corner, heading: Heading, stride: usize) -> [Pixel; 2] {
    let [a, b] = [[1, stride + 1], [stride, stride + 1], [0, stride], [0, 1]][heading];
    [corner + a, corner + b]
}

/// The regions on either side of a step.
#[inline]
pub fn sides(partition: &Partition, corner: Corner, heading: Heading) -> [Region; 2] {
    let [a, b] = flanks(corner, heading, partition.stride());
    [partition.cells()[a], partition.cells()[b]]
}

/// A bit for each heading along which a boundary leaves the corner. One on the image's edge, two
/// along a boundary, three or four at a junction.
#[inline(always)]
pub fn exits(partition: &Partition, corner: Corner) -> u8 {
    let pair = |at: Corner| *partition.cells()[at..].first_chunk().expect("two cells");
    let ([north_west, north_east], [south_west, south_east]) =
        (pair(corner), pair(corner + partition.stride()));
    let parts = |a: Region, b: Region| u8::from((a != b) & (a.max(b) != OUTSIDE));
    parts(north_east, south_east)
        | parts(south_west, south_east) << 1
        | parts(north_west, south_west) << 2
        | parts(north_west, north_east) << 3
}

pub fn headings(exits: u8) -> impl Iterator<Item = Heading> {
    (0..4).filter(move |heading| exits >> heading & 1 == 1)
}

/// Follows a boundary for at most `arm_length` steps, until it ends or closes. `path` starts with `start`.
pub fn trace(
    partition: &Partition,
    start: Corner,
    mut heading: Heading,
    arm_length: usize,
    path: &mut Vec<Corner>,
) {
    path.clear();
    path.push(start);
    let mut corner = start;
    for _ in 0..arm_length {
        corner = step(corner, heading, partition.stride());
        path.push(corner);
        let onward = exits(partition, corner) & !(1 << (heading ^ 2));
        if !onward.is_power_of_two() || corner == start {
            break;
        }
        heading = onward.trailing_zeros() as usize;
    }
}

/// Every junction and end, then sites that overlap along each long or closed boundary.
/// Beside them, a corner on each closed one.
pub fn survey(
    partition: &Partition,
    regions: &Runs<Region>,
    arm_length: usize,
) -> (Vec<Site>, Vec<Corner>) {
    let (stride, (height, width)) = (partition.stride(), partition.dim());
    // Every boundary has a vertical step, or runs straight from the left edge to the right.
    let mut corners: Vec<Corner> = (1..height).map(|y| y * stride).collect();
    corners.extend((1..height).map(|y| y * stride + width));
    corners.extend((1..width).map(|x| height * stride + x));
    regions.for_each(|_, span| {
        if span.x.end < width {
            let top = span.y * stride + span.x.end;
            corners.push(top);
            // A junction with no step south from it has one north.
            if span.y + 1 < height && exits(partition, top + stride) == 0b1101 {
                corners.push(top + stride);
            }
        }
    });
    let is_end = |&&corner: &&Corner| !matches!(exits(partition, corner).count_ones(), 0 | 2);
    let mut sites: Vec<Site> =
        corners.iter().filter(is_end).map(|&corner| Site { corner, arm_length }).collect();

    // A short boundary is cut whole from its ends.
    let boundary = |corner, heading| {
        let [a, b] = sides(partition, corner, heading);
        pair(a, b)
    };
    let arms = sites.iter().flat_map(|site| {
        headings(exits(partition, site.corner)).map(|heading| boundary(site.corner, heading))
    });
    let is_short =
        |&(a, b): &(Region, Region)| partition.contact(a, b) <= Some(3 * arm_length as u32 / 2);
    let short: FxHashSet<_> = arms.filter(is_short).collect();

    let mut seen = vec![false; partition.cells().len()];
    let (mut path, mut along, mut loops) = (Vec::new(), Vec::new(), Vec::new());
    let spacing = arm_length * 4 / 3;
    let tops = corners.into_iter().filter(|&corner| !short.contains(&boundary(corner, SOUTH)));
    for corner in sites.iter().map(|site| site.corner).chain(tops) {
        if seen[corner] {
            continue;
        }
        let ways = exits(partition, corner);
        for heading in headings(ways) {
            if seen[step(corner, heading, stride)] || short.contains(&boundary(corner, heading)) {
                continue;
            }
            trace(partition, corner, heading, usize::MAX, &mut path);
            let steps = path.len() - 1;
            path[1..steps].iter().for_each(|&corner| seen[corner] = true);
            let is_closed = path[steps] == corner;
            loops.extend((is_closed && ways.count_ones() == 2).then_some(corner));
            if is_closed || steps > 3 * arm_length / 2 {
                // A stretch of half a loop could as well go round the other way, and leave no island.
                let parts = steps.div_ceil(spacing).max(if is_closed { 6 } else { 2 });
                let arm_length = (3 * steps).div_ceil(4 * parts);
                let first = usize::from(ways.count_ones() != 2);
                along.extend(
                    (first..parts).map(|i| Site { corner: path[i * steps / parts], arm_length }),
                );
            }
        }
    }
    sites.extend(along);
    (sites, loops)
}
