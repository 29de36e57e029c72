//! What an evaluate job reports. Jobs of release 0.1 lack the mistakes, so no schema requires them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::measure::{MeanScores, Mistakes, Scores};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Evaluation {
    /// Over the slices that were not templates, or over all if there are no others.
    pub mean: StackScores,
    pub slices: Vec<SliceScores>,
}

/// The mistakes are pooled over the slices, and the other scores are means.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StackScores {
    #[serde(flatten)]
    pub rates: MistakeRates,
    #[serde(flatten)]
    pub scores: MeanScores,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SliceScores {
    pub slice: usize,
    /// The scored job was given this slice's labels.
    pub template: bool,
    #[serde(flatten)]
    pub rates: MistakeRates,
    #[serde(default)]
    pub counts: MistakeCounts,
    #[serde(flatten)]
    pub scores: Scores,
}

/// What a person would have to correct.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct MistakeRates {
    /// The sum of `missed`, `extra` and `slipped`.
    #[serde(default)]
    pub mistakes: f64,
    /// True segments that match none of the result's, for each 100 true segments.
    #[serde(default)]
    pub missed: f64,
    /// The result's segments that match no true one, for each 100 true segments.
    #[serde(default)]
    pub extra: f64,
    /// Ids that changed segment, for each 100 true segments. Null unless the truth's ids persist.
    pub slipped: Option<f64>,
    /// The share of the union of the two foregrounds that only one has. Null with no background.
    pub background_error: Option<f64>,
}

/// The numbers behind a slice's rates.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct MistakeCounts {
    pub missed: u64,
    pub extra: u64,
    pub slipped: Option<u64>,
    /// The true segments that the rates are for: those of at least 20 pixels, without the background.
    pub out_of: u64,
}

/// One slice, before it is known whether its slips count.
pub(super) struct Compared {
    pub slice: usize,
    pub template: bool,
    pub mistakes: Mistakes,
    pub scores: Scores,
}

/// What the truth allows to be measured.
#[derive(Clone, Copy)]
pub(super) struct Measurable {
    pub slips: bool,
    pub background: bool,
}

impl Evaluation {
    pub(super) fn of(slices: Vec<Compared>, measurable: Measurable) -> Self {
        let only_templates = slices.iter().all(|slice| slice.template);
        let counted = slices.iter().filter(|slice| only_templates || !slice.template);
        let (mistakes, scores): (Vec<_>, Vec<_>) =
            counted.map(|slice| (slice.mistakes, slice.scores.clone())).unzip();
        let mean = StackScores {
            rates: measurable.rates(mistakes.into_iter().sum()),
            scores: MeanScores::of(&scores),
        };
        let slices = slices.into_iter().map(|Compared { slice, template, mistakes, scores }| {
            let (rates, counts) = (measurable.rates(mistakes), measurable.counts(mistakes));
            SliceScores { slice, template, rates, counts, scores }
        });
        Self { mean, slices: slices.collect() }
    }
}

impl Measurable {
    fn counts(self, mistakes: Mistakes) -> MistakeCounts {
        let Mistakes { missed, extra, slipped, true_segments: out_of, .. } = mistakes;
        MistakeCounts { missed, extra, slipped: self.slips.then_some(slipped), out_of }
    }

    fn rates(self, mistakes: Mistakes) -> MistakeRates {
        let MistakeCounts { missed, extra, slipped, .. } = self.counts(mistakes);
        MistakeRates {
            mistakes: mistakes.rate(missed + extra + slipped.unwrap_or(0)),
            missed: mistakes.rate(missed),
            extra: mistakes.rate(extra),
            slipped: slipped.map(|slipped| mistakes.rate(slipped)),
            background_error: self.background.then(|| mistakes.background_error().unwrap_or(0.0)),
        }
    }
}
