//! Segments as polygons along pixel sides.

use std::collections::BTreeMap;

use ndarray::Array2;

use crate::grid::{Label, Point, Region};
use crate::labels::{Regions, Runs};

/// Closed rings of `[x, y]` pixel corners: the outline, then any holes. No ring touches itself.
pub type Polygon = Vec<Vec<[u32; 2]>>;

/// A polygon for each piece of each label. Neighbors have the same vertices along their border.
pub fn outlines(labels: impl Into<Runs>) -> BTreeMap<Label, Vec<Polygon>> {
    let (Regions { map: runs, .. }, piece_labels) = labels.into().pieces();
    let width = runs.dim().1;
    let mut tracer =
        Tracer { pieces: runs.to_array(), top_traced: Array2::from_elem(runs.dim(), false) };
    let mut polygons = vec![Polygon::new(); piece_labels.len()];
    // Every ring runs along the top of some pixel, and a piece's first such pixel is on its outline.
    let mut start = |piece: Region, x: usize, y: usize| {
        if !tracer.top_traced[[y, x]] {
            polygons[piece].push(tracer.ring(x, y));
        }
    };
    (0..width).for_each(|x| start(runs.at(Point::new(x, 0)), x, 0));
    runs.for_each_border(|border| {
        if border.offset == width {
            start(border.ids[1], border.span.x.start, border.span.y + 1);
        }
    });
    let mut outlines = BTreeMap::<Label, Vec<Polygon>>::new();
    for (label, polygon) in piece_labels.into_iter().zip(polygons) {
        outlines.entry(label).or_default().push(polygon);
    }
    outlines
}

struct Tracer {
    pieces: Array2<Region>,
    top_traced: Array2<bool>,
}

impl Tracer {
    /// Walks with the piece on the right hand, from the top left corner of a pixel on its border.
    fn ring(&mut self, x: usize, y: usize) -> Vec<[u32; 2]> {
        const EAST: usize = 0;
        const STEPS: [[i32; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];
        /// For each heading, the pixel ahead and to the right of a corner.
        const RIGHT: [[i32; 2]; 4] = [[0, 0], [-1, 0], [-1, -1], [0, -1]];
        let piece = Some(self.pieces[[y, x]]);
        let first = [x as i32, y as i32];
        let (mut corner, mut heading, mut ring) = (first, EAST, Vec::new());
        loop {
            if heading == EAST {
                self.top_traced[[corner[1] as usize, corner[0] as usize]] = true;
            }
            corner = [corner[0] + STEPS[heading][0], corner[1] + STEPS[heading][1]];
            let [right, behind_left, left] = [0, 2, 3].map(|turn| {
                let [dx, dy] = RIGHT[(heading + turn) % 4];
                self.pieces.get([(corner[1] + dy) as usize, (corner[0] + dx) as usize]).copied()
            });
            // Turning left where the piece meets itself at a corner gives the two sides a ring each.
            let turn = if left == piece { 3 } else { usize::from(right != piece) };
            if turn != 0 || left != behind_left {
                ring.push(corner.map(|coordinate| coordinate as u32));
            }
            heading = (heading + turn) % 4;
            if corner == first && heading == EAST {
                ring.push(ring[0]);
                return ring;
            }
        }
    }
}
