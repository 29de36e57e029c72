//! Pairs a result's labels with the truth's, and counts how their topologies differ.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Measurements, Segment};
use crate::grid::pair;
use crate::labels::{Overlaps, Runs, match_greedily};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum MatchedBy {
    /// Most ids that both maps use overlap, so equal ids are paired, and the rest by overlap.
    Id,
    /// The maps are numbered independently, so the largest overlaps are paired first.
    Overlap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct TopologyDifferences {
    pub matched_by: MatchedBy,
    /// True labels without a partner.
    pub missing_labels: usize,
    /// The result's labels without a partner.
    pub extra_labels: usize,
    /// Partners with different numbers of pieces or holes.
    pub changed_labels: usize,
    pub missing_adjacencies: usize,
    pub extra_adjacencies: usize,
    /// The sum of the five counts.
    pub total: usize,
}

impl TopologyDifferences {
    pub(super) fn between(result: Runs, truth: Runs) -> Self {
        let overlaps = Overlaps::of(&result, &truth);
        let (ours, theirs) = (Measurements::of(result), Measurements::of(truth));
        let shape = |segment: &Segment| (segment.pieces, segment.holes);
        let true_shapes: FxHashMap<_, _> =
            theirs.segments.iter().map(|s| (s.label, shape(s))).collect();
        let common =
            ours.segments.iter().map(|s| s.label).filter(|label| true_shapes.contains_key(label));
        // A segment that is born may get an id that the truth uses somewhere else.
        let same = overlaps.iter().map(|overlap| overlap.ids).filter(|(a, b)| a == b);
        let matched_by = if 2 * same.clone().count() > common.count() {
            MatchedBy::Id
        } else {
            MatchedBy::Overlap
        };

        let by_id = same.filter(|_| matched_by == MatchedBy::Id);
        let partners = match_greedily(by_id.chain(overlaps.iter().map(|overlap| overlap.ids)));
        let partners = FxHashMap::from_iter(partners);

        let is_changed = |s: &&Segment| {
            partners.get(&s.label).is_some_and(|other| true_shapes[other] != shape(s))
        };
        let renamed = ours.contacts.iter().filter_map(|contact| {
            Some(pair(*partners.get(&contact.labels.0)?, *partners.get(&contact.labels.1)?))
        });
        let is_true = |labels: &_| {
            theirs.contacts.binary_search_by_key(labels, |contact| contact.labels).is_ok()
        };
        let shared = renamed.filter(is_true).count();
        let counts = [
            theirs.segments.len() - partners.len(),
            ours.segments.len() - partners.len(),
            ours.segments.iter().filter(is_changed).count(),
            theirs.contacts.len() - shared,
            ours.contacts.len() - shared,
        ];
        let [missing_labels, extra_labels, changed_labels, missing_adjacencies, extra_adjacencies] =
            counts;
        let total = counts.iter().sum();
        Self {
            matched_by,
            missing_labels,
            extra_labels,
            changed_labels,
            missing_adjacencies,
            extra_adjacencies,
            total,
        }
    }
}
