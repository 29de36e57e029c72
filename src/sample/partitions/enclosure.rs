//! Parts of a region that a ridge in the image cuts off: segments that may have been missed.

use ndarray::{Array2, ArrayView2};

use crate::evidence::{outline, squared_distances};
use crate::partition::{Partition, Runs};
use crate::sample::grid::Grid;

/// Strength from which a pixel is no region's core.
const RIDGE: u8 = 100;

/// Beyond this many pixels from any ridge, all places are equally deep.
const REACH: usize = 24;

/// For each pixel, the highest ridge on the lowest way to it from the deepest pixel of its region.
pub fn barriers(labels: &Runs, strength: ArrayView2<'_, u8>) -> Array2<u8> {
    let (grid, partition) = (Grid::new(labels.dim()), Partition::from_runs(labels));
    let cells = partition.cells();
    let mut marks = outline(labels);
    marks.zip_mut_with(&strength, |mark, &strength| *mark |= u8::from(strength >= RIDGE));
    let mut cores = vec![None; partition.region_labels().len()];
    for (pixel, &depth) in grid.pixels().zip(&squared_distances(&marks, REACH)) {
        let core = &mut cores[cells[pixel] as usize];
        *core = (*core).max(Some((depth, pixel)));
    }

    let (raw, stride) = (grid.framed(0, |at| strength[at]), grid.stride());
    let sides = |pixel: usize| [pixel - stride, pixel - 1, pixel + 1, pixel + stride];
    // Averaged with its neighbors, a ridge has no pinholes and a speck is no ridge.
    let height = |pixel: usize| {
        sides(pixel).iter().fold(u16::from(raw[pixel]), |sum, &side| sum + u16::from(raw[side])) / 5
    };
    let mut barriers = vec![None; grid.size()];
    let mut waiting: [Vec<usize>; 256] = std::array::from_fn(|_| Vec::new());
    for (_, core) in cores.into_iter().flatten() {
        barriers[core] = Some(0);
        waiting[0].push(core);
    }
    for level in 0..=u8::MAX {
        while let Some(pixel) = waiting[usize::from(level)].pop() {
            for next in sides(pixel) {
                if barriers[next].is_none() && cells[next] == cells[pixel] {
                    let barrier = level.max(height(next) as u8);
                    barriers[next] = Some(barrier);
                    waiting[usize::from(barrier)].push(next);
                }
            }
        }
    }
    grid.unframed(|pixel| barriers[pixel].unwrap_or(0))
}
