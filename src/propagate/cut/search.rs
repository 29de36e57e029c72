//! The cheapest boundaries around one site, and the flips that would bring them about.

use std::ops::Range;

use multiversion::multiversion;

use super::band::{BLOCKED, Band};
use super::corners::{Corner, Site, exits, headings, sides, trace};
use super::paths::{Extent, Queue, START, UNREACHED, Window};
use crate::partition::{Flip, Partition, Region};

/// How much dearer than now one of a junction's paths may get, for the others to get cheaper.
const SLACK: f32 = 16.0;
/// The far end of a path is worth another look if the path changed within this many steps of it.
const NEAR_END: f32 = 2.0;

/// What a run of sites propose.
#[derive(Default)]
pub struct Proposals {
    pub moves: Vec<Move>,
    pub flips: Vec<Flip>,
    pub sites: Vec<Site>,
}

/// Ranges of [`Proposals`].
pub struct Move {
    pub flips: Range<usize>,
    /// The sites to look at again if the move is made.
    pub disturbed: Range<usize>,
    /// Smaller moves to try if it cannot be made whole.
    pub fallbacks: Range<usize>,
}

/// One boundary that leaves the site. Its paths run from the site to its far end, which stays.
#[derive(Default)]
struct Arm {
    regions: [Region; 2],
    /// In the window's corners, once that is open.
    old: Vec<Corner>,
    new: Vec<Corner>,
    extent: [[usize; 2]; 2],
    distances: Vec<u16>,
}

/// Scratch space, reused from site to site.
#[derive(Default)]
pub struct Search {
    arms: [Arm; 4],
    count: usize,
    /// The regions that meet at the site, repeated to fill four.
    ring: [Region; 4],
    window: Window,
    /// The partition's column and row of the window's cell 0. Its row may be -1.
    origin: [isize; 2],
    queue: Queue,
    crossings: Vec<(Corner, u8)>,
}

impl Search {
    pub fn propose(&mut self, partition: &Partition, band: &Band, site: Site, out: &mut Proposals) {
        let Some(cost) = self.trace_arms(partition, band, site) else { return };
        self.open_window(partition, band);
        let is_better = if self.count == 2 {
            self.shortest_stretch(cost)
        } else {
            self.best_junction(band.width, cost)
        };
        if !is_better {
            return;
        }
        let (first_flip, first_site) = (out.flips.len(), out.sites.len());
        self.add_flips(partition, band, &mut out.flips);
        let arms = &self.arms[..self.count];
        let site_at = |corner| Site { corner: self.global(corner, partition.stride()), ..site };
        for arm in arms {
            let ends = |path: &'_ [Corner]| path.len().saturating_sub(NEAR_END as usize);
            if arm.old[ends(&arm.old)..] != arm.new[ends(&arm.new)..] {
                out.sites.push(site_at(arm.old[arm.old.len() - 1]));
            }
        }
        if self.count == 4 {
            out.sites.push(site_at(arms[0].new[0]));
        }
        let first_fallback = out.sites.len();
        if self.count != 2 {
            out.sites.extend(
                arms.iter()
                    .filter(|arm| arm.old.len() > 4)
                    .map(|arm| site_at(arm.old[arm.old.len() / 2])),
            );
        }
        out.moves.push(Move {
            flips: first_flip..out.flips.len(),
            disturbed: first_site..first_fallback,
            fallbacks: first_fallback..out.sites.len(),
        });
    }

    /// Their present cost, unless an earlier move took the boundary away from the site.
    fn trace_arms(&mut self, partition: &Partition, band: &Band, site: Site) -> Option<u32> {
        self.count = 0;
        for heading in headings(exits(partition, site.corner)) {
            let arm = &mut self.arms[self.count];
            arm.regions = sides(partition, site.corner, heading);
            trace(partition, site.corner, heading, site.reach, &mut arm.old);
            self.count += 1;
        }
        let arms = &mut self.arms[..self.count];
        // Two arms with one end would both take the cheaper way, and lose the region between them.
        let ends: [_; 4] =
            std::array::from_fn(|i| arms.get(i).and_then(|arm| arm.old.last().copied()));
        for (arm, end) in arms.iter_mut().zip(ends) {
            if ends.iter().filter(|&&other| other == end).count() > 1 {
                arm.old.truncate(arm.old.len().div_ceil(3) + 1);
            }
        }
        self.ring = [arms.first()?.regions[0]; 4];
        let mut known = 1;
        for region in arms.iter().flat_map(|arm| arm.regions) {
            if !self.ring.contains(&region) {
                self.ring[known] = region;
                known += 1;
            }
        }
        let stride = partition.stride();
        let steps = arms.iter().flat_map(|arm| arm.old.windows(2));
        let weights = steps.map(|two| {
            let (first, second) = (two[0].min(two[1]), two[0].max(two[1]));
            band.weight(
                if second == first + 1 { first + 1 } else { first + stride },
                first + stride + 1,
            )
        });
        Some(weights.sum::<i64>() as u32)
    }

    /// Copies the costs of the ring's pixels near the arms, and puts the arms in its coordinates.
    fn open_window(&mut self, partition: &Partition, band: &Band) {
        let (stride, (height, width)) = (partition.stride(), partition.dim());
        let start = self.arms[0].old[0];
        let start = [start % stride, start / stride];
        let mut whole = [start, start];
        for arm in &mut self.arms[..self.count] {
            let [mut low, mut high] = [start, start];
            walk(start, &arm.old, |at| {
                low = [low[0].min(at[0]), low[1].min(at[1])];
                high = [high[0].max(at[0]), high[1].max(at[1])];
            });
            let high = [(high[0] + band.width).min(width), (high[1] + band.width).min(height)];
            arm.extent = [low.map(|at| at.saturating_sub(band.width)), high];
            whole = union(whole, arm.extent);
        }
        if self.count == 2 {
            self.arms[0].extent = whole;
        }
        let [[left, top], [right, bottom]] = whole;
        let columns = right - left + 2;
        self.origin = [left as isize, top as isize - 1];
        self.window.stride = columns;
        self.window.costs.clear();
        self.window.costs.resize((bottom - top + 3) * columns + COPY, BLOCKED);
        copy_costs(&mut self.window, partition, band, top * stride + left, self.ring);
        for arm in &mut self.arms[..self.count] {
            arm.new.clear();
            walk(start, &arm.old, |[x, y]| arm.new.push((y - top + 1) * columns + x - left));
            std::mem::swap(&mut arm.old, &mut arm.new);
            arm.extent = arm.extent.map(|[x, y]| [x - left, y - top + 1]);
        }
    }

    /// The minimum cut between two regions, from one arm's far end to the other's.
    fn shortest_stretch(&mut self, cost: u32) -> bool {
        let [first, second, ..] = &mut self.arms;
        let ends = [&first.old, &second.old].map(|path| path[path.len() - 1]);
        self.window.spread(ends, 0, ranges(first.extent), &mut first.distances, &mut self.queue);
        let distance = first.distances[ends[1]];
        if distance == UNREACHED || u32::from(distance - START) >= cost {
            return false;
        }
        self.window.retrace(ends[1], &first.distances, &mut first.new);
        let middle = first.new.len() / 2;
        second.new.clear();
        second.new.extend(first.new[..=middle].iter().rev());
        first.new.drain(..middle);
        true
    }

    /// Moves the junction to where its paths sum least.
    fn best_junction(&mut self, reach: usize, cost: u32) -> bool {
        let (arms, columns) = (&mut self.arms[..self.count], self.window.stride);
        let site = arms[0].old[0];
        for arm in arms.iter_mut() {
            let ends = [arm.old[arm.old.len() - 1], site];
            self.window.spread(
                ends,
                SLACK as u16,
                ranges(arm.extent),
                &mut arm.distances,
                &mut self.queue,
            );
        }
        let (at, [low, high]) = ([site % columns, site / columns], arms[0].extent);
        let mut near =
            [0, 1].map(|i| at[i].saturating_sub(reach).max(low[i])..=(at[i] + reach).min(high[i]));
        if let [arm] = arms {
            // An end slides along the image's edge.
            let across = usize::from(!(arm.old[1] + 1 == site || arm.old[1] == site + 1));
            near[across] = at[across]..=at[across];
        }
        let mut best = (cost + arms.len() as u32 * u32::from(START), None);
        for y in near[1].clone() {
            // Four regions can only pass their corner along one axis at a time.
            let xs = if arms.len() == 4 && y != at[1] { at[0]..=at[0] } else { near[0].clone() };
            for corner in xs.map(|x| y * columns + x) {
                let sum = arms.iter().map(|arm| u32::from(arm.distances[corner])).sum::<u32>();
                if sum < best.0 {
                    best = (sum, Some(corner));
                }
            }
        }
        let Some(corner) = best.1 else { return false };
        for arm in arms {
            self.window.retrace(corner, &arm.distances, &mut arm.new);
        }
        true
    }

    /// The old and new paths enclose the pixels that change. Each region has a bit, which flips at
    /// every vertical step of its boundary along a row.
    fn add_flips(&mut self, partition: &Partition, band: &Band, flips: &mut Vec<Flip>) {
        let (ring, columns) = (self.ring, self.window.stride);
        let bit = |region| ring.iter().position(|&other| other == region).map_or(0, |i| 1u8 << i);
        self.crossings.clear();
        for arm in &self.arms[..self.count] {
            let bits = bit(arm.regions[0]) ^ bit(arm.regions[1]);
            let steps = arm.old.windows(2).chain(arm.new.windows(2));
            let vertical = steps.filter(|two| two[0].abs_diff(two[1]) == columns);
            self.crossings.extend(vertical.map(|two| (two[0].min(two[1]), bits)));
            if self.count == 1 && arm.old[0].abs_diff(arm.new[0]) >= columns {
                let edge = arm.old[0].min(arm.new[0])..arm.old[0].max(arm.new[0]);
                self.crossings.extend(edge.step_by(columns).map(|corner| (corner, bits)));
            }
        }
        self.crossings.sort_unstable();
        let (mut change, mut witnesses) = (0, [[0; 2]; 4]);
        for two in self.crossings.windows(2) {
            change ^= two[0].1;
            if change == 0 || two[0].0 == two[1].0 {
                continue;
            }
            let [x, y] = [two[0].0 % columns, two[0].0 / columns];
            let y = y as isize + self.origin[1] + 1;
            for x in x..(x + two[1].0 - two[0].0).min(columns - 1) {
                let x = x as isize + self.origin[0] + 1;
                let pixel = y as usize * partition.stride() + x as usize;
                let from = bit(partition.cells()[pixel]);
                if from != 0 && (from ^ change).is_power_of_two() {
                    let to = (from ^ change).trailing_zeros() as usize;
                    if band.allows([x, y], ring[to], &mut witnesses[to]) {
                        flips.push((pixel, ring[to]));
                    }
                }
            }
        }
    }

    fn global(&self, corner: Corner, stride: usize) -> Corner {
        let [x, y] = [corner % self.window.stride, corner / self.window.stride];
        y.wrapping_add_signed(self.origin[1]) * stride + x.wrapping_add_signed(self.origin[0])
    }
}

/// Visits the column and row of each corner of a path, without dividing.
#[inline]
fn walk([mut x, mut y]: [usize; 2], path: &[Corner], mut visit: impl FnMut([usize; 2])) {
    visit([x, y]);
    for two in path.windows(2) {
        let step = two[1].wrapping_sub(two[0]) as isize;
        let is_across = step.abs() == 1;
        x = x.wrapping_add_signed(if is_across { step } else { 0 });
        y = y.wrapping_add_signed(if is_across { 0 } else { step.signum() });
        visit([x, y]);
    }
}

fn union([a, b]: [[usize; 2]; 2], [c, d]: [[usize; 2]; 2]) -> [[usize; 2]; 2] {
    [[a[0].min(c[0]), a[1].min(c[1])], [b[0].max(d[0]), b[1].max(d[1])]]
}

fn ranges([low, high]: [[usize; 2]; 2]) -> Extent {
    [low[0]..=high[0], low[1]..=high[1]]
}

/// Rows are copied in whole blocks of this many cells. What spills over is overwritten by the next row.
const COPY: usize = 16;

/// Fills the window from the cell `first` on, blocking what is not in the ring (equation 3).
#[multiversion(targets("x86_64+avx2"))]
fn copy_costs(
    window: &mut Window,
    partition: &Partition,
    band: &Band,
    first: usize,
    ring: [Region; 4],
) {
    let masked = |cost: u8, cell: Region| {
        let is_in = (cell == ring[0]) | (cell == ring[1]) | (cell == ring[2]) | (cell == ring[3]);
        if is_in { cost } else { BLOCKED }
    };
    let rows = (window.costs.len() - COPY) / window.stride;
    for y in 1..rows {
        for x in (0..window.stride).step_by(COPY) {
            let from = first + (y - 1) * partition.stride() + x;
            let (costs, cells) = (&band.costs()[from..], &partition.cells()[from..]);
            let out = &mut window.costs[y * window.stride + x..][..COPY];
            if let (Some(costs), Some(cells)) =
                (costs.first_chunk::<COPY>(), cells.first_chunk::<COPY>())
            {
                out.copy_from_slice(&std::array::from_fn::<_, COPY, _>(|i| {
                    masked(costs[i], cells[i])
                }));
            } else {
                for ((out, &cost), &cell) in out.iter_mut().zip(costs).zip(cells) {
                    *out = masked(cost, cell);
                }
            }
        }
    }
}
