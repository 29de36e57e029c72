//! Turns what the engine did on a slice, and that slice's truth, into examples.

use std::collections::{BTreeMap, HashMap};

use ndarray::{Array2, Zip};
use rand::RngExt;
use ringcut_engine::Label;
use ringcut_engine::agglomerate::{
    EDGE_FEATURES, LINK_FEATURES, Networks, SEGMENT_FEATURES, Workings,
};
use ringcut_engine::evidence::unet::{Conditions, OUTPUTS};
use ringcut_engine::evidence::{outline, outline_by, squared_distances};
use ringcut_engine::grid::{Id, Region, flat, flat_mut};
use ringcut_engine::labels::{Overlaps, Roles, Runs};
use ringcut_engine::sample::Random;

/// Depth is measured up to this many pixels.
const DEEPEST: usize = 14;
/// A pixel's usual weight. One mistake is a whole segment, so those of small segments and of contacts weigh more.
pub const USUAL_WEIGHT: u8 = 16;
const SMALL: f32 = 250.0;

pub struct Picture {
    pub planes: Vec<Array2<u8>>,
    pub conditions: Conditions,
    pub targets: [Array2<u8>; OUTPUTS],
    pub weights: Array2<u8>,
}

#[derive(Default)]
pub struct Examples {
    pub pictures: Vec<Picture>,
    pub edges: Vec<([f32; EDGE_FEATURES], f32)>,
    pub segments: Vec<([f32; SEGMENT_FEATURES], f32)>,
    pub links: Vec<([f32; LINK_FEATURES], f32)>,
}

impl Picture {
    /// `truth` is at the slice's working scale, with any background as 0.
    pub fn of(workings: &Workings<'_>, truth: &Runs) -> Self {
        let ((pieces, ids), boundary) = (truth.pieces(), outline(truth));
        let (areas, width) = (pieces.areas(), truth.dim().1);
        let distances = squared_distances(&boundary, DEEPEST)
            .mapv(|squared| f32::from(squared).sqrt().min(DEEPEST as f32));
        let mut deepest = vec![1.5f32; pieces.count];
        pieces.map.for_each(|piece, span| {
            deepest[piece] =
                flat(&distances)[span.indices(width)].iter().fold(deepest[piece], |a, &b| a.max(b))
        });
        let mut depth = Array2::zeros(truth.dim());
        pieces.map.for_each(|piece, span| {
            for at in span.indices(width).filter(|_| ids[piece].0 != 0) {
                flat_mut(&mut depth)[at] =
                    (255.0 * (flat(&distances)[at] + 0.5) / (deepest[piece] + 0.5)) as u8;
            }
        });
        let weight = |piece: Region| {
            if ids[piece].0 == 0 {
                1.0
            } else {
                (SMALL / areas[piece].max(20) as f32).sqrt().max(1.0)
            }
        };
        let has_background = ids.contains(&Label(0));
        let contacts = outline_by(&pieces.map, |[a, b]| {
            let is_contact = has_background && ids[a].0 != 0 && ids[b].0 != 0;
            (f32::from(USUAL_WEIGHT)
                * weight(a).max(weight(b))
                * if is_contact { 2.5 } else { 1.0 }) as u8
        });
        let insides =
            pieces.map.map(|piece| (f32::from(USUAL_WEIGHT) * weight(piece)) as u8).to_array();
        Self {
            planes: workings.input.planes.clone(),
            conditions: workings.input.conditions,
            targets: [boundary, depth, truth.map(|id| 255 * u8::from(id.0 == 0)).to_array()],
            weights: Zip::from(&contacts).and(&insides).map_collect(|&a, &b| a.max(b)),
        }
    }
}

impl Examples {
    pub fn append(mut self, mut other: Self) -> Self {
        self.pictures.append(&mut other.pictures);
        self.edges.append(&mut other.edges);
        self.segments.append(&mut other.segments);
        self.links.append(&mut other.links);
        self
    }

    /// The edges that are met while the fragments are joined as the engine joins them, and the nodes that are left.
    pub fn add_edges(
        &mut self,
        workings: &Workings<'_>,
        truth: &Runs,
        networks: &Networks,
        random: &mut Random,
    ) {
        let (overlaps, mut graph) =
            (Overlaps::of(&workings.fragments.map, &truth.pieces().0.map), workings.graph.clone());
        let mut seen = std::collections::HashSet::new();
        graph.agglomerate(|graph| {
            let mut shared: BTreeMap<(Region, Region), u32> = BTreeMap::new();
            overlaps.iter().for_each(|one| {
                *shared.entry((graph.owners()[one.ids.0], one.ids.1)).or_default() += one.shared
            });
            // Each node's area, and its largest share of a true segment.
            let mut homes = vec![(0, (0, Region(0))); graph.owners().len()];
            for ((node, piece), pixels) in shared {
                homes[node] = (homes[node].0 + pixels, homes[node].1.max((pixels, piece)));
            }
            let log_odds = graph.log_odds(networks.edges.as_ref());
            for (edge, odds) in graph.edges().iter().zip(&log_odds) {
                let [a, b] = [edge.ends.0, edge.ends.1].map(|node| homes[node]);
                // An edge that a round leaves as it was is no new example, and a speck matters little.
                let is_new = seen.insert((a.1.min(b.1), a.1.max(b.1), edge.length() as u32));
                let rate = (a.0.min(b.0) as f32 / 20.0).clamp(0.2, 1.0)
                    * if odds.abs() > 6.0 { 0.3 } else { 1.0 };
                if is_new && random.random::<f32>() < rate {
                    let mut features = graph.features(edge);
                    disguise(&mut features[EDGE_FEATURES - 3..], random);
                    self.edges.push((features, f32::from(a.1.1 != b.1.1)));
                }
            }
            log_odds
        });
        let marks = Roles { background: Some(Label(0)), unlabeled: None }.marks(truth);
        for (mut features, target) in graph.segment_examples(workings.fragments, &marks, networks) {
            disguise(&mut features[SEGMENT_FEATURES - 1..], random);
            self.segments.push((features, target));
        }
    }
}

/// These features are the same all over a stack, and exact values would name it.
fn disguise(features: &mut [f32], random: &mut Random) {
    features.iter_mut().for_each(|value| *value += random.random_range(-0.25..0.25));
}

/// The true segment in which most of each id lies.
pub fn true_ids<T: Id>(map: &Runs<T>, truth: &Runs) -> HashMap<T, Label> {
    let overlaps = Overlaps::of(map, truth);
    overlaps
        .iter()
        .filter(|one| 2 * one.shared > one.areas.0 && one.ids.1.0 != 0)
        .map(|one| one.ids)
        .collect()
}
