//! Shortest paths along the corners of a small window, by Dial's bucket queue.

use std::ops::RangeInclusive;

use super::band::DEAREST;
use super::corners::{Corner, flanks, step};

pub const UNREACHED: u16 = u16::MAX;
/// The distance of corners that a search may not enter, which no path improves on.
const EXCLUDED: u16 = 0;
/// The distance of the source.
pub const START: u16 = 1;
/// A power of two above the cost of any step, so that one word says which buckets hold something.
const BUCKETS: usize = 2 * (DEAREST as usize + 1);

/// Columns, then rows.
pub type Extent = [RangeInclusive<usize>; 2];

/// Pixel costs, laid out like a partition's cells, with a spare row above.
#[derive(Default)]
pub struct Window {
    pub stride: usize,
    pub costs: Vec<u8>,
}

/// A linked list for each distance that is pending.
#[derive(Default)]
pub struct Queue {
    /// A corner, and the entry after it.
    entries: Vec<(u32, u32)>,
}

impl Window {
    #[inline(always)]
    fn weight(&self, corner: Corner, heading: usize) -> u16 {
        let [a, b] = flanks(corner, heading, self.stride);
        u16::from(self.costs[a]) + u16::from(self.costs[b])
    }

    /// Distances from `source` within `extent`, exact up to `slack` beyond that of `goal`.
    pub fn spread(
        &self,
        [source, goal]: [Corner; 2],
        slack: u16,
        [columns, rows]: Extent,
        distances: &mut Vec<u16>,
        queue: &mut Queue,
    ) {
        distances.clear();
        distances.resize(self.costs.len(), EXCLUDED);
        for y in rows {
            distances[y * self.stride..][columns.clone()].fill(UNREACHED);
        }
        distances[source] = START;
        let entries = &mut queue.entries;
        entries.clear();
        entries.extend([(0, 0), (source as u32, 0)]);
        let mut heads = [0u32; BUCKETS];
        heads[usize::from(START)] = 1;
        let (mut filled, mut now) = (1u64 << START, START);
        while filled != 0 {
            now += filled.rotate_right(u32::from(now)).trailing_zeros() as u16;
            if now > distances[goal].saturating_add(slack).min(UNREACHED - BUCKETS as u16) {
                break;
            }
            let bucket = usize::from(now) % BUCKETS;
            let mut entry = std::mem::take(&mut heads[bucket]);
            filled &= !(1 << bucket);
            while entry != 0 {
                let (corner, next) = entries[entry as usize];
                let corner = corner as usize;
                entry = next;
                if distances[corner] != now {
                    continue;
                }
                for heading in 0..4 {
                    let (weight, next) =
                        (self.weight(corner, heading), step(corner, heading, self.stride));
                    if (usize::from(weight) < BUCKETS)
                        & (now.wrapping_add(weight) < distances[next])
                    {
                        distances[next] = now + weight;
                        let bucket = usize::from(now + weight) % BUCKETS;
                        entries.push((next as u32, heads[bucket]));
                        heads[bucket] = entries.len() as u32 - 1;
                        filled |= 1 << bucket;
                    }
                }
            }
        }
    }

    /// The shortest path from a corner that was reached back to the source.
    pub fn retrace(&self, mut corner: Corner, distances: &[u16], path: &mut Vec<Corner>) {
        path.clear();
        path.push(corner);
        while distances[corner] != START {
            let leads_here = |&heading: &usize| {
                let before = distances[step(corner, heading, self.stride)];
                before != EXCLUDED
                    && before.checked_add(self.weight(corner, heading)) == Some(distances[corner])
            };
            let heading = (0..4).find(leads_here).expect("a reached corner has a predecessor");
            corner = step(corner, heading, self.stride);
            path.push(corner);
        }
    }
}
