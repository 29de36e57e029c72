//! Says which segment of the slice before each new segment is.

use rustc_hash::{FxHashMap, FxHashSet};

use super::edge_features::saturate;
use super::graph::FragmentGraph;
use super::shape::Moments;
use crate::evidence::{Network, quantile};
use crate::grid::Region;
use crate::labels::{Overlaps, Regions, match_greedily};

pub const LINK_FEATURES: usize = 24;

/// Besides those that it overlaps, an object may be any of this many nearest, within this many of its widths.
const NEAREST: usize = 3;
const FARTHEST: f32 = 8.0;
/// A newborn's parent is a segment in whose place most of it lies, and of whose size it has this share.
const MOSTLY: f32 = 0.6;
const SIZABLE: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ancestry {
    Background,
    /// It is that predicted region, and has come this far beside the image's motion.
    Heir(Region, [f32; 2]),
    /// With the predicted region that it split from, if any.
    Newborn(Option<Region>),
}

/// A segment that may be a predicted region.
#[derive(Clone, Copy)]
pub struct Link {
    pub segment: Region,
    pub predicted: Region,
    pub features: [f32; LINK_FEATURES],
}

#[derive(Clone, Copy)]
struct Candidate {
    ids: (Region, Region),
    shared: f32,
    jaccard: f32,
    /// Between the centers, as they are and if the region kept its velocity.
    distances: [f32; 2],
}

/// The links that were considered, and the verdict on each of the graph's nodes.
pub(super) fn trace(
    graph: &FragmentGraph<'_>,
    segments: &Regions,
    classifier: Option<&Network>,
) -> (Vec<Link>, Vec<Ancestry>) {
    let mut predicted = vec![Moments::default(); graph.prediction.regions.count];
    graph.prediction.regions.map.for_each(|region, span| predicted[region].add(&span));
    let candidates = candidates(graph, segments, &predicted);
    let links = describe(graph, &candidates, &predicted);
    let log_odds = match classifier {
        Some(network) => network.judge(links.iter().map(|link| link.features)),
        None => candidates.iter().map(|one| one.jaccard - 0.05).collect(),
    };
    // A wrong link and a missed one are each one slip, so a link is made if it is more likely than not.
    let mut likely: Vec<_> =
        log_odds.into_iter().zip(&candidates).filter(|(odds, _)| *odds > 0.0).collect();
    likely.sort_by(|a, b| b.0.total_cmp(&a.0));

    let unlinked = |node: &super::graph::Node| {
        if node.is_background { Ancestry::Background } else { Ancestry::Newborn(None) }
    };
    let mut found: Vec<Ancestry> = graph.nodes.iter().map(unlinked).collect();
    let mut heirs = FxHashMap::default();
    for (segment, region) in match_greedily(likely.iter().map(|(_, one)| one.ids)) {
        let [now, before] =
            [&graph.nodes[segment].moments, &predicted[region]].map(Moments::center);
        found[segment] = Ancestry::Heir(region, [now[0] - before[0], now[1] - before[1]]);
        heirs.insert(region, segment);
    }
    let touching: FxHashSet<_> = graph.edges().iter().map(|edge| edge.ends).collect();
    let has_background = graph.nodes.iter().any(|node| node.is_background);
    for &Candidate { ids: (segment, region), shared, .. } in &candidates {
        let area = graph.nodes[segment].area();
        if let (Ancestry::Newborn(None), Some(&heir), true) =
            (found[segment], heirs.get(&region), shared > MOSTLY * area)
        {
            // In a tiling, a part that others have cut off from the rest is a branch of the same segment.
            if !has_background && !touching.contains(&crate::grid::pair(segment, heir)) {
                found[segment] = Ancestry::Heir(region, [0.0; 2]);
            } else if area > SIZABLE * predicted[region].area() {
                found[segment] = Ancestry::Newborn(Some(region));
            }
        }
    }
    (links, found)
}

fn candidates(
    graph: &FragmentGraph<'_>,
    segments: &Regions,
    predicted: &[Moments],
) -> Vec<Candidate> {
    let pasts = &graph.prediction.pasts;
    let is_segment = |node: Region| !graph.nodes[node].is_background;
    let is_tracked =
        |region: Region| pasts[region].mark.label().is_some() && predicted[region].area() > 0.0;
    let candidate = |ids: (Region, Region), shared: f32, jaccard: f32| {
        let ([x, y], [from_x, from_y]) =
            (graph.nodes[ids.0].moments.center(), predicted[ids.1].center());
        let [dx, dy] = pasts[ids.1].velocity;
        Candidate {
            ids,
            shared,
            jaccard,
            distances: [(x - from_x).hypot(y - from_y), (x - from_x - dx).hypot(y - from_y - dy)],
        }
    };
    let overlaps = Overlaps::of(&segments.map, &graph.prediction.regions.map);
    let is_worthy = |shared: u32, areas: (u32, u32)| 20 * shared >= areas.0.min(areas.1);
    let overlapping = overlaps.iter().filter(|one| {
        is_segment(one.ids.0) && is_tracked(one.ids.1) && is_worthy(one.shared, one.areas)
    });
    let mut candidates: Vec<_> =
        overlapping.map(|one| candidate(one.ids, one.shared as f32, one.jaccard())).collect();
    if Region::all(segments.count).all(is_segment) {
        return candidates;
    }
    // Only what has no good match by overlap looks further.
    let matched: [FxHashSet<Region>; 2] = [0, 1].map(|side| {
        candidates
            .iter()
            .filter(|one| one.jaccard > 0.5)
            .map(|one| [one.ids.0, one.ids.1][side])
            .collect()
    });
    let listed: FxHashSet<_> = candidates.iter().map(|one| one.ids).collect();
    let row = |region: &Region| predicted[*region].center()[1];
    let mut free: Vec<Region> = Region::all(predicted.len())
        .filter(|&region| is_tracked(region) && !matched[1].contains(&region))
        .collect();
    free.sort_by(|a, b| row(a).total_cmp(&row(b)));
    for segment in
        Region::all(segments.count).filter(|&node| is_segment(node) && !matched[0].contains(&node))
    {
        let (y, radius) = (
            graph.nodes[segment].moments.center()[1],
            FARTHEST * graph.nodes[segment].area().sqrt(),
        );
        let rows = free.partition_point(|region| row(region) < y - radius)
            ..free.partition_point(|region| row(region) <= y + radius);
        let mut near: Vec<_> = free[rows]
            .iter()
            .map(|&region| candidate((segment, region), 0.0, 0.0))
            .filter(|one| one.distances[0] < radius)
            .collect();
        near.sort_by(|a, b| {
            (a.distances[0].min(a.distances[1])).total_cmp(&b.distances[0].min(b.distances[1]))
        });
        candidates.extend(near.into_iter().take(NEAREST).filter(|one| !listed.contains(&one.ids)));
    }
    candidates
}

fn describe(
    graph: &FragmentGraph<'_>,
    candidates: &[Candidate],
    predicted: &[Moments],
) -> Vec<Link> {
    // For each id of each side: the best two of its overlaps, and of its nearnesses.
    let mut best = [graph.nodes.len(), predicted.len()].map(|count| vec![[[0.0f32; 2]; 2]; count]);
    let scores =
        |one: &Candidate| [one.jaccard, 1.0 / (1.0 + one.distances[0].midpoint(one.distances[1]))];
    for one in candidates {
        for (best, id) in best.iter_mut().zip([one.ids.0, one.ids.1]) {
            for ([first, second], score) in best[id].iter_mut().zip(scores(one)) {
                (*first, *second) = (first.max(score), second.max(first.min(score)));
            }
        }
    }
    let mut steps: Vec<f32> =
        best[0].iter().filter(|best| best[1][0] > 0.0).map(|best| 1.0 / best[1][0]).collect();
    let usual_step = quantile(&mut steps, 0.5).max(1.0);
    let mut overlaps: Vec<f32> =
        best[0].iter().filter(|best| best[1][0] > 0.0).map(|best| best[0][0]).collect();
    let usual_overlap = quantile(&mut overlaps, 0.5);
    let link = |one: &Candidate| {
        let (segment, region) = one.ids;
        let (node, before, past) =
            (&graph.nodes[segment], &predicted[region], &graph.prediction.pasts[region]);
        let rivals = [best[0][segment], best[1][region]].map(|best| {
            [0, 1].map(|kind| {
                if best[kind][0] == scores(one)[kind] { best[kind][1] } else { best[kind][0] }
            })
        });
        let size = node.area().max(before.area()).sqrt();
        let [ours, theirs] = [&node.moments, before].map(|moments| {
            let [xx, xy, yy] = moments.covariance();
            [(xx - yy) / (xx + yy), 2.0 * xy / (xx + yy)]
        });
        let features = [
            one.jaccard,
            one.jaccard.sqrt(),
            one.shared / node.area(),
            one.shared / before.area(),
            saturate(node.area(), before.area()),
            saturate(node.area(), 60.0),
            saturate(before.area(), 60.0),
            saturate(one.distances[0], size),
            saturate(one.distances[1], size),
            saturate(one.distances[0], 2.0 * usual_step),
            saturate(one.distances[1], 2.0 * usual_step),
            past.tone.map_or(0.0, |tone| saturate((node.sums[0] / node.area() - tone).abs(), 0.05)),
            saturate((ours[0] - theirs[0]).hypot(ours[1] - theirs[1]), 0.3),
            rivals[0][0],
            rivals[1][0],
            saturate(rivals[0][1], scores(one)[1]),
            saturate(rivals[1][1], scores(one)[1]),
            f32::from(one.jaccard > rivals[0][0]),
            f32::from(one.jaccard > rivals[1][0]),
            past.age,
            f32::from(node.touches_edge),
            usual_overlap,
            saturate(usual_step, size),
            graph.conditions[0],
        ];
        Link { segment, predicted: region, features }
    };
    candidates.iter().map(link).collect()
}
