//! What the boundary classifier is told. Sizes go through a saturation, which is cheaper than a logarithm.
//!
//! Of the numbers about the whole slice it gets only the last three. With more, it learns the generated stacks by heart.

use super::edges::Edge;
use super::graph::FragmentGraph;
use crate::evidence::Network;

pub const EDGE_FEATURES: usize = 44;

/// From 0 to 1, and a half at `half`.
#[inline]
pub(super) fn saturate(value: f32, half: f32) -> f32 {
    value / (value + half)
}

impl FragmentGraph<'_> {
    /// For each edge, the log-odds that it is a boundary.
    pub fn log_odds(&self, classifier: Option<&Network>) -> Vec<f32> {
        let Some(network) = classifier else {
            return self.edges().iter().map(Edge::mean_log_odds).collect();
        };
        let bounded = |(verdict, edge)| self.bounded(verdict, edge);
        let verdicts = network.judge(self.edges().iter().map(|edge| self.features(edge)));
        verdicts.into_iter().zip(self.edges()).map(bounded).collect()
    }

    #[inline]
    pub fn features(&self, edge: &Edge) -> [f32; EDGE_FEATURES] {
        let [a, b] = self.ends(edge);
        let [small, large] = if a.area() < b.area() { [a, b] } else { [b, a] };
        let ([boundary, log_odds, strong, weak, depth, strength, nearness, before, next], length) =
            (edge.means(), edge.length());
        let (joined, relation) =
            (small.moments.joined(&large.moments).form(), self.relation(small, large));
        let [past, other_past] = relation.regions.map(|region| &self.prediction.pasts[region]);
        let [ours, theirs] = [small, large].map(|node| node.sums.map(|sum| sum / node.area()));
        let [.., clutter, hidden, concavity] = self.conditions;
        let known = |past: &super::Past| f32::from(past.mark.label().is_some());
        // The rest of its outline, which is what it has if this edge goes.
        let rest = |node: &super::graph::Node| {
            (node.outline[1] - length * boundary + 0.5) / (node.outline[0] - length + 1.0)
        };
        [
            boundary,
            log_odds,
            strong,
            weak,
            depth,
            strength,
            nearness,
            saturate(length, 10.0),
            saturate(small.area(), 15.0),
            saturate(small.area(), 200.0),
            saturate(large.area(), 400.0),
            saturate(small.area(), 0.3 * large.area()),
            saturate(length, 1.5 * small.area().sqrt()),
            length / small.outline[0],
            edge.wiggle(),
            saturate((ours[0] - theirs[0]).abs(), 0.05),
            ours[1],
            ours[2],
            small.peak,
            large.peak,
            (depth + 0.05) / (small.peak.min(large.peak) + 0.05),
            rest(small),
            rest(large),
            small.form[0],
            large.form[0],
            joined[0],
            small.form[1],
            joined[1],
            relation.together * known(past),
            relation.apart * known(past).max(known(other_past)),
            relation.gain * known(past).max(known(other_past)),
            relation.fits[0] * known(past),
            relation.fits[1] * known(other_past),
            past.age.min(other_past.age),
            relation.together * f32::from(past.lines) / 255.0,
            f32::from(small.touches_edge),
            before,
            next,
            relation.together * next,
            ours[3],
            saturate(strong * length, 15.0),
            clutter,
            hidden,
            concavity,
        ]
    }
}
