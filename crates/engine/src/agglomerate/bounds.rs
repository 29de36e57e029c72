//! What the boundary classifier may not decide. These cases are too rare for a fit to get them right every time.

use super::Past;
use super::edges::Edge;
use super::graph::FragmentGraph;

/// The U-Net is sure of a line beyond these log-odds. The verdict's floor then rises this steeply.
const SURE: f32 = 1.5;
const STEEPNESS: f32 = 3.0;
/// Another slice shows a line where it has this mean strength nearby.
const SHOWN: f32 = 0.65;
/// Both neighbors are this much fainter along a scratch. Its ends are near other lines, so they are never 0.
const FAINTER: f32 = 0.35;
/// Where slices correlate less, a true line may have moved too far to be found on them.
const STEADY: f32 = 0.6;
/// Two nodes are the halves of a predicted segment if both lie in it, together they match it, and the smaller has this share.
const TOGETHER: f32 = 0.6;
const MATCHING: f32 = 0.7;
const SIZABLE: f32 = 0.12;
/// A segment was drawn over a line if it had this much of one.
const DRAWN_OVER: u8 = 30;

impl FragmentGraph<'_> {
    pub(super) fn bounded(&self, verdict: f32, edge: &Edge) -> f32 {
        let [.., strength, _, before, next] = edge.means();
        // The U-Net has weighed the past already, so a line that it is sure of and that lasts is a boundary.
        let floor = STEEPNESS * (edge.mean_log_odds() - SURE);
        let verdict = if floor > 0.0 && next > SHOWN { verdict.max(floor) } else { verdict };
        let Some(past) = (verdict >= 0.0).then(|| self.halved(edge)).flatten() else {
            return verdict;
        };
        // But the user has the last word on a line that has been inside a segment since it was drawn.
        let is_overruled = before > SHOWN && past.lines >= DRAWN_OVER;
        let is_scratch = self.steadiness > STEADY && before.max(next) < strength - FAINTER;
        if is_overruled || is_scratch { -1.0 } else { verdict }
    }

    /// The predicted segment that the edge parts in two, if it does.
    fn halved(&self, edge: &Edge) -> Option<&Past> {
        let [a, b] = self.ends(edge);
        let is_sizable = a.area().min(b.area()) > SIZABLE * (a.area() + b.area());
        let relation = is_sizable.then(|| self.relation(a, b))?;
        let joint = relation.fits[0].max(relation.fits[1]) + relation.gain;
        (relation.together > TOGETHER && joint > MATCHING)
            .then(|| &self.prediction.pasts[relation.regions[0]])
    }
}
