//! Fragments and the boundaries between them, joined in rounds.

use ndarray::Array2;

use super::edges::{self, Edge};
use super::relation::{Relation, TopOverlaps};
use crate::evidence::SliceEvidence;
use crate::grid::{Label, Region};
use crate::labels::{Regions, Runs};

/// Each round joins what is below a bar, in log-odds. It starts this far above the weakest boundary
/// and rises to 0, so that the sure joins come first and the doubtful are judged on whole boundaries.
const BAR: f32 = 2.0;
const RISE: f32 = 1.0;
/// No verdict is as sure as this.
const SUREST: f32 = 20.0;
const MOST_ROUNDS: usize = 40;
const SPECK: u32 = 24;

/// The number of values that [`FragmentGraph::features`] gives.
pub const FEATURES: usize = 11;

/// Sums over a fragment's pixels.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    area: f32,
    tones: [f32; 3],
    strength: f32,
    perimeter: f32,
    overlaps: TopOverlaps,
    /// Nodes with different seeds never join.
    seed: Option<Label>,
}

#[derive(Clone, Debug)]
pub struct FragmentGraph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The node that each fragment has become part of.
    owners: Vec<Region>,
    /// The size of each region of the other map.
    other_areas: Vec<u32>,
}

impl FragmentGraph {
    /// `other` is a second map of the slice, such as the prediction or the truth.
    pub fn new(
        fragments: &Regions,
        evidence: SliceEvidence<'_>,
        other: &Regions,
        prior: Option<&Array2<i8>>,
    ) -> Self {
        let (nodes, edges) = rayon::join(
            || measure_nodes(fragments, evidence, other),
            || edges::measure(fragments, evidence.strength, prior),
        );
        let owners = Region::all(fragments.count).collect();
        let mut graph = Self { nodes, edges, owners, other_areas: other.areas() };
        graph.measure_perimeters();
        graph
    }

    fn measure_perimeters(&mut self) {
        for edge in &self.edges {
            self.nodes[edge.ends.0].perimeter += edge.length();
            self.nodes[edge.ends.1].perimeter += edge.length();
        }
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn area(&self, node: Region) -> f32 {
        self.nodes[node].area
    }

    /// The region of the other map that a node overlaps most, and the pixels that they share.
    pub fn best_overlap(&self, node: Region) -> (Region, u32) {
        self.nodes[node].overlaps.largest()
    }

    pub fn other_area(&self, region: Region) -> f32 {
        self.other_areas[region] as f32
    }

    /// The number of regions of the other map that are more than specks.
    pub fn other_regions(&self) -> usize {
        self.other_areas.iter().filter(|&&area| area > SPECK).count()
    }

    /// The map of nodes, from that of the fragments.
    pub fn segmentation(&self, fragments: &Regions) -> Regions {
        let map = fragments.map.map(|fragment| self.owners[fragment]);
        Regions { map, count: self.nodes.len() }
    }

    fn ends(&self, edge: &Edge) -> [&Node; 2] {
        [edge.ends.0, edge.ends.1].map(|node| &self.nodes[node])
    }

    /// What the other map says about a boundary.
    #[inline]
    pub fn relation(&self, edge: &Edge) -> Relation {
        let [a, b] = self.ends(edge);
        TopOverlaps::relation([&a.overlaps, &b.overlaps], [a.area, b.area], &self.other_areas)
    }

    /// The share of one side's outline that a boundary makes up: 1 around an island.
    #[inline]
    fn enclosure(&self, edge: &Edge) -> f32 {
        let [a, b] = self.ends(edge);
        edge.length() / a.perimeter.min(b.perimeter)
    }

    /// What the image says about a boundary. Each value spans about -1 to 1.
    #[inline]
    pub fn features(&self, edge: &Edge) -> [f32; FEATURES] {
        let [a, b] = self.ends(edge);
        let ([strength, log_odds, _], length) = (edge.means(), edge.length());
        let (smaller, [per_a, per_b]) = (a.area.min(b.area), [1.0 / a.area, 1.0 / b.area]);
        let tones: f32 = (0..3).map(|i| (a.tones[i] * per_a - b.tones[i] * per_b).abs()).sum();
        let saturate = |value: f32, half: f32| value / (value + half);
        let long = saturate(length, 12.0) - 0.5;
        [
            1.0,
            log_odds / 2.0,
            2.0 * strength - 1.0,
            2.0 * long,
            long * log_odds,
            2.0 * saturate(smaller, 60.0) - 1.0,
            2.0 * saturate(smaller, 100.0) * saturate(tones, 1.0),
            2.0 * (a.strength * per_a).max(b.strength * per_b),
            2.0 * saturate(length, 1.5 * smaller.sqrt()) - 1.0,
            2.0 * self.enclosure(edge) - 0.6,
            4.0 * edge.wiggle(),
        ]
    }

    /// Joins nodes until `log_odds` finds a boundary on every edge.
    pub fn agglomerate(&mut self, mut log_odds: impl FnMut(&Self, &Edge) -> f32) {
        let (mut bar, mut weak) = (f32::MIN, Vec::new());
        for _ in 0..MOST_ROUNDS {
            weak.clear();
            let scored = self.edges.iter().map(|edge| (log_odds(self, edge), edge.ends));
            weak.extend(scored.filter(|(score, _)| *score < 0.0));
            let Some(weakest) = weak.iter().map(|edge| edge.0).reduce(f32::min) else { break };
            bar = if bar == f32::MIN { weakest + BAR } else { bar.max(weakest) + RISE };
            weak.retain(|(score, _)| *score < bar);
            // Negative floats order the other way round from their bits.
            weak.sort_unstable_by_key(|&(score, ends)| (!score.to_bits(), ends));
            self.join(weak.iter().map(|&(_, ends)| ends));
        }
    }

    pub fn seed(&mut self, node: Region, label: Label) {
        self.nodes[node].seed = Some(label);
    }

    /// Joins every node to a seed, weakest boundaries first, and gives the map of the seeds' labels.
    pub fn grow_seeds(
        mut self,
        fragments: &Regions,
        log_odds: impl Fn(&Self, &Edge) -> f32,
    ) -> Runs {
        while self.nodes.iter().any(|node| node.seed.is_none()) {
            self.agglomerate(|graph, edge| match graph.ends(edge).map(|node| node.seed) {
                [Some(_), Some(_)] => 1.0,
                _ => log_odds(graph, edge) - SUREST,
            });
        }
        let label = |fragment: Region| self.nodes[self.owners[fragment]].seed;
        fragments.map.map(|fragment| label(fragment).expect("every node has a seed"))
    }

    /// Joins the smaller end of each edge to the larger, unless an earlier join outdated its verdict.
    fn join(&mut self, edges: impl Iterator<Item = (Region, Region)>) {
        let mut targets: Vec<Region> = Region::all(self.nodes.len()).collect();
        let mut has_grown = vec![false; self.nodes.len()];
        for (a, b) in edges {
            let (small, large) = if self.area(a) < self.area(b) { (a, b) } else { (b, a) };
            let is_free = |node: Region| targets[node] == node;
            let seeds = [small, large].map(|node| self.nodes[node].seed);
            let is_barred = matches!(seeds, [Some(a), Some(b)] if a != b);
            if is_free(small) && is_free(large) && !has_grown[small] && !is_barred {
                self.nodes[large].seed = seeds[0].or(seeds[1]);
                targets[small] = large;
                has_grown[large] = true;
            }
        }
        let mut count = 0u32;
        let number = |(&target, node): (&Region, Region)| {
            count += u32::from(target == node);
            Region(count.wrapping_sub(1))
        };
        let numbers: Vec<Region> =
            targets.iter().zip(Region::all(targets.len())).map(number).collect();
        targets.iter_mut().for_each(|target| *target = numbers[*target]);

        let mut nodes = vec![Node::default(); count as usize];
        for (part, &target) in self.nodes.iter().zip(&targets) {
            nodes[target].absorb(part);
        }
        self.owners.iter_mut().for_each(|owner| *owner = targets[*owner]);
        self.edges = edges::contract(&self.edges, &targets, nodes.len());
        self.nodes = nodes;
        self.measure_perimeters();
    }
}

impl Node {
    #[inline]
    fn absorb(&mut self, part: &Self) {
        if self.area == 0.0 {
            *self = Self { perimeter: 0.0, ..*part };
            return;
        }
        self.seed = self.seed.or(part.seed);
        self.area += part.area;
        self.strength += part.strength;
        self.tones = std::array::from_fn(|i| self.tones[i] + part.tones[i]);
        self.overlaps.absorb(part.overlaps);
    }
}

fn measure_nodes(fragments: &Regions, evidence: SliceEvidence<'_>, other: &Regions) -> Vec<Node> {
    let SliceEvidence { image, statistics, strength } = evidence;
    let (width, pixels) = (strength.ncols(), strength.len());
    let strength = strength.as_slice().expect("standard layout");
    let planes = image.planes().to_slice().expect("standard layout");
    let gain = if statistics.is_flat() { 0.0 } else { 1.0 / statistics.contrast };
    let mut nodes = vec![Node::default(); fragments.count];
    // The middle of a run stands for it, which also keeps the boundary's own tone out.
    fragments.map.for_each(|fragment, span| {
        let (node, length) = (&mut nodes[fragment], span.x.len() as f32);
        let middle = span.y * width + span.x.start.midpoint(span.x.end);
        node.area += length;
        node.strength += length * f32::from(strength[middle]) * (1.0 / 255.0);
        for channel in 0..image.channels() {
            let tone = (planes[channel * pixels + middle] - statistics.levels[channel]) * gain;
            node.tones[channel] += if tone.is_nan() { 0.0 } else { length * tone.clamp(-8.0, 8.0) };
        }
    });
    fragments.map.for_each_overlap(&other.map, |(fragment, region), span| {
        nodes[fragment].overlaps.add(region, span.x.len() as u32);
    });
    nodes
}
