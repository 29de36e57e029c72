//! The segment that the image shows around one point.

use rustc_hash::FxHashMap;

use super::patch::{Patch, Spot};
use crate::evidence::{fragments, outline};
use crate::partition::Runs;
use crate::propagate::relabel::{Graph, Segmentation};

const MOST_FRAGMENTS: usize = 600;
/// A new segment may take this share of an old one, and no more.
const MOST_TAKEN: f32 = 0.85;
/// An outline whose weakest side is weaker than this is no outline.
const LEAST_STRENGTH: f32 = 0.12;
/// A larger outline must be this much stronger than a smaller one.
const MARGIN: f32 = 1.1;

/// A map that is 1 in the segment and 0 elsewhere, if the image shows one.
///
/// The segment grows through its weakest side, fragment by fragment, and the size at which that
/// side was strongest is kept.
pub fn enclosed(patch: &Patch, [x, y]: Spot) -> Option<Runs> {
    let old = Segmentation::of_pieces(&Runs::new(patch.labels.view())).0;
    let fragments =
        Segmentation::from(fragments(&patch.strength, &[(&outline(&old.regions), 0.1)]));
    let graph = Graph::new(&fragments, patch.evidence(), &old, None);
    let mut sides = vec![Vec::new(); fragments.count];
    for edge in graph.edges() {
        let sums = [edge.length(), edge.length() * edge.means()[0]];
        sides[edge.ends.0 as usize].push((edge.ends.1, sums));
        sides[edge.ends.1 as usize].push((edge.ends.0, sums));
    }
    let mut shares: Vec<FxHashMap<u32, f32>> = vec![FxHashMap::default(); fragments.count];
    fragments.regions.for_each_overlap(&old.regions, |[fragment, region], span| {
        *shares[fragment as usize].entry(region).or_default() +=
            span.x.len() as f32 / graph.other_area(region);
    });

    let mut order = vec![usize::MAX; fragments.count];
    let (mut taken, mut rim) = (vec![0.0; old.count], FxHashMap::<u32, [f32; 2]>::default());
    let (mut next, mut best) = (fragments.regions.at(x, y), (LEAST_STRENGTH / MARGIN, None));
    for count in 0..MOST_FRAGMENTS {
        order[next as usize] = count;
        shares[next as usize].iter().for_each(|(&region, share)| taken[region as usize] += share);
        if shares[next as usize].keys().any(|&region| taken[region as usize] > MOST_TAKEN) {
            break;
        }
        rim.remove(&next);
        for &(other, sums) in
            sides[next as usize].iter().filter(|side| order[side.0 as usize] > count)
        {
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
    best.1.map(|last| fragments.regions.map(|fragment| u32::from(order[fragment as usize] <= last)))
}
