//! Decides whether two fragments have a boundary between them. Every weight is in log-odds.

use ndarray::{Array2, Zip};

use super::edges::Edge;
use super::graph::{FEATURES, FragmentGraph};
use super::logistic::{Example, dot, fit};
use crate::cut::BandWidth;
use crate::evidence::Strength;

/// The weights of the image's features until a template says otherwise, and how firmly they hold.
const USUAL: [f32; FEATURES] = [-0.5, 2.5, 1.0, 0.5, 0.5, 0.5, 0.5, -0.5, 0.0, -1.0, -0.5];
const PRECISION: f32 = 3.0;
const MOST_EXAMPLES: usize = 4000;

/// A scratch can look as good as any boundary, and a boundary can be invisible, so the image alone
/// never says more than this for one or against one.
const MOST_FOR: f32 = 4.0;
const MOST_AGAINST: f32 = 5.0;

const BIAS: f32 = -0.3;
/// Against a boundary that turns back on itself.
const WIGGLE: f32 = -6.0;
/// For a boundary, times the log of how many more regions the template has than the prediction, up to
/// a limit. A material keeps its grain size, and small errors would otherwise add up over a stack.
const SCARCE: f32 = 10.0;
const MOST_SCARCE: f32 = 1.0;
/// Added to both counts, since a few regions more or less say little where there are only a few.
const FEW: usize = 50;

/// For a boundary where one is predicted, and against it with the log of the distance from there.
const PREDICTED: f32 = 1.5;
const REMOTE: f32 = -1.5;
/// That distance counts in this share of `max_shift`.
const NEAR: f32 = 0.6;
/// For a boundary that shows on the next slice too, or against one that does not.
const NEXT_STRENGTH: f32 = 6.0;
/// Against a boundary within one predicted region, where regions are up to `USUAL_SIZE` pixels across. The
/// larger they are, the rarer births are beside scratches, and so `COARSE` for each factor of e.
const TOGETHER: f32 = -2.3;
const COARSE: f32 = -1.5;
const USUAL_SIZE: f32 = 40.0;
/// For a boundary between two predicted regions, the more so if they are large, and if they are old.
const APART: f32 = 1.0;
const LARGE_APART: f32 = 2.0;
const OLD_APART: f32 = 3.5;
/// Against a boundary whose two sides match a predicted region better as one.
const BETTER_JOINED: f32 = -1.0;

/// Other slices are trusted fully when they are this much alike, and never less than `LEAST_TRUST`.
const ALIKE: f32 = 0.7;
const LEAST_TRUST: f32 = 0.3;

/// The prior is stored in steps of this many log-odds.
const PRIOR_STEP: f32 = 0.1;

/// What the slices before and after say about this one.
pub struct TemporalPrior {
    /// For or against a boundary at each pixel.
    pub map: Array2<i8>,
    /// From 0 to 1: how much alike the slices are.
    trust: f32,
}

/// A logistic model of what the image says about a boundary.
#[derive(Clone, Debug)]
pub struct BoundaryClassifier {
    weights: [f32; FEATURES],
    /// The number of regions in the template.
    regions: usize,
}

impl Default for BoundaryClassifier {
    fn default() -> Self {
        Self { weights: USUAL, regions: 0 }
    }
}

impl TemporalPrior {
    /// Distances beyond this many pixels all count alike.
    pub const FAR: usize = 16;

    /// `outline` marks the predicted boundaries. `nearby` is this slice's widened strength, and
    /// `next_strength` the next slice's, in this one's frame.
    pub fn new(
        outline: &Strength,
        band: &BandWidth,
        nearby: &Strength,
        next_strength: Option<&Strength>,
    ) -> Self {
        let (mut on, mut count, mut all) = (0u64, 0u64, 0u64);
        for (marks, values) in outline.rows().into_iter().zip(nearby.rows()).step_by(3) {
            let sums =
                Zip::from(marks).and(values).fold([0u32; 3], |[on, count, all], &mark, &value| {
                    [
                        on + u32::from(mark & value),
                        count + u32::from(mark & 1),
                        all + u32::from(value),
                    ]
                });
            (on, count, all) =
                (on + u64::from(sums[0]), count + u64::from(sums[1]), all + u64::from(sums[2]));
        }
        // How strongly a true boundary shows on a neighboring slice, and how strongly any line does.
        let hit = on as f32 / (255 * count.max(1)) as f32;
        let chance = all as f32 / (255 * outline.nrows().div_ceil(3) * outline.ncols()) as f32;
        let alike = ((hit - chance) / (1.0 - chance).max(0.01)).max(0.0);
        let trust = (alike / ALIKE).clamp(LEAST_TRUST, 1.0);

        let steps = |log_odds: f32| (log_odds / PRIOR_STEP).round().clamp(-63.0, 63.0) as i8;
        let remoteness: [i8; 256] = std::array::from_fn(|squared| {
            steps(
                trust
                    * (PREDICTED
                        + REMOTE
                            * (1.0 + (squared as f32).sqrt() / (NEAR * band.width as f32)).ln()),
            )
        });
        let mut map = band.distances.mapv(|squared| remoteness[usize::from(squared).min(255)]);
        if let Some(next_strength) = next_strength {
            let middle = chance.midpoint(hit);
            let by_next_strength: [i8; 256] = std::array::from_fn(|next_strength| {
                steps(trust * NEXT_STRENGTH * (next_strength as f32 / 255.0 - middle))
            });
            map.zip_mut_with(next_strength, |prior, &next_strength| {
                *prior += by_next_strength[usize::from(next_strength)]
            });
        }
        Self { map, trust }
    }
}

impl BoundaryClassifier {
    /// Learns from a graph whose other map is the truth.
    pub fn learn(mut graph: FragmentGraph) -> Self {
        let mut examples: Vec<Example<FEATURES>> = Vec::new();
        // The examples are the edges met while joining the fragments as the truth has them.
        graph.agglomerate(|graph, edge| {
            let [(a, is_a_pure), (b, is_b_pure)] = [edge.ends.0, edge.ends.1].map(|node| {
                let (region, shared) = graph.best_overlap(node);
                (region, shared as f32 > 0.6 * graph.area(node))
            });
            let features = graph.features(edge);
            if is_a_pure && is_b_pure {
                examples.push((features, a != b));
            }
            if a == b { dot(&USUAL, &features).min(-0.01) } else { 1.0 }
        });
        let step = examples.len().div_ceil(MOST_EXAMPLES).max(1);
        let examples: Vec<_> = examples.into_iter().step_by(step).collect();
        Self { weights: fit(&examples, USUAL, PRECISION), regions: graph.other_regions() }
    }

    /// The log-odds of a boundary from the image alone.
    #[inline]
    pub fn image_log_odds(&self, graph: &FragmentGraph, edge: &Edge) -> f32 {
        let log_odds = dot(&self.weights, &graph.features(edge));
        let limit = if log_odds > 0.0 { MOST_FOR } else { MOST_AGAINST };
        log_odds / (1.0 + (log_odds / limit).powi(2)).sqrt()
    }

    /// Joins the fragments of a graph whose other map is the prediction. `ages` run from 0 for a
    /// region that has just been born to 1 for one that the user drew, or that has lasted.
    pub fn agglomerate(&self, graph: &mut FragmentGraph, prior: &TemporalPrior, ages: &[f32]) {
        let scarcity = ((self.regions + FEW) as f32 / (graph.other_regions() + FEW) as f32).ln();
        let size = (prior.map.len() as f32 / self.regions.max(1) as f32).sqrt();
        let born = TOGETHER + COARSE * (size / USUAL_SIZE).ln().clamp(0.0, 0.7);
        let bias = BIAS + (SCARCE * scarcity).clamp(-MOST_SCARCE, MOST_SCARCE);
        graph.agglomerate(|graph, edge| {
            let relation = graph.relation(edge);
            let [a, b] = relation.regions.map(|region| ages[region]);

            let lasts = APART + LARGE_APART * relation.size + OLD_APART * a.min(b);
            let predicted =
                relation.together * born + relation.apart * lasts + relation.gain * BETTER_JOINED;
            let seen = bias + self.image_log_odds(graph, edge) + WIGGLE * edge.wiggle();
            seen + prior.trust * predicted + PRIOR_STEP * edge.means()[2]
        });
    }
}
