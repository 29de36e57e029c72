//! A motion, and how well it lays one slice on another.

use ndarray::Array2;

use super::Motion;
use super::search::poses;
use super::shift::{moments, pearson};
use crate::evidence::{PreparedSlice, Pyramid};
use crate::grid::flat;

/// Tones that correlate below this are each other's negatives.
const INVERTED: f32 = -0.1;

/// What a slice is matched with: another slice, or the outline of some labels.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub pyramid: &'a Pyramid,
    pub tone: Option<&'a Array2<u8>>,
}

#[derive(Clone, Debug)]
pub struct Matched {
    pub motion: Motion,
    /// Pearson's r of the two strength maps at half their size, over what both show. An inverted image has its
    /// edges in the right places, and gets 0.
    pub agreement: f32,
}

impl<'a> From<&'a PreparedSlice> for Reference<'a> {
    fn from(slice: &'a PreparedSlice) -> Self {
        Self { pyramid: &slice.pyramid, tone: Some(&slice.tone) }
    }
}

impl Matched {
    /// By a shift and smooth flow, as from one slice to the next.
    pub fn nearby(before: Reference<'_>, after: &PreparedSlice) -> Self {
        Self::of(Motion::between(before.pyramid, &after.pyramid), before, after)
    }

    /// After any jump that leaves half the field in view, any turn, or a zoom by up to 2. This takes far longer.
    pub fn anywhere(before: Reference<'_>, after: &PreparedSlice) -> Option<Self> {
        let posed =
            |pose| Self::of(Motion::posed(pose, before.pyramid, &after.pyramid), before, after);
        let all = poses(before.pyramid, &after.pyramid).into_iter().map(posed);
        all.max_by(|a, b| a.agreement.total_cmp(&b.agreement))
    }

    fn of(motion: Motion, before: Reference<'_>, after: &PreparedSlice) -> Self {
        let level = 1.min(after.pyramid.levels.len() - 1);
        let [ours, theirs] = [before.pyramid, &after.pyramid].map(|pyramid| &pyramid.levels[level]);
        let agreement = correlation(ours, theirs, &motion.zoomed(1.0 / (1 << level) as f32));
        let is_inverted =
            before.tone.is_some_and(|tone| correlation(tone, &after.tone, &motion) < INVERTED);
        Self { motion, agreement: if is_inverted { 0.0 } else { agreement } }
    }
}

fn correlation(before: &Array2<u8>, after: &Array2<u8>, motion: &Motion) -> f32 {
    let (carried, was_seen) =
        (motion.carry_partly(before, [1.0; 2]), motion.was_in_view(after.dim()));
    let (width, mut sums, mut count) = (after.ncols(), [0u64; 5], 0);
    for start in (0..after.len()).step_by(after.nrows().div_ceil(128) * width) {
        // What both show of a row is in one piece.
        let shared = was_seen.as_ref().map_or(0..width, |was_seen| {
            let row = &flat(was_seen)[start..start + width];
            let first = row.iter().take_while(|&&was| !was).count();
            first..row.iter().rposition(|&was| was).map_or(first, |last| last + 1)
        });
        let [ours, theirs] = [&carried, after].map(|map| &flat(map)[start..][shared.clone()]);
        let row = moments(ours, theirs);
        (sums, count) = (std::array::from_fn(|i| sums[i] + u64::from(row[i])), count + ours.len());
    }
    pearson(sums, count.max(1))
}
