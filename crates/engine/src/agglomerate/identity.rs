//! Says which segment of the slice before each new segment is.

use rustc_hash::FxHashSet;

use super::graph::FragmentGraph;
use crate::Label;
use crate::grid::Region;
use crate::labels::{Overlap, Overlaps, Regions, match_greedily};

/// Two regions that share less than this of their union are not the same.
const LEAST_MATCH: f32 = 0.02;
/// The weight of a newborn's claim. When a false split heals, the old id must be the one that lasts.
const JUNIOR: f32 = 0.2;

/// The label of each of the graph's nodes, or none for a newborn. `labels` are those of `predicted`.
pub fn identify(
    graph: &FragmentGraph,
    segments: &Regions,
    predicted: &Regions,
    (labels, ages): (&[Label], &[f32]),
) -> Vec<Option<Label>> {
    let overlaps = Overlaps::of(&segments.map, &predicted.map);
    let claim = |overlap: &Overlap<Region, Region>| {
        overlap.jaccard() * (JUNIOR + (1.0 - JUNIOR) * ages[overlap.ids.1])
    };
    let candidates = overlaps.ranked(0.0, claim);
    let mut found = vec![None; graph.node_count()];
    let likely = candidates.iter().take_while(|overlap| claim(overlap) >= LEAST_MATCH);
    for (node, region) in match_greedily(likely.map(|overlap| overlap.ids)) {
        found[node] = Some(labels[region]);
    }
    // A part of a region that others have cut off from the rest, as cells do to a pocket of
    // background, is still that label. A newborn would touch the region that it came from.
    let ends = graph.edges().iter().flat_map(|edge| [edge.ends, (edge.ends.1, edge.ends.0)]);
    let unnamed = ends.filter(|&(node, _)| found[node].is_none());
    let touches: FxHashSet<_> = unnamed.map(|(node, other)| (node, found[other])).collect();
    for Overlap { ids: (node, region), shared, areas } in candidates {
        let (label, share) = (Some(labels[region]), shared as f32 / areas.0 as f32);
        if found[node].is_none() && share > 0.6 && !touches.contains(&(node, label)) {
            found[node] = label;
        }
    }
    found
}
