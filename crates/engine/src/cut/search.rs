//! The cheapest boundaries around some sites, and the flips that would bring them about.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::band::Band;
use super::corners::{Corner, Site};
use super::field::{DistanceFields, PathRequest};
use super::junction::Junction;
use crate::labels::{Flip, Partition};

/// How much dearer than now one of a junction's paths may get, for the others to get cheaper.
const SLACK: u16 = 16;
/// The far end of a path is worth another look if the path changed within this many steps of it.
const NEAR_END: usize = 2;

/// What a run of sites propose.
#[derive(Default)]
pub struct Proposals {
    pub moves: Vec<Move>,
    pub flips: Vec<Flip>,
    pub sites: Vec<Site>,
    /// Junctions whose boundaries have been searched: where they were, and where they should be.
    pub visited: Vec<Corner>,
}

/// Ranges of [`Proposals`].
pub struct Move {
    pub flips: Range<usize>,
    /// The sites to look at again if the move is made.
    pub disturbed: Range<usize>,
    /// Smaller moves to try if it cannot be made whole.
    pub fallbacks: Range<usize>,
}

/// Scratch space, reused from run to run.
#[derive(Default)]
pub struct Search {
    junctions: Vec<Junction>,
    fields: DistanceFields,
    sums: Vec<u16>,
    crossings: Vec<u64>,
}

impl Search {
    pub fn propose(
        &mut self,
        (partition, band): (&Partition, &Band),
        sites: &[Site],
        visited: &FxHashSet<Corner>,
    ) -> Proposals {
        self.junctions.resize_with(sites.len().max(self.junctions.len()), Junction::default);
        self.fields.requests.clear();
        for (junction, &site) in self.junctions.iter_mut().zip(sites) {
            junction.trace(partition, band, site, visited);
            request(junction, partition, &mut self.fields.requests);
        }
        self.fields.spread(partition, band, SLACK);

        let (mut out, mut first) = (Proposals::default(), 0);
        for (junction, &site) in self.junctions.iter_mut().zip(sites) {
            let count = if junction.is_stretch() { 1 } else { junction.arms().len() };
            let is_better = match junction.arms().len() {
                0 => continue,
                2 => shortest_stretch(junction, &self.fields, first, partition.stride()),
                _ => {
                    out.visited.push(site.corner);
                    best_junction(
                        junction,
                        (&self.fields, first),
                        partition.stride(),
                        band.width,
                        &mut self.sums,
                    )
                }
            };
            first += count;
            if is_better {
                let first_flip = out.flips.len();
                junction.add_flips(partition, band, &mut self.crossings, &mut out.flips);
                out.add_move(junction, site, first_flip);
            }
        }
        out
    }
}

impl Proposals {
    fn add_move(&mut self, junction: &Junction, site: Site, first_flip: usize) {
        let (arms, first_site) = (junction.arms(), self.sites.len());
        let site_at = |corner| Site { corner, ..site };
        for arm in arms {
            if arm.old.iter().rev().take(NEAR_END).ne(arm.new.iter().rev().take(NEAR_END)) {
                self.sites.push(site_at(arm.old[arm.old.len() - 1]));
            }
        }
        if arms.len() == 4 {
            self.sites.push(site_at(arms[0].new[0]));
        }
        let first_fallback = self.sites.len();
        if !junction.is_stretch() {
            self.visited.push(arms[0].new[0]);
            let long = arms.iter().filter(|arm| arm.old.len() > 4);
            self.sites.extend(long.map(|arm| site_at(arm.old[arm.old.len() / 2])));
        }
        self.moves.push(Move {
            flips: first_flip..self.flips.len(),
            disturbed: first_site..first_fallback,
            fallbacks: first_fallback..self.sites.len(),
        });
    }
}

/// Asks for the distances from each arm's far end, or along a stretch from one end.
fn request(junction: &Junction, partition: &Partition, requests: &mut Vec<PathRequest>) {
    let (height, width) = partition.dim();
    let inside = |bounds: [[isize; 2]; 2]| {
        bounds.map(|[x, y]| [(x.max(0) as usize).min(width), (y.max(0) as usize).min(height)])
    };
    if let [a, b] = junction.arms() {
        let low = [0, 1].map(|axis| a.bounds[0][axis].min(b.bounds[0][axis]));
        let high = [0, 1].map(|axis| a.bounds[1][axis].max(b.bounds[1][axis]));
        let extent = inside([low, high]);
        requests.push(PathRequest { source: a.end, goal: b.end, extent, ring: junction.regions });
        return;
    }
    requests.extend(junction.arms().iter().map(|arm| PathRequest {
        source: arm.end,
        goal: junction.center,
        extent: inside(arm.bounds),
        ring: junction.regions,
    }));
}

/// The minimum cut between two regions, from one arm's far end to the other's.
fn shortest_stretch(
    junction: &mut Junction,
    fields: &DistanceFields,
    index: usize,
    stride: usize,
) -> bool {
    let (field, cost) = (fields.field(index), junction.cost);
    let [first, second] = junction.arms_mut() else { return false };
    if field.distance(second.end) >= cost {
        return false;
    }
    field.retrace(second.end, stride, &mut first.new);
    let middle = first.new.len() / 2;
    second.new.clear();
    second.new.extend(first.new[..=middle].iter().rev());
    first.new.drain(..middle);
    true
}

/// Moves the junction to where its paths sum least.
fn best_junction(
    junction: &mut Junction,
    (fields, first): (&DistanceFields, usize),
    stride: usize,
    radius: usize,
    sums: &mut Vec<u16>,
) -> bool {
    let (at, count, [low, high]) =
        (junction.center, junction.arms().len(), fields.requests[first].extent);
    let mut near =
        [0, 1].map(|i| at[i].saturating_sub(radius).max(low[i])..(at[i] + radius).min(high[i]) + 1);
    if let [arm] = junction.arms() {
        // An end slides along the image's edge.
        let across = usize::from(arm.old[0].abs_diff(arm.old[1]) != 1);
        near[across] = at[across]..at[across] + 1;
    }
    let arms: [_; 4] = std::array::from_fn(|arm| fields.field(first + arm.min(count - 1)));
    let (mut best, columns) = ((junction.cost, None), near[0].len());
    sums.clear();
    sums.resize(columns * near[1].len(), 0);
    arms[..count].iter().for_each(|field| field.add_to(sums, &near));
    for (sums, y) in sums.chunks(columns).zip(near[1].clone()) {
        for (&sum, x) in sums.iter().zip(near[0].clone()) {
            // Four regions can only pass their corner along one axis at a time.
            if sum < best.0 && (count < 4 || x == at[0] || y == at[1]) {
                best = (sum, Some([x, y]));
            }
        }
    }
    let Some(place) = best.1 else { return false };
    for (arm, field) in junction.arms_mut().iter_mut().zip(&arms) {
        field.retrace(place, stride, &mut arm.new);
    }
    true
}
