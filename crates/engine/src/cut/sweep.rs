//! Visits sites until none improves.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::band::{Band, DEAREST};
use super::corners::{Corner, Site, exits, headings, sides, survey};
use super::islands::slide;
use super::search::{Proposals, Search};
use crate::grid::pair;
use crate::labels::{Partition, Reshaped};
use crate::{Cancel, Canceled};

const MOST_SWEEPS: usize = 8;
const COLORS: usize = 6;
/// Sites are handed to a thread this many at a time.
const CHUNK: usize = 32;

/// Moves the boundaries within the band. Gives the energy at first and after each sweep, scaled so
/// that a step of boundary with no sign of one in the image costs 1.
pub fn cut(partition: &mut Partition, band: &Band, cancel: &Cancel) -> Result<Vec<f64>, Canceled> {
    let mut energies = vec![band.energy];
    let arm_length = (6 * band.width).clamp(40, 240);
    let (mut sites, loops) = survey(partition, &band.regions, arm_length);
    let mut sweep =
        Sweep { energy: band.energy + slide(partition, band, &loops), ..Sweep::default() };
    if sweep.energy != band.energy {
        sites = survey(partition, &partition.runs().map, arm_length).0;
    }
    while !sites.is_empty() && energies.len() <= MOST_SWEEPS {
        sites.retain(|site| band.is_in_focus(site.corner));
        sweep.visited.clear();
        for class in color(partition, &sites) {
            class.iter().for_each(|site| _ = sweep.again.remove(&site.corner));
            let chunks = class.par_chunks(CHUNK).map_init(Search::default, |search, sites| {
                cancel.check().map(|()| search.propose((partition, band), sites, &sweep.visited))
            });
            for proposals in chunks.collect::<Result<Vec<_>, _>>()? {
                cancel.check()?;
                sweep.commit(partition, band, &proposals);
            }
        }
        energies.push(sweep.energy);
        sites =
            sweep.again.drain().map(|(corner, arm_length)| Site { corner, arm_length }).collect();
        sites.sort_unstable();
    }
    Ok(energies.into_iter().map(|energy| energy as f64 / f64::from(2 * DEAREST)).collect())
}

#[derive(Default)]
struct Sweep {
    energy: i64,
    /// The next sweep's sites, with their arm_length.
    again: FxHashMap<Corner, usize>,
    visited: FxHashSet<Corner>,
    done: Reshaped,
}

impl Sweep {
    /// Makes as much of each move as keeps the topology, if that much lowers the energy.
    fn commit(&mut self, partition: &mut Partition, band: &Band, proposals: &Proposals) {
        self.visited.extend(&proposals.visited);
        let mut wanted = Vec::new();
        for proposed in &proposals.moves {
            wanted.clear();
            wanted.extend_from_slice(&proposals.flips[proposed.flips.clone()]);
            partition.reshape(&mut wanted, |a, b| band.weight(a, b), &mut self.done);
            let next = if self.done.energy < 0 {
                self.energy += self.done.energy;
                &proposed.disturbed
            } else {
                partition.undo(&mut self.done);
                &proposed.fallbacks
            };
            self.again.extend(
                proposals.sites[next.clone()].iter().map(|site| (site.corner, site.arm_length)),
            );
        }
    }
}

/// Splits the sites into classes that can be searched at once, since they share no boundary.
/// The classes do not depend on the number of threads, so neither does the result.
fn color(partition: &Partition, sites: &[Site]) -> [Vec<Site>; COLORS] {
    let mut classes: [Vec<Site>; COLORS] = Default::default();
    let mut used: FxHashMap<_, u8> = FxHashMap::default();
    used.reserve(2 * sites.len());
    for (index, &site) in sites.iter().enumerate() {
        let boundaries = || {
            let sides =
                headings(exits(partition, site.corner)).map(|to| sides(partition, site.corner, to));
            sides.map(|[a, b]| pair(a, b))
        };
        let taken = boundaries().fold(0, |taken, key| taken | used.get(&key).unwrap_or(&0));
        // A long boundary has more sites than there are colors, but only consecutive ones overlap.
        let color = Some(taken.trailing_ones() as usize)
            .filter(|&free| free < COLORS)
            .unwrap_or(index % COLORS);
        boundaries().for_each(|key| *used.entry(key).or_default() |= 1 << color);
        classes[color].push(site);
    }
    classes
}
