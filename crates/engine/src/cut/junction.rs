//! The regions that meet at a site, and the boundaries between them: as they are, and as they should be.

use rustc_hash::FxHashSet;

use super::band::Band;
use super::corners::{Corner, Site, exits, headings, sides, trace};
use super::field::CornerAt;
use super::paths::UNREACHED;
use crate::grid::Region;
use crate::labels::{Flip, Partition};

/// Of a boundary that was cut from its other end, this many steps more than the band's width are cut again.
const NEAR_PART: usize = 4;

/// One boundary that leaves the site. Its paths run from the site to its far end, which stays.
#[derive(Default)]
pub struct Arm {
    regions: [Region; 2],
    pub old: Vec<Corner>,
    pub new: Vec<Corner>,
    pub end: CornerAt,
    /// The least and the greatest column and row that `new` may use. They may be outside the image.
    pub bounds: [[isize; 2]; 2],
}

#[derive(Default)]
pub struct Junction {
    arms: [Arm; 4],
    count: usize,
    pub center: CornerAt,
    /// Repeated to fill four.
    pub regions: [Region; 4],
    /// Of the arms as they are.
    pub cost: u16,
}

impl Junction {
    /// A closed boundary between two regions, which should be `offset` corners further on.
    pub fn slid([inner, outer]: [Region; 2], path: &[Corner], offset: isize) -> Self {
        let new = path.iter().map(|corner| corner.wrapping_add_signed(offset)).collect();
        let mut junction =
            Self { count: 2, regions: [inner, outer, outer, outer], ..Self::default() };
        junction.arms[0] =
            Arm { regions: [inner, outer], old: path.to_vec(), new, ..Arm::default() };
        junction
    }

    /// None if an earlier move took the boundary away from the site.
    pub fn arms(&self) -> &[Arm] {
        &self.arms[..self.count]
    }

    pub fn arms_mut(&mut self) -> &mut [Arm] {
        &mut self.arms[..self.count]
    }

    /// The site is partway along a boundary.
    pub fn is_stretch(&self) -> bool {
        self.count == 2
    }

    /// `visited` are the junctions whose boundaries have been cut in this sweep.
    pub fn trace(
        &mut self,
        partition: &Partition,
        band: &Band,
        site: Site,
        visited: &FxHashSet<Corner>,
    ) {
        self.count = 0;
        for heading in headings(exits(partition, site.corner)) {
            let arm = &mut self.arms[self.count];
            arm.regions = sides(partition, site.corner, heading);
            trace(partition, site.corner, heading, site.arm_length, &mut arm.old);
            self.count += 1;
        }
        let (stride, arms) = (partition.stride(), &mut self.arms[..self.count]);
        self.center = [site.corner % stride, site.corner / stride];
        let ends: [_; 4] = std::array::from_fn(|i| arms.get(i)?.old.last().copied());
        let (mut cost, mut known) = (0, 0);
        for (arm, end) in arms.iter_mut().zip(ends) {
            // Two arms with one end would both take the cheaper way, and lose the region between them.
            if ends.iter().filter(|&&other| other == end).count() > 1 {
                arm.old.truncate(arm.old.len().div_ceil(3) + 1);
            } else if end.is_some_and(|end| visited.contains(&end)) {
                arm.old.truncate(band.width + NEAR_PART);
            }
            cost += arm.measure(self.center, stride, band, self.count == 2);
            for region in arm.regions {
                if !self.regions[..known].contains(&region) {
                    self.regions[known..].fill(region);
                    known += 1;
                }
            }
        }
        self.cost = u16::try_from(cost).unwrap_or(UNREACHED);
    }

    /// The old and new paths enclose the pixels that change. Each region has a bit, which flips at
    /// every vertical step of its boundary along a row.
    pub fn add_flips(
        &self,
        partition: &Partition,
        band: &Band,
        crossings: &mut Vec<u64>,
        flips: &mut Vec<Flip>,
    ) {
        let (ring, stride) = (self.regions, partition.stride());
        let is_first =
            (0..4).fold(0, |bits, i| bits | u8::from(!ring[..i].contains(&ring[i])) << i);
        let bit =
            |region| (0..4).fold(0, |bits, i| bits | u8::from(ring[i] == region) << i) & is_first;
        crossings.clear();
        for arm in self.arms() {
            let change = u64::from(bit(arm.regions[0]) ^ bit(arm.regions[1]));
            let crossing = |corner: Corner| (corner as u64) << 4 | change;
            let shared = arm.old.iter().rev().zip(arm.new.iter().rev()).take_while(|(a, b)| a == b);
            let shared = shared.count().saturating_sub(1);
            for path in [&arm.old, &arm.new].map(|path| &path[..path.len() - shared]) {
                let mut count = crossings.len();
                crossings.resize(count + path.len(), 0);
                // Whether a step is vertical is a coin toss, so it is written either way.
                for &[from, to] in path.array_windows() {
                    crossings[count] = crossing(from.min(to));
                    count += usize::from(from.abs_diff(to) == stride);
                }
                crossings.truncate(count);
            }
            if self.count == 1 && arm.old[0].abs_diff(arm.new[0]) >= stride {
                let edge = arm.old[0].min(arm.new[0])..arm.old[0].max(arm.new[0]);
                crossings.extend(edge.step_by(stride).map(crossing));
            }
        }
        crossings.sort_unstable();
        let (mut change, mut hints) = (0, [[0; 2]; 4]);
        for &[start, end] in crossings.array_windows() {
            change ^= start as u8 & 15;
            if change == 0 {
                continue;
            }
            let [start, end] = [start, end].map(|crossing| (crossing >> 4) as usize + stride + 1);
            let [left, y] = [start % stride, start / stride];
            for (x, pixel) in (left..stride).zip(start..end) {
                let from = bit(partition.cells()[pixel]);
                if from != 0 && (from ^ change).is_power_of_two() {
                    let to = (from ^ change).trailing_zeros() as usize % 4;
                    if band.allows([x, y], ring[to], &mut hints[to]) {
                        flips.push((pixel, ring[to]));
                    }
                }
            }
        }
    }
}

impl Arm {
    /// Finds its end and bounds, and gives its cost.
    fn measure(&mut self, center: CornerAt, stride: usize, band: &Band, is_stretch: bool) -> i64 {
        let ([mut x, mut y], width) = (center.map(|at| at as isize), band.width as isize);
        let (mut low, mut high, mut cost) = ([x - width, y - width], [x + width, y + width], 0);
        for (&[from, to], left) in self.old.array_windows().zip((1..self.old.len() as isize).rev())
        {
            let (step, first) = (to.wrapping_sub(from) as isize, from.min(to));
            let is_across = step.abs() == 1;
            x += if is_across { step } else { 0 };
            y += if is_across { 0 } else { step.signum() };
            // A path need not pass behind its far end, which another junction's move sees to.
            let room = if is_stretch { width } else { width.min(left) };
            low = [low[0].min(x - room), low[1].min(y - room)];
            high = [high[0].max(x + room), high[1].max(y + room)];
            cost += band.weight(first + if is_across { 1 } else { stride }, first + stride + 1);
        }
        (self.end, self.bounds) = ([x as usize, y as usize], [low, high]);
        cost
    }
}
