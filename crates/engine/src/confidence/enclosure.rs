//! Parts of a region that a ridge in the image cuts off: segments that may have been missed.

use ndarray::{Array2, Zip};

use crate::evidence::{Strength, squared_distances};
use crate::grid::{FramedGrid, Point, flat};
use crate::labels::Regions;

/// Strength from which a pixel is no region's core.
const RIDGE: u8 = 100;

/// Beyond this many pixels from any ridge, all places are equally deep.
const RADIUS: usize = 24;

/// For each pixel, the highest ridge on the lowest way to it from the deepest pixel of its region.
/// `outline` marks the boundaries of the regions.
pub fn barriers(regions: &Regions, outline: &Array2<u8>, strength: &Strength) -> Array2<u8> {
    let grid = FramedGrid::new(regions.map.dim());
    let marks =
        Zip::from(outline).and(strength).map_collect(|mark, &at| mark | u8::from(at >= RIDGE));
    let depths = squared_distances(&marks, RADIUS);
    let mut cores = vec![(0, 0); regions.count];
    regions.map.for_each(|region, span| {
        let row = flat(&depths)[span.indices(grid.width)].iter().copied();
        let deepest = row.zip(grid.index(Point::new(span.x.start, span.y))..);
        cores[region] = deepest.fold(cores[region], Ord::max);
    });

    // Averaged with its neighbors, a ridge has no pinholes and a speck is no ridge.
    let (raw, stride) = (grid.framed(0, |at| strength[at.index()]), grid.stride());
    let sides = |pixel: usize| [pixel - stride, pixel - 1, pixel + 1, pixel + stride];
    let mut heights = grid.framed(0, |at| {
        let pixel = grid.index(at);
        (sides(pixel).iter().fold(u16::from(raw[pixel]), |sum, &at| sum + u16::from(raw[at])) / 5)
            as u8
    });

    // The flood reaches an outline's pixels and does not go on from them, so it stays in its region.
    let mut cells = grid
        .framed(Cell::Reached, |at| if outline[at.index()] > 0 { Cell::Wall } else { Cell::Open });
    let mut waiting: [Vec<usize>; 256] = std::array::from_fn(|_| Vec::new());
    for (_, core) in cores {
        if cells[core] == Cell::Open {
            cells[core] = Cell::Reached;
            waiting[usize::from(heights[core])].push(core);
        }
    }
    for level in 0..=u8::MAX {
        while let Some(pixel) = waiting[usize::from(level)].pop() {
            for next in sides(pixel) {
                let cell = std::mem::replace(&mut cells[next], Cell::Reached);
                if cell != Cell::Reached {
                    heights[next] = heights[next].max(level);
                }
                if cell == Cell::Open {
                    waiting[usize::from(heights[next])].push(next);
                }
            }
        }
    }
    grid.unframed(|pixel| if cells[pixel] == Cell::Open { u8::MAX } else { heights[pixel] })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cell {
    Open,
    Wall,
    Reached,
}
