//! The segment that the image shows around one point.

use rustc_hash::FxHashMap;

use super::patch::Patch;
use crate::agglomerate::Prediction;
use crate::evidence::outline;
use crate::grid::{Point, Region};
use crate::labels::{Overlaps, Runs};

/// The weight of the old boundaries in the watershed's relief.
const GUIDE: f32 = 0.2;
const MOST_FRAGMENTS: usize = 600;
/// A new segment may take this share of an old one, and no more.
const MOST_TAKEN: f32 = 0.85;
/// An outline whose weakest side is weaker than this is no outline.
const LEAST_STRENGTH: f32 = 0.12;
/// A larger outline must be this much stronger than a smaller one.
const MARGIN: f32 = 1.1;

/// The mask of the segment, if the image shows one.
///
/// The segment grows through its weakest side, fragment by fragment, and the size at which that
/// side was strongest is kept.
pub fn enclosed(patch: &Patch, point: Point) -> Option<Runs<bool>> {
    let old = Runs::from(&patch.labels).pieces().0;
    let (belief, unknown) = (patch.belief(), Prediction::unknown(patch.labels.dim()));
    let fragments = belief.fragments(Some((&outline(&old.map), GUIDE))).0;
    let graph = patch.graph(&fragments, &belief, &unknown);
    let mut sides = vec![Vec::new(); fragments.count];
    for edge in graph.edges() {
        let sums = [edge.length(), edge.length() * edge.means()[0]];
        sides[edge.ends.0].push((edge.ends.1, sums));
        sides[edge.ends.1].push((edge.ends.0, sums));
    }
    let mut shares = vec![Vec::new(); fragments.count];
    for overlap in Overlaps::of(&fragments.map, &old.map).iter() {
        shares[overlap.ids.0].push((overlap.ids.1, overlap.shared as f32 / overlap.areas.1 as f32));
    }

    let mut order = vec![usize::MAX; fragments.count];
    let (mut taken, mut rim) = (vec![0.0; old.count], FxHashMap::<Region, [f32; 2]>::default());
    let (mut next, mut best) = (fragments.map.at(point), (LEAST_STRENGTH / MARGIN, None));
    for count in 0..MOST_FRAGMENTS {
        order[next] = count;
        shares[next].iter().for_each(|&(region, share)| taken[region] += share);
        if shares[next].iter().any(|&(region, _)| taken[region] > MOST_TAKEN) {
            break;
        }
        rim.remove(&next);
        for &(other, sums) in sides[next].iter().filter(|side| order[side.0] > count) {
            let total = rim.entry(other).or_default();
            *total = [total[0] + sums[0], total[1] + sums[1]];
        }
        let means = rim.iter().map(|(&other, [length, strength])| (strength / length, other));
        let Some((weakest, through)) = means.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
        else {
            break;
        };
        if weakest > MARGIN * best.0 {
            best = (weakest, Some(count));
        }
        next = through;
    }
    best.1.map(|last| fragments.map.map(|fragment| order[fragment] <= last))
}
