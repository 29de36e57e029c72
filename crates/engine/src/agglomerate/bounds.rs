//! What the boundary classifier may not decide. Both cases are too rare for a fit to get them right every time.

use super::edges::Edge;
use super::graph::FragmentGraph;

/// The U-Net is sure of a line beyond these log-odds. The verdict's floor then rises this steeply.
const SURE: f32 = 1.5;
const STEEPNESS: f32 = 3.0;
/// Another slice shows a line where it has this mean strength nearby.
const SHOWN: f32 = 0.65;
/// Two nodes are the halves of a predicted segment if both lie in it, together they match it, and the smaller has this share.
const TOGETHER: f32 = 0.6;
const MATCHING: f32 = 0.7;
const SIZABLE: f32 = 0.12;
/// A segment was drawn over a line if it had this much of one.
const DRAWN_OVER: u8 = 30;

impl FragmentGraph<'_> {
    pub(super) fn bounded(&self, verdict: f32, edge: &Edge) -> f32 {
        let [.., before, next] = edge.means();
        // The U-Net has weighed the past already, so a line that it is sure of and that lasts is a boundary.
        let floor = STEEPNESS * (edge.mean_log_odds() - SURE);
        let verdict = if floor > 0.0 && next > SHOWN { verdict.max(floor) } else { verdict };
        // But the user has the last word on a line that has been inside a segment since it was drawn.
        if verdict >= 0.0 && before > SHOWN && self.halves_what_was_drawn_whole(edge) {
            -1.0
        } else {
            verdict
        }
    }

    fn halves_what_was_drawn_whole(&self, edge: &Edge) -> bool {
        let [a, b] = self.ends(edge);
        if a.area().min(b.area()) <= SIZABLE * (a.area() + b.area()) {
            return false;
        }
        let relation = self.relation(a, b);
        relation.together > TOGETHER
            && relation.fits[0].max(relation.fits[1]) + relation.gain > MATCHING
            && self.prediction.pasts[relation.regions[0]].lines >= DRAWN_OVER
    }
}
