//! Which ids of a map touch.

use std::cmp::Reverse;

use petgraph::Undirected;
use petgraph::graphmap::GraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Border, Runs};
use crate::grid::Id;

/// An edge for each pair of ids that touch, with what was measured along their boundary.
pub type RegionGraph<T, Contact> = GraphMap<T, Contact, Undirected, FxBuildHasher>;

/// The contact of two ids, which is added if it is new.
#[inline]
pub fn contact_mut<T: Id, C: Default>(
    graph: &mut RegionGraph<T, C>,
    [a, b]: [T; 2],
    change: impl FnOnce(&mut C),
) {
    match graph.edge_weight_mut(a, b) {
        Some(contact) => change(contact),
        None => {
            let mut contact = C::default();
            change(&mut contact);
            graph.add_edge(a, b, contact);
        }
    }
}

impl<T: Id> Runs<T> {
    /// `measure` adds each straight stretch of boundary to its contact.
    #[inline]
    pub fn graph<C: Default>(
        &self,
        mut measure: impl FnMut(&mut C, Border<T>),
    ) -> RegionGraph<T, C> {
        let mut graph = RegionGraph::default();
        self.for_each_border(|border| {
            contact_mut(&mut graph, border.ids, |contact| measure(contact, border));
        });
        graph
    }

    /// The number of pixel sides that each pair of ids shares.
    pub fn contact_lengths(&self) -> RegionGraph<T, u32> {
        self.graph(|length, border| *length += border.span.x.len() as u32)
    }

    /// Gives each piece below that size, but for an id's largest, to the larger neighbor that it touches most.
    pub fn without_specks(&self, smallest: u32) -> Self {
        let (pieces, mut ids) = self.pieces();
        let areas = pieces.areas();
        let mut largest = FxHashMap::default();
        for (&id, &area) in ids.iter().zip(&areas) {
            largest.entry(id).and_modify(|most: &mut u32| *most = area.max(*most)).or_insert(area);
        }
        let graph = pieces.map.contact_lengths();
        let by_size = graph.all_edges().map(|(a, b, &length)| {
            if (areas[a], a) < (areas[b], b) { (a, b, length) } else { (b, a, length) }
        });
        let mut contacts: Vec<_> = by_size
            .filter(|&(small, ..)| areas[small] < smallest.min(largest[&ids[small]]))
            .collect();
        // Larger specks go first, and each one's longest contact last, so that it has the last word.
        contacts.sort_unstable_by_key(|&(small, large, length)| {
            (Reverse((areas[small], small)), length, large)
        });
        contacts.into_iter().for_each(|(small, large, _)| ids[small] = ids[large]);
        pieces.map.map(|piece| ids[piece])
    }
}
