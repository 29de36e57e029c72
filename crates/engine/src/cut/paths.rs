//! Shortest paths along pixel corners, in sixteen small windows at once.
//!
//! Sweeping rows down and up until nothing shortens visits each corner several times, where
//! Dijkstra's queue visits it once. But every window takes the same steps, so each gets a lane of a
//! vector, and that is five times faster.

use multiversion::multiversion;

use super::band::BLOCKED;
use super::corners::step;

pub const WINDOWS: usize = 16;
pub const UNREACHED: u16 = u16::MAX;

type Costs = [u8; WINDOWS];
type Distances = [u16; WINDOWS];

/// Corners are numbered like a partition's: by the cell above and to the left. The first and last
/// row of corners are spare, as is the last column.
#[derive(Default)]
pub struct Windows {
    pub stride: usize,
    costs: Vec<Costs>,
    distances: Vec<Distances>,
    goals: [usize; WINDOWS],
    /// The rows that have a source.
    sources: Vec<usize>,
}

impl Windows {
    /// Makes room for this many columns and rows of cells, all blocked. The first is at `(0, 1)`.
    pub fn reset(&mut self, [columns, rows]: [usize; 2]) {
        self.stride = columns;
        self.costs.clear();
        self.costs.resize((rows + 2) * columns, [BLOCKED; WINDOWS]);
        self.distances.clear();
        self.distances.resize((rows + 1) * columns, [UNREACHED; WINDOWS]);
        self.goals = [0; WINDOWS];
        self.sources.clear();
    }

    /// Writes one window's `costs` to every `step`th cell from `first` on.
    #[inline]
    pub fn fill(&mut self, window: usize, first: usize, step: usize, costs: &[u8]) {
        let (cells, mut at) = (self.costs.as_flattened_mut(), first * WINDOWS + window);
        for &cost in costs {
            cells[at] = cost;
            at += step * WINDOWS;
        }
    }

    pub fn aim(&mut self, window: usize, [source, goal]: [usize; 2]) {
        self.distances[source][window] = 0;
        self.goals[window] = goal;
        self.sources.push(source / self.stride);
    }

    /// Finds each window's distances from its source. They are exact up to `slack` beyond its
    /// goal's, and never too low.
    pub fn spread(&mut self, slack: u16) {
        spread(self, slack);
    }

    #[inline]
    pub fn distance(&self, window: usize, corner: usize) -> u16 {
        self.distances[corner][window % WINDOWS]
    }

    /// Visits the heading of each step from a corner that was reached back to the source.
    #[inline]
    pub fn retrace(&self, window: usize, mut corner: usize, mut visit: impl FnMut(usize)) {
        let (stride, window) = (self.stride, window % WINDOWS);
        while self.distance(window, corner) > 0 {
            let cost = |offset: usize| self.costs[corner + offset][window];
            let [north_west, north_east, south_west, south_east] =
                [cost(0), cost(1), cost(stride), cost(stride + 1)];
            let through = |heading: u32, before: usize, weight: u16| {
                (u32::from(self.distances[before][window]) + u32::from(weight)) << 2 | heading
            };
            let best = (through(0, corner + 1, weight(north_east, south_east)))
                .min(through(1, corner + stride, weight(south_west, south_east)))
                .min(through(2, corner - 1, weight(north_west, south_west)))
                .min(through(3, corner - stride, weight(north_west, north_east)));
            let heading = (best & 3) as usize;
            corner = step(corner, heading, self.stride);
            visit(heading);
        }
    }
}

/// Extending the sign makes a blocked cell's cost infinite.
#[inline(always)]
fn weight(a: u8, b: u8) -> u16 {
    (a as i8 as u16).saturating_add(b as i8 as u16)
}

#[inline(always)]
fn shortened(known: &Distances, from: &Distances, [a, b]: [&Costs; 2]) -> Distances {
    let mut best = [0; WINDOWS];
    for i in 0..WINDOWS {
        best[i] = known[i].min(from[i].saturating_add(weight(a[i], b[i])));
    }
    best
}

#[multiversion(targets("x86_64+avx2"))]
fn spread(windows: &mut Windows, slack: u16) {
    let Windows { stride, costs, distances, goals, sources } = windows;
    let (stride, last) = (*stride, distances.len() / *stride - 2);
    let row = |y: usize| y * stride..(y + 1) * stride;
    // For each direction, the rows that have changed since they were last carried that way.
    let mut changed = vec![[false; 2]; last + 2];
    for &y in sources.iter() {
        if !std::mem::replace(&mut changed[y], [true; 2])[0] {
            along_row(&mut distances[row(y)], [&costs[row(y)], &costs[row(y + 1)]]);
        }
    }
    let (mut limits, mut is_settled) = (vec![[0; WINDOWS]; stride], false);
    while !is_settled {
        is_settled = true;
        for direction in 0..2 {
            limits.fill(std::array::from_fn(|i| distances[goals[i]][i].saturating_add(slack)));
            for i in 1..last {
                let (from, y) = if direction == 0 { (i, i + 1) } else { (last + 1 - i, last - i) };
                if !std::mem::take(&mut changed[from][direction]) {
                    continue;
                }
                let [before, now] =
                    distances.get_disjoint_mut([row(from), row(y)]).expect("two rows");
                let between = costs[row(from.max(y))].as_flattened();
                if across_rows(
                    now.as_flattened_mut(),
                    before.as_flattened(),
                    between,
                    limits.as_flattened(),
                ) {
                    along_row(now, [&costs[row(y)], &costs[row(y + 1)]]);
                    (changed[y], is_settled) = ([true; 2], false);
                }
            }
        }
    }
}

/// Says whether a distance within its window's limit got shorter.
#[multiversion(targets("x86_64+avx2"))]
fn across_rows(row: &mut [u16], from: &[u16], between: &[u8], limits: &[u16]) -> bool {
    let count = row.len() - WINDOWS;
    let (row, from, limits) = (&mut row[..count], &from[..count], &limits[..count]);
    let (left, right, mut gained) = (&between[..count], &between[WINDOWS..][..count], 0);
    for i in 0..count {
        let best = row[i].min(from[i].saturating_add(weight(left[i], right[i])));
        gained |= row[i].min(limits[i]).saturating_sub(best);
        row[i] = best;
    }
    gained != 0
}

#[multiversion(targets("x86_64+avx2"))]
fn along_row(row: &mut [Distances], [above, below]: [&[Costs]; 2]) {
    let (count, mut last) = (row.len() - 1, row[0]);
    let (row, above, below) = (&mut row[..count], &above[..count], &below[..count]);
    for x in 1..count {
        last = shortened(&row[x], &last, [&above[x], &below[x]]);
        row[x] = last;
    }
    for x in (1..count).rev() {
        last = shortened(&row[x - 1], &last, [&above[x], &below[x]]);
        row[x - 1] = last;
    }
}
