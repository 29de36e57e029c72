//! Adapts the pruning to a template. Real images have false segments of kinds that no generator makes, and
//! the template's own slice shows which.
//!
//! The boundary classifier is left alone. On a lone slice it would unlearn the boundaries that only other slices show.

use super::{Belief, Context, FragmentGraph, Networks, Prediction, SEGMENT_FEATURES, Style};
use crate::evidence::PreparedSlice;
use crate::labels::{Mark, Overlaps, Regions, Runs};
use crate::{Cancel, Canceled};

/// A true segment of this many pixels counts even as a small part of a node.
const SUBSTANTIAL: u32 = 100;
/// A node with more than this share on the background is none, and one with more than this unknown teaches nothing.
const MOSTLY_BACKGROUND: f32 = 0.6;
const UNKNOWN: f32 = 0.2;

impl Networks {
    /// `marks` are the truth of `slice`, at its scale. The pruning goes that `share` of the way to what they teach.
    pub fn adapted(
        &self,
        slice: &PreparedSlice,
        marks: &Runs<Mark>,
        share: f32,
        cancel: &Cancel,
    ) -> Result<Self, Canceled> {
        let Some(classifier) = &self.segments else { return Ok(self.clone()) };
        let prediction = Prediction {
            style: Style::of(marks, slice.strength()),
            ..Prediction::unknown(marks.dim())
        };
        let context = Context::alone(slice, &prediction);
        let input = context.input();
        let belief = Belief::of(&context, &input, self, cancel)?;
        let (fragments, is_background) = belief.fragments(None);
        let mut graph =
            FragmentGraph::new((&fragments, &is_background), (slice, &belief), &prediction, &input);
        graph.agglomerate(|graph| graph.log_odds(self.edges.as_ref()));
        Ok(Self {
            segments: Some(
                classifier.adapted(&graph.segment_examples(&fragments, marks, self), share),
            ),
            ..self.clone()
        })
    }
}

impl FragmentGraph<'_> {
    /// Each node's features, and 1 if it is worth keeping: it holds half of a true segment, and is mostly no background.
    pub fn segment_examples(
        &self,
        fragments: &Regions,
        truth: &Runs<Mark>,
        networks: &Networks,
    ) -> Vec<([f32; SEGMENT_FEATURES], f32)> {
        let ((pieces, marks), nodes) = (truth.pieces(), self.regions(fragments));
        let mut found = vec![(false, 0.0, 0.0); nodes.count];
        for one in Overlaps::of(&nodes.map, &pieces.map).iter() {
            let ((holds, background, unknown), share) =
                (&mut found[one.ids.0], one.shared as f32 / one.areas.0 as f32);
            match marks[one.ids.1] {
                Mark::Segment(_) => {
                    *holds |= 2 * one.shared > one.areas.1
                        && one.shared > SUBSTANTIAL.min(one.areas.0 / 4)
                }
                Mark::Background => *background += share,
                Mark::Unknown => *unknown += share,
            }
        }
        let example = |(features, (holds, background, unknown)): (Option<_>, (bool, f32, f32))| {
            features
                .filter(|_| unknown < UNKNOWN)
                .map(|features| (features, f32::from(holds && background < MOSTLY_BACKGROUND)))
        };
        self.segment_features(networks).into_iter().zip(found).filter_map(example).collect()
    }
}
