//! A label map whose 4-connected pieces are regions, with the length of every contact between them.

use ndarray::{ArrayView2, ShapeBuilder};

use super::{RegionGraph, Regions, Runs};
use crate::grid::{FramedGrid, Label, LabelMap, Neighborhood, Pixel, Point, Region, pair};

/// The region of the frame of cells around the image.
pub const OUTSIDE: Region = Region(u32::MAX);

/// Its pieces, holes and adjacencies are those of the map that it was made from, whatever is flipped.
#[derive(Clone, Debug)]
pub struct Partition {
    grid: FramedGrid,
    cells: Vec<Region>,
    labels: Vec<Label>,
    /// The number of pixel sides that two regions share.
    contacts: RegionGraph<Region, u32>,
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
        let (grid, (pieces, labels)) = (FramedGrid::new(labels.dim()), labels.pieces());
        let mut cells = vec![OUTSIDE; grid.size()];
        pieces.map.for_each(|region, span| {
            let row = grid.index(Point::new(0, span.y));
            cells[row + span.x.start..row + span.x.end].fill(region);
        });
        Self {
            grid,
            cells,
            labels,
            contacts: pieces.map.contact_lengths(),
            pending: Default::default(),
        }
    }

    /// The layout of [`Self::cells`].
    #[inline]
    pub fn grid(&self) -> &FramedGrid {
        &self.grid
    }

    /// `(height, width)`.
    pub fn dim(&self) -> (usize, usize) {
        (self.grid.height, self.grid.width)
    }

    /// The distance in [`Self::cells`] from a pixel to the one below it.
    #[inline]
    pub fn stride(&self) -> usize {
        self.grid.stride()
    }

    #[inline]
    pub fn pixel(&self, point: Point) -> Pixel {
        self.grid.index(point)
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
        let shape = self.dim().strides((self.stride(), 1));
        ArrayView2::from_shape(shape, &self.cells[self.pixel(Point::default())..])
            .expect("inside the frame")
    }

    /// The map of regions.
    pub fn runs(&self) -> Regions {
        let (height, width) = self.dim();
        let rows = self.cells.chunks(self.stride()).skip(1).take(height);
        Regions {
            map: Runs::from_rows(width, rows.map(|row| &row[1..=width])),
            count: self.labels.len(),
        }
    }

    /// The map of labels.
    pub fn label_runs(&self) -> Runs {
        self.runs().map.map(|region| self.labels[region])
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
        keeps_shapes(&around, from, to).is_some()
            && self.keeps_contacts(&contact_changes(&around, from, to))
    }

    /// Gives the pixel to another region if [`Self::can_flip`] allows it, and says whether it did.
    #[inline]
    pub fn try_flip(&mut self, pixel: Pixel, to: Region) -> bool {
        let (from, around) = (self.cells[pixel], self.around(pixel));
        let Some([kept, joined]) = keeps_shapes(&around, from, to) else { return false };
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
        if keeps_shapes(&around, first_from, first_to).is_none() {
            return false;
        }
        let mut changes = contact_changes(&around, first_from, first_to);
        self.cells[first] = first_to;
        let (second_from, around) = (self.cells[second], self.around(second));
        let (more, count) = contact_changes(&around, second_from, second_to);
        let fits = more[..count].iter().all(|&(a, b, sides)| add(&mut changes, a, b, sides));
        let allowed = fits
            && keeps_shapes(&around, second_from, second_to).is_some()
            && self.keeps_contacts(&changes);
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

/// Where the two regions are around the pixel, if it can pass between them with their pieces and holes kept.
#[inline]
fn keeps_shapes(around: &[Region; 8], from: Region, to: Region) -> Option<[Neighborhood; 2]> {
    let [kept, joined] = [from, to].map(|region| Neighborhood::of(around, region));
    let is_simple = joined.is_simple() & kept.is_simple();
    (is_simple && from != OUTSIDE && to != OUTSIDE && from != to).then_some([kept, joined])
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
