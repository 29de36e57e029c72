//! Shortest paths along the corners of a small window, by Dial's bucket queue.

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use super::band::DEAREST;
use super::corners::{Corner, flanks, step};

pub const UNREACHED: u16 = u16::MAX;
/// The distance of corners that a search may not enter, which no path improves on.
const EXCLUDED: u16 = 0;
/// Searches stop here, short of overflow.
const FARTHEST: u16 = UNREACHED - 512;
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
        // Every corner is entered at most once from each side.
        let most = 4 * self.costs.len() + 3;
        if queue.entries.len() < most {
            queue.entries.resize(most, (0, 0));
        }
        let (entries, stride) = (&mut queue.entries[..], self.stride);
        let (mut heads, mut count) = ([0u32; BUCKETS], 2);
        (entries[1], heads[usize::from(START)]) = ((source as u32, 0), 1);
        let (mut filled, mut now) = (1u64 << START, START);
        while filled != 0 {
            now += filled.rotate_right(u32::from(now)).trailing_zeros() as u16;
            if now > distances[goal].saturating_add(slack).min(FARTHEST) {
                break;
            }
            let bucket = usize::from(now) % BUCKETS;
            let (corner, next) = entries[heads[bucket] as usize];
            heads[bucket] = next;
            filled ^= u64::from(next == 0) << bucket;
            let corner = corner as usize;
            if distances[corner] != now {
                continue;
            }
            let pair = |at: usize| {
                self.costs[at..at + 2].first_chunk().copied().unwrap_or([0; 2]).map(u16::from)
            };
            let ([north_west, north_east], [south_west, south_east]) =
                (pair(corner), pair(corner + stride));
            let steps = [
                (corner + 1, north_east + south_east),
                (corner + stride, south_west + south_east),
                (corner - 1, north_west + south_west),
                (corner - stride, north_west + north_east),
            ];
            // Whether a step improves is a coin toss, so every store is made either way.
            for (next, weight) in steps {
                let (known, offered) = (distances[next], now + weight);
                let improves = (usize::from(weight) < BUCKETS) & (offered < known);
                let bucket = usize::from(offered) % BUCKETS;
                distances[next] = select_unpredictable(improves, offered, known);
                entries[count as usize] = (next as u32, heads[bucket]);
                heads[bucket] = select_unpredictable(improves, count, heads[bucket]);
                filled |= u64::from(improves) << bucket;
                count += u32::from(improves);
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
