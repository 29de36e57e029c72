//! Fragments and the boundaries between them, joined in rounds.

use super::edges::{self, Edge};
use super::relation::{Relation, TopOverlaps};
use super::shape::Moments;
use super::{Belief, NetworkInput, Prediction};
use crate::evidence::PreparedSlice;
use crate::evidence::unet::Conditions;
use crate::grid::{Label, Region, flat};
use crate::labels::{Regions, Runs};

/// Each round joins what is below a bar, in log-odds. It starts this far above the weakest boundary
/// and rises to 0, so that the sure joins come first and the doubtful are judged on whole boundaries.
const BAR: f32 = 2.0;
const RISE: f32 = 1.0;
/// No verdict is as sure as this.
const SUREST: f32 = 30.0;

const MOST_ROUNDS: usize = 40;

/// Sums over a fragment's pixels.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    pub moments: Moments,
    /// Of the tone, the depth, the belief in a boundary or background, and the detector's word on that, each from 0 to 1.
    pub sums: [f32; 4],
    /// The greatest depth.
    pub peak: f32,
    /// Its outline's length, and the belief in a boundary along it. Then the same for the part on the background.
    pub outline: [f32; 2],
    pub shore: [f32; 2],
    pub form: [f32; 2],
    pub touches_edge: bool,
    pub is_background: bool,
    overlaps: TopOverlaps,
    /// Nodes with different seeds never join.
    seed: Option<Label>,
}

#[derive(Clone)]
pub struct FragmentGraph<'a> {
    pub(super) nodes: Vec<Node>,
    /// The background has none.
    edges: Vec<Edge>,
    /// The node that each fragment has become part of.
    owners: Vec<Region>,
    pub(super) prediction: &'a Prediction,
    predicted_areas: Vec<u32>,
    pub(super) conditions: Conditions,
    pub(super) steadiness: f32,
}

impl<'a> FragmentGraph<'a> {
    pub fn new(
        (fragments, is_background): (&Regions, &[bool]),
        (slice, belief): (&PreparedSlice, &Belief),
        prediction: &'a Prediction,
        input: &NetworkInput,
    ) -> Self {
        let (mut nodes, edges) = rayon::join(
            || measure_nodes(fragments, slice, belief, prediction),
            || edges::measure(fragments, belief, slice.strength(), input),
        );
        nodes.iter_mut().zip(is_background).for_each(|(node, &is)| node.is_background = is);
        let (owners, predicted_areas) =
            (Region::all(fragments.count).collect(), prediction.regions.areas());
        let mut graph = Self {
            nodes,
            edges,
            owners,
            prediction,
            predicted_areas,
            conditions: input.conditions,
            steadiness: input.steadiness,
        };
        graph.measure_outlines();
        graph
    }

    fn measure_outlines(&mut self) {
        let nodes = &mut self.nodes;
        self.edges.retain(|edge| {
            let ends = [edge.ends.0, edge.ends.1];
            let is_shore = ends.iter().any(|&end| nodes[end].is_background);
            if is_shore {
                ends.into_iter().for_each(|end| edge.add_to(&mut nodes[end].shore));
            }
            !is_shore
        });
        self.nodes
            .iter_mut()
            .for_each(|node| (node.outline, node.form) = (node.shore, node.moments.form()));
        for edge in &self.edges {
            edge.add_to(&mut self.nodes[edge.ends.0].outline);
            edge.add_to(&mut self.nodes[edge.ends.1].outline);
        }
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The node that each fragment has become part of.
    pub fn owners(&self) -> &[Region] {
        &self.owners
    }

    /// The map of nodes, from that of the fragments.
    pub fn regions(&self, fragments: &Regions) -> Regions {
        Regions {
            map: fragments.map.map(|fragment| self.owners[fragment]),
            count: self.nodes.len(),
        }
    }

    #[inline]
    pub(super) fn ends(&self, edge: &Edge) -> [&Node; 2] {
        [edge.ends.0, edge.ends.1].map(|node| &self.nodes[node])
    }

    #[inline]
    pub(super) fn relation(&self, a: &Node, b: &Node) -> Relation {
        TopOverlaps::relation(
            [&a.overlaps, &b.overlaps],
            [a.area(), b.area()],
            &self.predicted_areas,
        )
    }

    /// From 0 to 1: how far the prediction has an edge's sides in one region, and how far in two.
    pub fn predicted(&self, edge: &Edge) -> [f32; 2] {
        let [a, b] = self.ends(edge);
        let relation = self.relation(a, b);
        [relation.together, relation.apart]
    }

    /// Joins nodes until `log_odds` finds a boundary on every edge.
    pub fn agglomerate(&mut self, mut log_odds: impl FnMut(&Self) -> Vec<f32>) {
        let mut bar = f32::MIN;
        for _ in 0..MOST_ROUNDS {
            let scored = log_odds(self).into_iter().zip(self.edges.iter().map(|edge| edge.ends));
            let mut weak: Vec<_> = scored.filter(|(score, _)| *score < 0.0).collect();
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
    /// The graph must have no background.
    pub fn grow_seeds(mut self, fragments: &Regions, log_odds: impl Fn(&Self) -> Vec<f32>) -> Runs {
        while self.nodes.iter().any(|node| node.seed.is_none()) {
            self.agglomerate(|graph| {
                let verdict =
                    |(edge, log_odds): (&Edge, f32)| match graph.ends(edge).map(|node| node.seed) {
                        [Some(_), Some(_)] => 1.0,
                        _ => (log_odds - SUREST).min(-1.0),
                    };
                graph.edges.iter().zip(log_odds(graph)).map(verdict).collect()
            });
        }
        let label = |fragment: Region| self.nodes[self.owners[fragment]].seed;
        fragments.map.map(|fragment| label(fragment).expect("every node has a seed"))
    }

    /// Joins the smaller end of each edge to the larger, unless an earlier join outdated its verdict.
    pub(super) fn join(&mut self, edges: impl Iterator<Item = (Region, Region)>) {
        let mut targets: Vec<Region> = Region::all(self.nodes.len()).collect();
        let mut has_grown = vec![false; self.nodes.len()];
        for (a, b) in edges {
            let (small, large) =
                if self.nodes[a].area() < self.nodes[b].area() { (a, b) } else { (b, a) };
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
        self.measure_outlines();
    }
}

impl Node {
    #[inline]
    pub fn area(&self) -> f32 {
        self.moments.area()
    }

    #[inline]
    fn absorb(&mut self, part: &Self) {
        if self.area() == 0.0 {
            *self = *part;
            return;
        }
        self.seed = self.seed.or(part.seed);
        self.moments = self.moments.joined(&part.moments);
        self.sums = std::array::from_fn(|i| self.sums[i] + part.sums[i]);
        self.shore = std::array::from_fn(|i| self.shore[i] + part.shore[i]);
        self.peak = self.peak.max(part.peak);
        self.touches_edge |= part.touches_edge;
        self.overlaps.absorb(part.overlaps);
    }
}

fn measure_nodes(
    fragments: &Regions,
    slice: &PreparedSlice,
    belief: &Belief,
    prediction: &Prediction,
) -> Vec<Node> {
    let (height, width) = fragments.map.dim();
    let planes = [
        &slice.tone,
        &belief.depth,
        belief.background.as_ref().unwrap_or(&belief.boundary),
        slice.background.as_ref().unwrap_or(slice.strength()),
    ]
    .map(flat);
    let mut nodes = vec![Node::default(); fragments.count];
    // The middle of a run stands for it, which also keeps the boundary's own tone out.
    fragments.map.for_each(|fragment, span| {
        let (node, length) = (&mut nodes[fragment], span.x.len() as f32);
        let values = planes.map(|plane| {
            f32::from(plane[span.y * width + span.x.start.midpoint(span.x.end)]) * (1.0 / 255.0)
        });
        node.moments.add(&span);
        node.sums = std::array::from_fn(|i| node.sums[i] + length * values[i]);
        node.peak = node.peak.max(values[1]);
        node.touches_edge |= span.touches_edge((height, width));
    });
    fragments.map.for_each_overlap(&prediction.regions.map, |(fragment, region), span| {
        nodes[fragment].overlaps.add(region, span.x.len() as u32);
    });
    nodes
}
