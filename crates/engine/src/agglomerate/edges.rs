//! The boundaries between fragments, and what was measured along them.

use std::sync::LazyLock;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Belief, NetworkInput};
use crate::evidence::Strength;
use crate::grid::{Region, flat, pair};
use crate::labels::Regions;

/// Indexed by the summed belief of two pixels.
static LOG_ODDS: LazyLock<[f32; 512]> =
    LazyLock::new(|| std::array::from_fn(|sum| ((sum as f32 + 2.0) / (512.0 - sum as f32)).ln()));

/// The boundary between two fragments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    pub ends: (Region, Region),
    /// Along it: its length, then what [`Self::means`] gives.
    sums: [f32; 10],
    /// The greatest x and y, then the greatest of their complements.
    bounds: [u16; 4],
}

impl Edge {
    pub fn length(&self) -> f32 {
        self.sums[0]
    }

    /// The means of the belief in a boundary, of its log-odds, of whether it is strong and whether weak, of the
    /// depth, of the detector's strength, of the nearness of a predicted boundary, and of the strength nearby on the
    /// slice before and on the next.
    #[inline]
    pub fn means(&self) -> [f32; 9] {
        let share = 1.0 / self.length();
        std::array::from_fn(|i| self.sums[1 + i] * share)
    }

    pub fn mean_log_odds(&self) -> f32 {
        self.means()[1]
    }

    /// Adds its length, and the belief along it.
    #[inline]
    pub(super) fn add_to(&self, outline: &mut [f32; 2]) {
        *outline = [outline[0] + self.sums[0], outline[1] + self.sums[1]];
    }

    /// The share of its length that comes from turning back.
    #[inline]
    pub fn wiggle(&self) -> f32 {
        let [right, bottom, left, top] = self.bounds;
        let direct = f32::from(right - !left) + f32::from(bottom - !top) + 2.0;
        (self.length() - direct).max(0.0) / (self.length() + 4.0)
    }

    #[inline]
    fn add(&mut self, sums: [f32; 10], bounds: [u16; 4]) {
        self.sums = std::array::from_fn(|i| self.sums[i] + sums[i]);
        self.bounds = std::array::from_fn(|i| self.bounds[i].max(bounds[i]));
    }
}

pub fn measure(
    fragments: &Regions,
    belief: &Belief,
    strength: &Strength,
    input: &NetworkInput,
) -> Vec<Edge> {
    let (width, log_odds, distances) = (strength.ncols(), &*LOG_ODDS, flat(&input.distances));
    let [before, next] = input.nearby.each_ref().map(flat);
    let [boundary, depth, strength] = [&belief.boundary, &belief.depth, strength].map(flat);
    let mut edges = Edges::for_nodes(fragments.count);
    fragments.map.for_each_border(|border| {
        let mut sums = [0.0; 10];
        for pixel in border.span.indices(width) {
            let [boundary, depth, strength] = [boundary, depth, strength]
                .map(|plane| usize::from(plane[pixel]) + usize::from(plane[pixel + border.offset]));
            let [share, depth, strength] =
                [boundary, depth, strength].map(|sum| sum as f32 * (1.0 / 510.0));
            let nearness = 8.0 / (8.0 + f32::from(distances[pixel]));
            let here = [
                1.0,
                share,
                log_odds[boundary],
                f32::from(share > 0.5),
                f32::from(share < 0.1),
                depth,
                strength,
                nearness,
                f32::from(before[pixel]) * (1.0 / 255.0),
                f32::from(next[pixel]) * (1.0 / 255.0),
            ];
            sums = std::array::from_fn(|i| sums[i] + here[i]);
        }
        let (x, y) = (border.span.x, border.span.y as u16);
        edges.between(border.ids).add(sums, [(x.end - 1) as u16, y, !(x.start as u16), !y]);
    });
    edges.list
}

/// The edges that are left when each node becomes part of its target.
pub fn contract(parts: &[Edge], targets: &[Region], count: usize) -> Vec<Edge> {
    let mut edges = Edges::for_nodes(count);
    for part in parts {
        let ends = [part.ends.0, part.ends.1].map(|node| targets[node]);
        if ends[0] != ends[1] {
            edges.between(ends).add(part.sums, part.bounds);
        }
    }
    edges.list
}

/// Edges in the order in which they were first met. A `RegionGraph` would also list each node's
/// neighbors, which no round of joining needs and every round would pay for.
struct Edges {
    list: Vec<Edge>,
    places: FxHashMap<u64, u32>,
}

impl Edges {
    /// A planar graph has fewer than three edges a node.
    fn for_nodes(count: usize) -> Self {
        let places = FxHashMap::with_capacity_and_hasher(3 * count, FxBuildHasher);
        Self { list: Vec::with_capacity(3 * count), places }
    }

    #[inline]
    fn between(&mut self, [a, b]: [Region; 2]) -> &mut Edge {
        let ends = pair(a, b);
        let key = u64::from(ends.0.0) << 32 | u64::from(ends.1.0);
        let place = *self.places.entry(key).or_insert_with(|| {
            self.list.push(Edge { ends, ..Edge::default() });
            self.list.len() as u32 - 1
        });
        &mut self.list[place as usize]
    }
}
