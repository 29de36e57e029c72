//! The size, shape and neighbors of each label on one slice.

use super::Crossings;
use crate::Label;
use crate::grid::pair;
use crate::labels::{RegionGraph, Regions, Runs, contact_mut};

/// All pixels of one label.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Segment {
    pub label: Label,
    pub area: u64,
    /// `[x, y]`, where the first pixel's center is `[0, 0]`.
    pub centroid: [f64; 2],
    /// Includes holes and the image's edge.
    pub outline: Crossings,
    /// Labels that share a pixel side with it.
    pub neighbors: usize,
    pub touches_edge: bool,
    /// 4-connected.
    pub pieces: usize,
    /// 8-connected.
    pub holes: usize,
}

/// The boundary between two labels that share a pixel side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contact {
    /// The lower first.
    pub labels: (Label, Label),
    pub boundary: Crossings,
}

/// Both lists are in ascending order of labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurements {
    pub segments: Vec<Segment>,
    pub contacts: Vec<Contact>,
}

impl Measurements {
    pub fn of(labels: impl Into<Runs>) -> Self {
        let (Regions { map: pieces, .. }, piece_labels) = labels.into().pieces();
        let (height, width) = pieces.dim();
        let mut ids = piece_labels.clone();
        ids.sort_unstable();
        ids.dedup();
        let mut segments: Vec<_> =
            ids.iter().map(|&label| Segment { label, ..Segment::default() }).collect();
        let owners: Vec<usize> =
            piece_labels.iter().map(|id| ids.partition_point(|other| other < id)).collect();
        owners.iter().for_each(|&owner| segments[owner].pieces += 1);

        // Each row as (segment, start, end).
        let (mut above, mut row) = (Vec::new(), Vec::new());
        let mut boundaries = RegionGraph::<usize, Crossings>::default();
        // Runs less their overlaps with the row above: pieces less holes.
        let mut euler = vec![0isize; ids.len()];
        pieces.for_each(|piece, span| {
            let (owner, length) = (owners[piece], span.x.len() as u64);
            let segment = &mut segments[owner];
            segment.area += length;
            segment.centroid[0] += (length * (span.x.start + span.x.end - 1) as u64) as f64 / 2.0;
            segment.centroid[1] += (length * span.y as u64) as f64;
            segment.touches_edge |= span.touches_edge((height, width));
            // Every pixel counts as bare on all sides, until a neighbor of its own label is found.
            segment.outline +=
                Crossings { along_rows: 2, along_columns: 2 * length, diagonal: 4 * length };
            euler[owner] += 1;
            if let Some(&(left, _, _)) = row.last() {
                contact_mut(&mut boundaries, [left, owner], |boundary| boundary.along_rows += 1);
            }
            row.push((owner, span.x.start, span.x.end));
            if span.x.end < width {
                return;
            }
            for_each_touch(&above, &row, |upper, lower, touch| {
                if upper == lower {
                    segments[upper].outline.along_columns -= 2 * touch.along_columns;
                    segments[upper].outline.diagonal -= 2 * touch.diagonal;
                    euler[upper] -= isize::from(touch.along_columns > 0);
                } else {
                    contact_mut(&mut boundaries, [upper, lower], |boundary| *boundary += touch);
                }
            });
            std::mem::swap(&mut above, &mut row);
            row.clear();
        });

        let mut contacts = Vec::with_capacity(boundaries.edge_count());
        for (a, b, &boundary) in
            boundaries.all_edges().filter(|(.., boundary)| boundary.sides() > 0)
        {
            segments[a].neighbors += 1;
            segments[b].neighbors += 1;
            contacts.push(Contact { labels: pair(ids[a], ids[b]), boundary });
        }
        contacts.sort_unstable_by_key(|contact| contact.labels);
        for (segment, euler) in segments.iter_mut().zip(euler) {
            segment.centroid = segment.centroid.map(|sum| sum / segment.area as f64);
            segment.holes = (segment.pieces as isize - euler) as usize;
        }
        Self { segments, contacts }
    }
}

type Stretch = (usize, usize, usize);

/// Visits each pair of runs in two rows that meet at a side or a corner, with their pairs of pixels.
fn for_each_touch(
    above: &[Stretch],
    below: &[Stretch],
    mut visit: impl FnMut(usize, usize, Crossings),
) {
    let mut first = 0;
    for &(upper, start, end) in above {
        while below[first].2 < start {
            first += 1;
        }
        for &(lower, from, to) in below[first..].iter().take_while(|run| run.1 <= end) {
            let shared = |up: usize, down: usize| {
                (end + up).min(to + down).saturating_sub((start + up).max(from + down)) as u64
            };
            visit(
                upper,
                lower,
                Crossings {
                    along_rows: 0,
                    along_columns: shared(0, 0),
                    diagonal: shared(1, 0) + shared(0, 1),
                },
            );
        }
    }
}
