//! A label map whose 4-connected pieces are regions, with the length of every contact between them.

use ndarray::{ArrayView2, ShapeBuilder};
use petgraph::Undirected;
use petgraph::graphmap::GraphMap;
use rustc_hash::FxBuildHasher;

use super::{Neighborhood, Runs, pair};
use crate::{Label, LabelMap};

/// One 4-connected piece of a label, numbered from 0.
pub type Region = u32;

/// An index into [`Partition::cells`].
pub type Pixel = usize;

/// The region of the frame of cells around the image.
pub const OUTSIDE: Region = Region::MAX;

/// Its pieces, holes and adjacencies are those of the map that it was made from, whatever is flipped.
#[derive(Clone, Debug)]
pub struct Partition {
    height: usize,
    width: usize,
    cells: Vec<Region>,
    labels: Vec<Label>,
    /// The number of pixel sides that two regions share.
    contacts: GraphMap<Region, u32, Undirected, FxBuildHasher>,
    /// Sides that one pair has gained since `contacts` was written. Flips come in runs along one boundary.
    pending: ((Region, Region), i32),
}

/// How a flip changes contacts: the two regions, and the sides that they gain.
type ContactChanges = ([(Region, Region, i32); 8], usize);

impl Partition {
    pub fn new(labels: ArrayView2<'_, Label>) -> Self {
        Self::from_runs(&Runs::new(labels))
    }

    pub fn from_runs(labels: &Runs) -> Self {
        let (height, width) = labels.dim();
        let (pieces, labels) = labels.pieces();
        let mut cells = vec![OUTSIDE; (height + 2) * (width + 2)];
        pieces.for_each(|region, span| {
            let row = (span.y + 1) * (width + 2) + 1;
            cells[row + span.x.start..row + span.x.end].fill(region);
        });
        let mut contacts = GraphMap::with_capacity(labels.len(), 3 * labels.len());
        pieces.for_each_border(|border| {
            let ([a, b], sides) = (border.ids, border.span.x.len() as u32);
            match contacts.edge_weight_mut(a, b) {
                Some(total) => *total += sides,
                None => drop(contacts.add_edge(a, b, sides)),
            }
        });
        Self { height, width, cells, labels, contacts, pending: ((0, 0), 0) }
    }

    /// `(height, width)`.
    pub fn dim(&self) -> (usize, usize) {
        (self.height, self.width)
    }

    /// The distance in [`Self::cells`] from a pixel to the one below it.
    #[inline]
    pub fn stride(&self) -> usize {
        self.width + 2
    }

    #[inline]
    pub fn pixel(&self, x: usize, y: usize) -> Pixel {
        (y + 1) * self.stride() + x + 1
    }

    /// Every pixel's region in raster order, inside a frame of [`OUTSIDE`] one cell wide.
    #[inline]
    pub fn cells(&self) -> &[Region] {
        &self.cells
    }

    /// The label of each region.
    pub fn region_labels(&self) -> &[Label] {
        &self.labels
    }

    /// Every pixel's region.
    pub fn regions(&self) -> ArrayView2<'_, Region> {
        let shape = (self.height, self.width).strides((self.stride(), 1));
        ArrayView2::from_shape(shape, &self.cells[self.pixel(0, 0)..]).expect("inside the frame")
    }

    /// The map of regions.
    pub fn runs(&self) -> Runs {
        let rows = self.cells.chunks(self.stride()).skip(1).take(self.height);
        Runs::from_rows(self.width, rows.map(|row| &row[1..=self.width]))
    }

    /// The map of labels.
    pub fn label_runs(&self) -> Runs {
        self.runs().map(|region| self.labels[region as usize])
    }

    pub fn to_labels(&self) -> LabelMap {
        self.label_runs().to_array()
    }

    /// The number of pixel sides that two regions share, if they touch.
    #[inline]
    pub fn contact(&self, a: Region, b: Region) -> Option<u32> {
        let pending = if self.pending.0 == pair(a, b) { self.pending.1 } else { 0 };
        Some(self.contacts.edge_weight(a, b)?.wrapping_add_signed(pending))
    }

    /// The regions around a pixel, in the order of [`Neighborhood::OFFSETS`].
    #[inline]
    pub fn around(&self, pixel: Pixel) -> [Region; 8] {
        let three = |center: Pixel| -> [Region; 3] {
            self.cells[center - 1..center + 2].try_into().expect("three cells")
        };
        let [above, level, below] =
            [three(pixel - self.stride()), three(pixel), three(pixel + self.stride())];
        [level[2], below[2], below[1], below[0], level[0], above[0], above[1], above[2]]
    }

    /// Whether giving the pixel to another region keeps every piece, hole and adjacency.
    #[inline]
    pub fn can_flip(&self, pixel: Pixel, to: Region) -> bool {
        let (from, around) = (self.cells[pixel], self.around(pixel));
        keeps_shapes(&around, from, to) && self.keeps_contacts(&contact_changes(&around, from, to))
    }

    /// Gives the pixel to another region if [`Self::can_flip`] allows it, and says whether it did.
    #[inline]
    pub fn try_flip(&mut self, pixel: Pixel, to: Region) -> bool {
        let (from, around) = (self.cells[pixel], self.around(pixel));
        let [kept, joined] = [from, to].map(|region| Neighborhood::of(&around, region));
        if !(joined.is_simple() & kept.is_simple())
            || from == OUTSIDE
            || to == OUTSIDE
            || from == to
        {
            return false;
        }
        // With no third region at its sides, the pixel still touches the one that it leaves.
        if kept.sides() + joined.sides() == 4 {
            self.cells[pixel] = to;
            self.gain(from, to, kept.sides() as i32 - joined.sides() as i32);
            return true;
        }
        let changes = contact_changes(&around, from, to);
        let allowed = self.keeps_contacts(&changes);
        if allowed {
            self.write(pixel, to, &changes);
        }
        allowed
    }

    /// Flips two pixels, the second of which repairs the adjacencies that the first would change.
    /// Nothing else can move a corner where four regions meet.
    pub fn try_flip_two(&mut self, flips: [(Pixel, Region); 2]) -> bool {
        let [(first, first_to), (second, second_to)] = flips;
        let (first_from, around) = (self.cells[first], self.around(first));
        if !keeps_shapes(&around, first_from, first_to) {
            return false;
        }
        let mut changes = contact_changes(&around, first_from, first_to);
        self.cells[first] = first_to;
        let (second_from, around) = (self.cells[second], self.around(second));
        let (more, count) = contact_changes(&around, second_from, second_to);
        let fits = more[..count].iter().all(|&(a, b, sides)| add(&mut changes, a, b, sides));
        let allowed =
            fits && keeps_shapes(&around, second_from, second_to) && self.keeps_contacts(&changes);
        if allowed {
            self.write(second, second_to, &changes);
        } else {
            self.cells[first] = first_from;
        }
        allowed
    }

    /// Flips without asking. Only for retracing allowed flips, last first.
    pub(super) fn flip_back(&mut self, pixel: Pixel, to: Region) {
        let (changes, count) = contact_changes(&self.around(pixel), self.cells[pixel], to);
        // Halfway through a double flip, regions may touch that have no edge; the other half cancels it.
        self.write(pixel, to, &(changes, count));
    }

    #[inline]
    fn keeps_contacts(&self, (changes, count): &ContactChanges) -> bool {
        changes[..*count].iter().all(|&(a, b, sides)| {
            sides == 0 || self.contact(a, b).is_some_and(|now| now as i32 + sides > 0)
        })
    }

    #[inline]
    fn write(&mut self, pixel: Pixel, to: Region, (changes, count): &ContactChanges) {
        self.cells[pixel] = to;
        changes[..*count].iter().for_each(|&(a, b, sides)| self.gain(a, b, sides));
    }

    #[inline]
    fn gain(&mut self, a: Region, b: Region, sides: i32) {
        if self.pending.0 != pair(a, b) && sides != 0 {
            let ((a, b), sides) = std::mem::replace(&mut self.pending, (pair(a, b), 0));
            if let Some(total) = self.contacts.edge_weight_mut(a, b) {
                *total = total.wrapping_add_signed(sides);
            }
        }
        self.pending.1 += sides;
    }
}

#[inline]
fn keeps_shapes(around: &[Region; 8], from: Region, to: Region) -> bool {
    let is_simple = |region| Neighborhood::of(around, region).is_simple();
    from != to && from != OUTSIDE && to != OUTSIDE && is_simple(to) && is_simple(from)
}

#[inline]
fn contact_changes(around: &[Region; 8], from: Region, to: Region) -> ContactChanges {
    let sides = [around[0], around[2], around[4], around[6]];
    let count = |region| sides.iter().filter(|&&side| side == region).count() as i32;
    let (kept, joined) = (count(from), count(to));
    let mut changes = ([(from, to, kept - joined); 8], 1);
    if kept + joined < 4 {
        for third in sides.into_iter().filter(|side| ![from, to, OUTSIDE].contains(side)) {
            add(&mut changes, from, third, -1);
            add(&mut changes, to, third, 1);
        }
    }
    changes
}

/// False if the list is full.
#[inline]
fn add((changes, count): &mut ContactChanges, a: Region, b: Region, sides: i32) -> bool {
    let same = |change: &&mut (Region, Region, i32)| {
        (change.0, change.1) == (a, b) || (change.0, change.1) == (b, a)
    };
    if let Some(change) = changes[..*count].iter_mut().find(same) {
        change.2 += sides;
    } else if let Some(free) = changes.get_mut(*count) {
        *free = (a, b, sides);
        *count += 1;
    } else {
        return false;
    }
    true
}
