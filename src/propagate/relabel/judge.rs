//! Decides whether two fragments have a boundary between them. Learns that from the template.

use super::graph::{Edge, Graph, IMAGE_FEATURES};
use super::logistic::{Example, dot, fit};
use super::opinion::{OPINION_FEATURES, Opinion};

const ALL_FEATURES: usize = IMAGE_FEATURES + OPINION_FEATURES;

/// The weights that hold until a template says otherwise.
const USUAL_ALONE: [f32; IMAGE_FEATURES] = [0.0, 2.0, 1.0, 0.5, 0.5, 1.0, 0.5, -1.0, 0.0];
const USUAL_ADVISED: [f32; ALL_FEATURES] =
    [0.5, 2.0, 1.0, 0.5, 0.5, 1.0, 0.5, -1.0, 0.0, -3.0, 3.0, 3.0, -2.0];
const PRECISION: f32 = 3.0;
/// The slice before counts for more than the one after, which was segmented with no help.
const BEFORE: f32 = 1.0;
const AFTER: f32 = 0.7;
const BIAS: f32 = 0.0;
const OWN_BIAS: f32 = 0.0;
const MOST_EXAMPLES: usize = 8000;

/// Two logistic models: one of the image alone, and one of the image and another slice's opinion.
#[derive(Clone, Debug)]
pub struct Judge {
    alone: [f32; IMAGE_FEATURES],
    advised: [f32; ALL_FEATURES],
}

impl Default for Judge {
    fn default() -> Self {
        Self { alone: USUAL_ALONE, advised: USUAL_ADVISED }
    }
}

impl Judge {
    /// Learns from a graph whose only opinion is the truth.
    pub fn learn_alone(&mut self, graph: Graph) {
        let examples = examples(graph, |graph, edge| graph.features(edge), &self.alone);
        self.alone = fit(&examples, USUAL_ALONE, PRECISION);
    }

    /// Learns from a graph whose opinions are the truth and a neighboring slice's.
    pub fn learn_advised(&mut self, graph: Graph) {
        let features = |graph: &Graph, edge: &Edge| {
            let (seen, told) =
                (graph.features(edge), graph.opinions[1].features(edge.ends.0, edge.ends.1));
            std::array::from_fn(
                |i| if i < IMAGE_FEATURES { seen[i] } else { told[i - IMAGE_FEATURES] },
            )
        };
        self.advised = fit(&examples(graph, features, &self.advised), USUAL_ADVISED, PRECISION);
    }

    /// Joins what the image and the graph's opinions, of the slices before and after, do not keep apart.
    pub fn agglomerate(&self, graph: &mut Graph) {
        // Each opinion adds what it changes in the verdict, as independent witnesses would.
        let trusts = &[BEFORE, AFTER][..graph.opinions.len()];
        let trust: f32 = trusts.iter().sum();
        let mut seen: [f32; IMAGE_FEATURES] =
            std::array::from_fn(|i| self.alone[i] + trust * (self.advised[i] - self.alone[i]));
        seen[0] += if trusts.is_empty() { OWN_BIAS } else { BIAS };
        graph.agglomerate(|graph, edge| {
            let told = |(opinion, trust): (&Opinion, &f32)| {
                trust
                    * dot(
                        &self.advised[IMAGE_FEATURES..],
                        &opinion.features(edge.ends.0, edge.ends.1),
                    )
            };
            dot(&seen, &graph.features(edge))
                + graph.opinions.iter().zip(trusts).map(told).sum::<f32>()
        });
    }
}

/// The edges met while joining fragments as the truth has them, in the order that `weights` would.
fn examples<const N: usize>(
    mut graph: Graph,
    features: impl Fn(&Graph, &Edge) -> [f32; N],
    weights: &[f32; N],
) -> Vec<Example<N>> {
    let mut examples = Vec::new();
    graph.agglomerate(|graph, edge| {
        let [a, b] = [edge.ends.0, edge.ends.1].map(|node| {
            let (region, shared) = graph.opinions[0].overlaps[node as usize].largest();
            (region, shared as f32 > 0.6 * graph.area(node))
        });
        let (features, is_boundary) = (features(graph, edge), a.0 != b.0);
        if a.1 && b.1 {
            examples.push((features, is_boundary));
        }
        if is_boundary { 1.0 } else { dot(weights, &features).min(-0.01) }
    });
    let step = examples.len().div_ceil(MOST_EXAMPLES).max(1);
    examples.into_iter().step_by(step).collect()
}
