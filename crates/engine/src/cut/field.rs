//! The distances from the far end of a boundary to the corners near it.

use std::ops::Range;

use multiversion::multiversion;

use super::band::Band;
use super::corners::{Corner, step};
use super::paths::{WINDOWS, Windows};
use crate::grid::Region;
use crate::labels::Partition;

/// A corner's column and row.
pub type CornerAt = [usize; 2];

/// Rows are read in whole blocks of this many cells.
const BLOCK: usize = 16;

/// What is asked for.
#[derive(Clone, Copy)]
pub struct PathRequest {
    pub source: CornerAt,
    pub goal: CornerAt,
    /// The first and the last corner that a path may use.
    pub extent: [CornerAt; 2],
    /// Paths run only between pixels of these regions (equation 3).
    pub ring: [Region; 4],
}

/// The answers to many requests, which are worked out in groups of a like size.
#[derive(Default)]
pub struct DistanceFields {
    pub requests: Vec<PathRequest>,
    /// The group and the window of each.
    seats: Vec<(usize, usize)>,
    groups: Vec<Windows>,
    row: Vec<u8>,
}

/// One answer.
pub struct DistanceField<'a> {
    windows: &'a Windows,
    window: usize,
    low: CornerAt,
    /// How far apart columns are in the window, and rows.
    steps: [usize; 2],
}

impl PathRequest {
    /// In cells, along each axis.
    fn size(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.extent[1][axis] - self.extent[0][axis] + 2)
    }

    /// A wide window lies on its side. Then all have a like shape, and paths mostly cross rows.
    fn is_wide(&self) -> bool {
        self.size()[0] > self.size()[1]
    }

    fn upright_size(&self) -> [usize; 2] {
        let [width, height] = self.size();
        [width.min(height), width.max(height)]
    }
}

impl DistanceFields {
    pub fn spread(&mut self, partition: &Partition, band: &Band, slack: u16) {
        let mut order: Vec<usize> = (0..self.requests.len()).collect();
        order.sort_by_cached_key(|&index| {
            let [columns, rows] = self.requests[index].upright_size();
            columns * rows
        });
        self.seats.resize(order.len(), (0, 0));
        let count = order.len().div_ceil(WINDOWS).max(self.groups.len());
        self.groups.resize_with(count, Windows::default);
        for (group, (members, windows)) in order.chunks(WINDOWS).zip(&mut self.groups).enumerate() {
            let sizes = members.iter().map(|&index| self.requests[index].upright_size());
            windows.reset(sizes.fold([0, 0], |a, b| [a[0].max(b[0]), a[1].max(b[1])]));
            for (window, &index) in members.iter().enumerate() {
                self.seats[index] = (group, window);
                load(windows, window, &self.requests[index], (partition, band), &mut self.row);
            }
            windows.spread(slack);
        }
    }

    pub fn field(&self, index: usize) -> DistanceField<'_> {
        let (group, window) = self.seats[index];
        DistanceField::new(&self.groups[group], window, &self.requests[index])
    }
}

impl<'a> DistanceField<'a> {
    fn new(windows: &'a Windows, window: usize, request: &PathRequest) -> Self {
        let steps = if request.is_wide() { [windows.stride, 1] } else { [1, windows.stride] };
        Self { windows, window, low: request.extent[0], steps }
    }

    #[inline]
    fn index(&self, [x, y]: CornerAt) -> usize {
        self.windows.stride + (x - self.low[0]) * self.steps[0] + (y - self.low[1]) * self.steps[1]
    }

    #[inline]
    pub fn distance(&self, place: CornerAt) -> u16 {
        self.windows.distance(self.window, self.index(place))
    }

    /// Adds the distances of some columns and rows to `sums`, in raster order.
    pub fn add_to(&self, sums: &mut [u16], [columns, rows]: &[Range<usize>; 2]) {
        for (sums, y) in sums.chunks_mut(columns.len()).zip(rows.clone()) {
            let mut index = self.index([columns.start, y]);
            for sum in sums {
                *sum = sum.saturating_add(self.windows.distance(self.window, index));
                index += self.steps[0];
            }
        }
    }

    /// The shortest path from a place that was reached to the source, in a partition of that stride.
    pub fn retrace(&self, place: CornerAt, stride: usize, path: &mut Vec<Corner>) {
        let (mut corner, turn) = (place[1] * stride + place[0], usize::from(self.steps[0] != 1));
        path.clear();
        path.push(corner);
        self.windows.retrace(self.window, self.index(place), |heading| {
            corner = step(corner, heading ^ turn, stride);
            path.push(corner);
        });
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn load(
    windows: &mut Windows,
    window: usize,
    request: &PathRequest,
    (partition, band): (&Partition, &Band),
    row: &mut Vec<u8>,
) {
    let field = DistanceField::new(windows, window, request);
    let (ends, steps) = ([request.source, request.goal].map(|end| field.index(end)), field.steps);
    windows.aim(window, ends);
    let ([width, height], [left, top], ring) = (request.size(), request.extent[0], request.ring);
    let masked = |cost: u8, cell: Region| {
        let is_in = (cell == ring[0]) | (cell == ring[1]) | (cell == ring[2]) | (cell == ring[3]);
        cost | u8::from(is_in).wrapping_sub(1)
    };
    row.resize(width.next_multiple_of(BLOCK), 0);
    for y in 0..height {
        let first = (top + y) * partition.stride() + left;
        let (costs, cells) = (&band.costs()[first..], &partition.cells()[first..]);
        if cells.len() >= row.len() {
            let blocks = costs.as_chunks::<BLOCK>().0.iter().zip(cells.as_chunks::<BLOCK>().0);
            for (out, (costs, cells)) in row.as_chunks_mut::<BLOCK>().0.iter_mut().zip(blocks) {
                let mut block = [0; BLOCK];
                (0..BLOCK).for_each(|i| block[i] = masked(costs[i], cells[i]));
                *out = block;
            }
        } else {
            (0..width).for_each(|x| row[x] = masked(costs[x], cells[x]));
        }
        windows.fill(window, windows.stride + y * steps[1], steps[0], &row[..width]);
    }
}
