//! Says which segment of the slice before each new segment is.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Segmentation};
use crate::Label;

/// Two regions that share less than this of their union are not the same.
const LEAST_MATCH: f32 = 0.02;
/// The weight of a newborn's claim. When a false split heals, the old id must be the one that lasts.
const JUNIOR: f32 = 0.2;

/// The label of each of the graph's nodes, or none for a newborn. `labels` are those of `predicted`.
pub fn identify(
    graph: &Graph,
    segments: &Segmentation,
    predicted: &Segmentation,
    (labels, ages): (&[Label], &[f32]),
) -> Vec<Option<Label>> {
    let mut shared: FxHashMap<[u32; 2], u32> = FxHashMap::default();
    segments.regions.for_each_overlap(&predicted.regions, |ids, span| {
        *shared.entry(ids).or_default() += span.x.len() as u32;
    });
    let mut candidates: Vec<(f32, [u32; 2], f32)> = (shared.into_iter())
        .map(|([node, region], shared)| {
            let shared = shared as f32;
            let union = graph.area(node) + graph.other_area(region) - shared;
            let seniority = JUNIOR + (1.0 - JUNIOR) * ages[region as usize];
            (shared / union * seniority, [node, region], shared / graph.area(node))
        })
        .collect();
    candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

    let mut found = vec![None; graph.node_count()];
    let mut is_taken = vec![false; predicted.count];
    for &(_, [node, region], _) in candidates.iter().take_while(|one| one.0 >= LEAST_MATCH) {
        if found[node as usize].is_none() && !is_taken[region as usize] {
            found[node as usize] = Some(labels[region as usize]);
            is_taken[region as usize] = true;
        }
    }
    // A part of a region that others have cut off from the rest, as cells do to a pocket of
    // background, is still that label. A newborn would touch the region that it came from.
    let ends = graph.edges().iter().flat_map(|edge| [edge.ends, (edge.ends.1, edge.ends.0)]);
    let unnamed = ends.filter(|&(node, _)| found[node as usize].is_none());
    let touches: FxHashSet<_> =
        unnamed.map(|(node, other)| (node, found[other as usize])).collect();
    for &(_, [node, region], share) in &candidates {
        let label = Some(labels[region as usize]);
        if found[node as usize].is_none() && share > 0.6 && !touches.contains(&(node, label)) {
            found[node as usize] = label;
        }
    }
    found
}
