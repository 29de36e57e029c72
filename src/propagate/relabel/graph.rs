//! Fragments and the boundaries between them, joined in rounds.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::opinion::{Opinion, Overlaps, Segmentation};
use crate::Image;
use crate::evidence::{Exposure, Strength};
use crate::partition::pair;

/// The log-odds of a boundary below which each round joins. The sure joins come first, so that the
/// doubtful ones are judged on whole boundaries. The last bar holds until nothing is left below it.
const BARS: [f32; 6] = [-6.0, -4.0, -3.0, -2.0, -1.0, 0.0];
const MOST_ROUNDS: usize = 40;

/// The number of values that [`Graph::features`] gives.
pub const IMAGE_FEATURES: usize = 9;

static LOG_ODDS: LazyLock<[f32; 511]> =
    LazyLock::new(|| std::array::from_fn(|sum| ((sum as f32 + 2.0) / (512.0 - sum as f32)).ln()));

/// One slice, as the graph reads it.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub image: &'a Image,
    pub exposure: &'a Exposure,
    pub strength: &'a Strength,
}

/// Sums over a fragment's pixels.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    area: f32,
    tones: [f32; 3],
    strength: f32,
}

/// Sums along the boundary between two fragments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    pub ends: (u32, u32),
    length: f32,
    strength: f32,
    log_odds: f32,
}

#[derive(Clone, Debug)]
pub struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The node that each fragment has become part of.
    owners: Vec<u32>,
    pub opinions: Vec<Opinion>,
}

impl Graph {
    pub fn new(fragments: &Segmentation, evidence: Evidence<'_>) -> Self {
        let Evidence { image, exposure, strength } = evidence;
        let (width, pixels) = (strength.ncols(), strength.len());
        let strength = strength.as_slice().expect("standard layout");
        let planes = image.planes().to_slice().expect("standard layout");
        let gain = if exposure.is_flat() { 0.0 } else { 1.0 / exposure.contrast };
        let mut nodes = vec![Node::default(); fragments.count];
        // The middle of a run stands for it, which also keeps the boundary's own tone out.
        fragments.regions.for_each(|fragment, span| {
            let (node, length) = (&mut nodes[fragment as usize], span.x.len() as f32);
            let middle = span.y * width + span.x.start.midpoint(span.x.end);
            node.area += length;
            node.strength += length * f32::from(strength[middle]) / 255.0;
            for channel in 0..image.channels() {
                let tone = (planes[channel * pixels + middle] - exposure.levels[channel]) * gain;
                node.tones[channel] +=
                    if tone.is_nan() { 0.0 } else { length * tone.clamp(-8.0, 8.0) };
            }
        });
        let (mut edges, log_odds) = (Edges::for_nodes(fragments.count), &*LOG_ODDS);
        fragments.regions.for_each_border(|border| {
            let edge = edges.between(border.ids[0], border.ids[1]);
            for pixel in border.span.indices(width) {
                let sum =
                    usize::from(strength[pixel]) + usize::from(strength[pixel + border.offset]);
                edge.length += 1.0;
                edge.strength += sum as f32 / 510.0;
                edge.log_odds += log_odds[sum];
            }
        });
        let owners = (0..fragments.count as u32).collect();
        Self { nodes, edges: edges.list, owners, opinions: Vec::new() }
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn area(&self, node: u32) -> f32 {
        self.nodes[node as usize].area
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn owner(&self, fragment: u32) -> u32 {
        self.owners[fragment as usize]
    }

    /// The map of nodes, from that of the fragments.
    pub fn segmentation(&self, fragments: &Segmentation) -> Segmentation {
        let regions = fragments.regions.map(|fragment| self.owner(fragment));
        Segmentation { regions, count: self.nodes.len() }
    }

    /// What the image says about a boundary.
    #[inline]
    pub fn features(&self, edge: &Edge) -> [f32; IMAGE_FEATURES] {
        let [a, b] = [edge.ends.0, edge.ends.1].map(|node| &self.nodes[node as usize]);
        let (small, large) = if a.area < b.area { (a, b) } else { (b, a) };
        let log_odds = edge.log_odds / edge.length;
        let long = edge.length / (edge.length + 12.0) - 0.5;
        let tones = (0..3).map(|i| (a.tones[i] / a.area - b.tones[i] / b.area).abs()).sum::<f32>();
        let sized = |scale: f32| small.area / (small.area + scale);
        [
            1.0,
            log_odds / 2.0,
            2.0 * edge.strength / edge.length - 1.0,
            2.0 * long,
            long * log_odds,
            2.0 * sized(60.0) - 1.0,
            2.0 * sized(100.0) * tones / (tones + 1.0),
            2.0 * (small.strength / small.area).max(large.strength / large.area),
            2.0 * edge.length / (edge.length + 1.5 * small.area.sqrt()) - 1.0,
        ]
    }

    /// Joins nodes until `log_odds` finds a boundary on every edge.
    pub fn agglomerate(&mut self, mut log_odds: impl FnMut(&Self, &Edge) -> f32) {
        let mut bars = BARS.into_iter();
        let mut weak = Vec::new();
        for _ in 0..MOST_ROUNDS {
            weak.clear();
            let scored = self.edges.iter().map(|edge| (log_odds(self, edge), edge.ends));
            weak.extend(scored.filter(|(score, _)| *score < 0.0));
            weak.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let Some(&(weakest, _)) = weak.first() else { break };
            let bar = bars.find(|&bar| bar > weakest).unwrap_or(0.0);
            self.join(weak.iter().take_while(|(score, _)| *score < bar).map(|&(_, ends)| ends));
        }
    }

    /// Joins the smaller end of each edge to the larger, unless an earlier join outdated its verdict.
    fn join(&mut self, edges: impl Iterator<Item = (u32, u32)>) {
        let mut targets: Vec<u32> = (0..self.nodes.len() as u32).collect();
        let mut has_grown = vec![false; self.nodes.len()];
        for (a, b) in edges {
            let (small, large) = if self.area(a) < self.area(b) { (a, b) } else { (b, a) };
            let is_free = |node: u32| targets[node as usize] == node;
            if is_free(small) && is_free(large) && !has_grown[small as usize] {
                targets[small as usize] = large;
                has_grown[large as usize] = true;
            }
        }
        let mut count = 0;
        let numbers: Vec<u32> = (targets.iter().zip(0..))
            .map(|(&target, node)| {
                count += u32::from(target == node);
                count.wrapping_sub(1)
            })
            .collect();
        targets.iter_mut().for_each(|target| *target = numbers[*target as usize]);
        self.contract(&targets, count as usize);
    }

    fn contract(&mut self, targets: &[u32], count: usize) {
        let mut nodes = vec![Node::default(); count];
        for (part, &target) in self.nodes.iter().zip(targets) {
            let whole = &mut nodes[target as usize];
            whole.area += part.area;
            whole.strength += part.strength;
            whole.tones = std::array::from_fn(|i| whole.tones[i] + part.tones[i]);
        }
        for opinion in &mut self.opinions {
            let mut overlaps = vec![Overlaps::default(); count];
            for (part, &target) in opinion.overlaps.iter().zip(targets) {
                overlaps[target as usize].absorb(*part);
            }
            opinion.overlaps = overlaps;
        }
        let mut edges = Edges::for_nodes(count);
        for part in &self.edges {
            let [a, b] = [part.ends.0, part.ends.1].map(|node| targets[node as usize]);
            if a != b {
                let whole = edges.between(a, b);
                whole.length += part.length;
                whole.strength += part.strength;
                whole.log_odds += part.log_odds;
            }
        }
        self.owners.iter_mut().for_each(|owner| *owner = targets[*owner as usize]);
        (self.nodes, self.edges) = (nodes, edges.list);
    }
}

/// Edges in the order in which they were first met.
struct Edges {
    list: Vec<Edge>,
    places: FxHashMap<(u32, u32), u32>,
}

impl Edges {
    /// A planar graph has fewer than three edges a node.
    fn for_nodes(count: usize) -> Self {
        let places = FxHashMap::with_capacity_and_hasher(3 * count, rustc_hash::FxBuildHasher);
        Self { list: Vec::with_capacity(3 * count), places }
    }

    #[inline]
    fn between(&mut self, a: u32, b: u32) -> &mut Edge {
        let ends = pair(a, b);
        let place = *self.places.entry(ends).or_insert_with(|| {
            self.list.push(Edge { ends, ..Edge::default() });
            self.list.len() as u32 - 1
        });
        &mut self.list[place as usize]
    }
}
