//! The boundaries between fragments, and what was measured along them.

use std::sync::LazyLock;

use ndarray::Array2;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::evidence::Strength;
use crate::grid::{Region, pair};
use crate::labels::Regions;

/// Indexed by the summed strength of two pixels.
static LOG_ODDS: LazyLock<[f32; 512]> =
    LazyLock::new(|| std::array::from_fn(|sum| ((sum as f32 + 2.0) / (512.0 - sum as f32)).ln()));

/// The boundary between two fragments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    pub ends: (Region, Region),
    /// Along it: its length, the strength, that as log-odds, and the prior.
    sums: [f32; 4],
    /// The greatest x and y, then the greatest of their complements.
    bounds: [u16; 4],
}

impl Edge {
    pub fn length(&self) -> f32 {
        self.sums[0]
    }

    /// The means of the strength from 0 to 1, of its log-odds and of the prior.
    #[inline]
    pub fn means(&self) -> [f32; 3] {
        let share = 1.0 / self.length();
        [1, 2, 3].map(|i| self.sums[i] * share)
    }

    /// The share of its length that comes from turning back.
    #[inline]
    pub fn wiggle(&self) -> f32 {
        let [right, bottom, left, top] = self.bounds;
        let direct = f32::from(right - !left) + f32::from(bottom - !top) + 2.0;
        (self.length() - direct).max(0.0) / (self.length() + 4.0)
    }

    #[inline]
    fn add(&mut self, sums: [f32; 4], bounds: [u16; 4]) {
        self.sums = std::array::from_fn(|i| self.sums[i] + sums[i]);
        self.bounds = std::array::from_fn(|i| self.bounds[i].max(bounds[i]));
    }
}

/// `prior` is what other slices say for a boundary at each pixel.
pub fn measure(fragments: &Regions, strength: &Strength, prior: Option<&Array2<i8>>) -> Vec<Edge> {
    let (width, log_odds) = (strength.ncols(), &*LOG_ODDS);
    let strength = strength.as_slice().expect("standard layout");
    let prior = prior.and_then(|map| map.as_slice()).unwrap_or_default();
    let mut edges = Edges::for_nodes(fragments.count);
    fragments.map.for_each_border(|border| {
        let mut sums = [0.0; 4];
        for pixel in border.span.indices(width) {
            let sum = usize::from(strength[pixel]) + usize::from(strength[pixel + border.offset]);
            let prior = prior.get(pixel).copied().unwrap_or(0);
            let here = [1.0, sum as f32 * (1.0 / 510.0), log_odds[sum], f32::from(prior)];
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
