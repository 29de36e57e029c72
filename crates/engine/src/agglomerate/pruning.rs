//! The last word on each segment: whether it is one at all.
//!
//! A sliver between three segments is part of one of them, and so each of its three edges is more likely
//! a boundary than not. Only a verdict on the whole sliver removes it.

use super::edge_features::saturate;
use super::graph::FragmentGraph;
use super::networks::Networks;
use crate::evidence::logistic;
use crate::grid::Region;

pub const SEGMENT_FEATURES: usize = 21;

/// Pruning changes what is left, which is then joined and pruned again.
const ROUNDS: usize = 3;
/// A false object goes to the background, unless an edge with less than these log-odds joins it to another.
const PLAUSIBLE: f32 = 2.0;

/// What a node's edges say of it.
#[derive(Clone, Copy, Default)]
struct Contacts {
    /// The edge that is least likely a boundary: its log-odds, and the node beyond it.
    weakest: Option<(f32, Region)>,
    /// The summed chances that it belongs to a larger neighbor, and to a smaller one.
    belonging: [f32; 2],
    count: f32,
    neighbors_area: f32,
}

impl FragmentGraph<'_> {
    /// Joins the fragments into segments.
    pub fn resolve(&mut self, networks: &Networks) {
        for _ in 0..ROUNDS {
            self.agglomerate(|graph| graph.log_odds(networks.edges.as_ref()));
            let Some(classifier) = &networks.segments else { return };
            let contacts = self.contacts(networks);
            let verdicts = classifier.judge(
                Region::all(self.nodes.len()).map(|node| self.describe(node, &contacts[node])),
            );

            let mut false_ones: Vec<_> = Region::all(self.nodes.len())
                .filter(|&node| !self.nodes[node].is_background && verdicts[node] < 0.0)
                .collect();
            if false_ones.is_empty() {
                return;
            }
            false_ones.sort_by(|&a, &b| verdicts[a].total_cmp(&verdicts[b]));
            let mut joins = Vec::new();
            for node in false_ones {
                match contacts[node].weakest {
                    Some((log_odds, other))
                        if log_odds < PLAUSIBLE || self.nodes[node].shore[0] == 0.0 =>
                    {
                        joins.push((node, other))
                    }
                    _ => self.nodes[node].is_background = self.nodes[node].shore[0] > 0.0,
                }
            }
            joins.retain(|&(_, other)| !self.nodes[other].is_background);
            self.join(joins.into_iter());
        }
    }

    /// What the segment classifier is told of each node.
    pub(super) fn segment_features(
        &self,
        networks: &Networks,
    ) -> Vec<Option<[f32; SEGMENT_FEATURES]>> {
        let contacts = self.contacts(networks);
        Region::all(self.nodes.len())
            .map(|node| {
                (!self.nodes[node].is_background).then(|| self.describe(node, &contacts[node]))
            })
            .collect()
    }

    fn contacts(&self, networks: &Networks) -> Vec<Contacts> {
        let mut contacts = vec![Contacts::default(); self.nodes.len()];
        for (edge, log_odds) in self.edges().iter().zip(self.log_odds(networks.edges.as_ref())) {
            for (node, other) in [edge.ends, (edge.ends.1, edge.ends.0)] {
                let (own, area) = (&mut contacts[node], self.nodes[other].area());
                own.weakest =
                    own.weakest.filter(|weakest| weakest.0 <= log_odds).or(Some((log_odds, other)));
                own.belonging[usize::from(area < self.nodes[node].area())] += logistic(-log_odds);
                (own.count, own.neighbors_area) = (own.count + 1.0, own.neighbors_area + area);
            }
        }
        contacts
    }

    fn describe(&self, region: Region, contacts: &Contacts) -> [f32; SEGMENT_FEATURES] {
        let node = &self.nodes[region];
        let (area, outline, relation) =
            (node.area(), node.outline[0].max(1.0), self.relation(node, node));
        let (past, means) =
            (&self.prediction.pasts[relation.regions[0]], node.sums.map(|sum| sum / area));
        let [.., clutter, _, _] = self.conditions;
        let known = f32::from(past.mark.label().is_some());
        [
            saturate(area, 15.0),
            saturate(area, 100.0),
            saturate(area, 2.0 * outline),
            saturate(area, contacts.neighbors_area / contacts.count.max(1.0) + 1.0),
            contacts.weakest.map_or(8.0, |weakest| weakest.0.clamp(-2.0, 8.0)),
            contacts.belonging[0].min(1.5),
            contacts.belonging[1].min(1.5),
            saturate(contacts.count, 4.0),
            means[1],
            means[2],
            means[3],
            node.peak,
            node.outline[1] / outline,
            node.shore[0] / outline,
            node.form[0],
            node.form[1],
            f32::from(node.touches_edge),
            known,
            known * relation.fits[0],
            known * relation.fits[0] * past.age,
            clutter,
        ]
    }
}
