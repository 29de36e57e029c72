//! A map of ids as horizontal runs, which are some twenty times fewer than its pixels.

use std::cmp::Reverse;
use std::ops::Range;

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

const SPILL: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    end: u32,
    id: u32,
}

/// Neighboring runs of a row always differ in id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Runs {
    width: usize,
    /// Where each row starts in `runs`, then their number.
    rows: Vec<usize>,
    runs: Vec<Run>,
}

/// Consecutive pixels of one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub y: usize,
    pub x: Range<usize>,
}

/// A straight stretch of boundary: each pixel of `span` against the one `offset` further in raster order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Border {
    pub ids: [u32; 2],
    pub span: Span,
    pub offset: usize,
}

impl Span {
    /// Its indices in a map of this width.
    #[inline]
    pub fn indices(&self, width: usize) -> Range<usize> {
        self.y * width + self.x.start..self.y * width + self.x.end
    }
}

impl From<&Array2<u32>> for Runs {
    fn from(map: &Array2<u32>) -> Self {
        Self::new(map.view())
    }
}

impl Runs {
    pub fn new(map: ArrayView2<'_, u32>) -> Self {
        let width = map.ncols();
        let map = map.as_standard_layout();
        Self::from_rows(width, map.as_slice().expect("standard layout").chunks(width.max(1)))
    }

    pub fn from_rows<'a>(width: usize, rows: impl Iterator<Item = &'a [u32]>) -> Self {
        let mut all = Self { width, rows: vec![0], runs: Vec::new() };
        for row in rows {
            encode(row, &mut all.runs);
            all.rows.push(all.runs.len());
        }
        all
    }

    /// From each run's id and length, in raster order. `None` unless they fill whole rows.
    pub fn from_lengths(width: usize, runs: impl Iterator<Item = (u32, usize)>) -> Option<Self> {
        let mut all = Self { width, rows: vec![0], runs: Vec::with_capacity(runs.size_hint().0) };
        let mut x = 0;
        for (id, length) in runs {
            let end = Some(x + length).filter(|&end| x < end && end <= width)?;
            all.push(id, Span { y: all.dim().0, x: x..end });
            x = if end == width { 0 } else { end };
        }
        (x == 0).then_some(all)
    }

    /// `(height, width)`.
    pub fn dim(&self) -> (usize, usize) {
        (self.rows.len() - 1, self.width)
    }

    fn row(&self, y: usize) -> &[Run] {
        &self.runs[self.rows[y]..self.rows[y + 1]]
    }

    /// Every id that occurs.
    pub fn ids(&self) -> FxHashSet<u32> {
        self.runs.iter().map(|run| run.id).collect()
    }

    /// The id of one pixel.
    pub fn at(&self, x: usize, y: usize) -> u32 {
        let row = self.row(y);
        row[row.partition_point(|run| run.end as usize <= x)].id
    }

    /// Visits each run in raster order.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(u32, Span)) {
        for y in 0..self.dim().0 {
            let mut start = 0;
            for run in self.row(y) {
                visit(run.id, Span { y, x: start..run.end as usize });
                start = run.end as usize;
            }
        }
    }

    /// Visits each span over which both maps, of one size, are constant.
    #[inline]
    pub fn for_each_overlap(&self, other: &Self, mut visit: impl FnMut([u32; 2], Span)) {
        for y in 0..self.dim().0 {
            let (ours, theirs) = (self.row(y), other.row(y));
            align(ours, theirs, |i, j, x| visit([ours[i].id, theirs[j].id], Span { y, x }));
        }
    }

    /// Visits every pair of side neighbors with different ids, once.
    #[inline]
    pub fn for_each_border(&self, mut visit: impl FnMut(Border)) {
        let height = self.dim().0;
        for y in 0..height {
            let row = self.row(y);
            for two in row.windows(2) {
                let x = two[0].end as usize - 1..two[0].end as usize;
                visit(Border { ids: [two[0].id, two[1].id], span: Span { y, x }, offset: 1 });
            }
            if y + 1 < height {
                let below = self.row(y + 1);
                align(row, below, |i, j, x| {
                    let ids = [row[i].id, below[j].id];
                    if ids[0] != ids[1] {
                        visit(Border { ids, span: Span { y, x }, offset: self.width });
                    }
                });
            }
        }
    }

    /// Numbers the 4-connected pieces from 0 in raster order, and gives the id that each one had.
    pub fn pieces(&self) -> (Self, Vec<u32>) {
        let mut joined = UnionFind::<u32>::new(self.runs.len());
        for y in 1..self.dim().0 {
            let (above, row) = (self.row(y - 1), self.row(y));
            align(above, row, |i, j, _| {
                if above[i].id == row[j].id {
                    joined.union((self.rows[y - 1] + i) as u32, (self.rows[y] + j) as u32);
                }
            });
        }
        let (mut pieces, mut ids) = (self.clone(), Vec::new());
        let mut numbers = vec![u32::MAX; self.runs.len()];
        for (index, run) in pieces.runs.iter_mut().enumerate() {
            let number = &mut numbers[joined.find_mut(index as u32) as usize];
            if *number == u32::MAX {
                *number = ids.len() as u32;
                ids.push(run.id);
            }
            run.id = *number;
        }
        (pieces, ids)
    }

    /// The same map with other ids.
    pub fn map(&self, mut rename: impl FnMut(u32) -> u32) -> Self {
        let mut mapped = Self::with_capacity_of(self);
        self.for_each(|id, span| mapped.push(rename(id), span));
        mapped
    }

    /// A map whose ids depend on those of two others, of one size.
    pub fn combine(&self, other: &Self, mut choose: impl FnMut([u32; 2]) -> u32) -> Self {
        let mut combined = Self::with_capacity_of(self);
        self.for_each_overlap(other, |ids, span| combined.push(choose(ids), span));
        combined
    }

    /// Gives each piece below that size, but for an id's largest, to the larger neighbor that it touches most.
    pub fn without_specks(&self, smallest: u32) -> Self {
        let (pieces, mut ids) = self.pieces();
        let areas = pieces.areas(ids.len());
        let mut largest = FxHashMap::default();
        for (&id, &area) in ids.iter().zip(&areas) {
            largest.entry(id).and_modify(|most: &mut u32| *most = area.max(*most)).or_insert(area);
        }
        let mut contacts: FxHashMap<_, usize> = FxHashMap::default();
        pieces.for_each_border(|Border { ids: [a, b], span, .. }| {
            let (small, large) =
                if (areas[a as usize], a) < (areas[b as usize], b) { (a, b) } else { (b, a) };
            if areas[small as usize] < smallest.min(largest[&ids[small as usize]]) {
                *contacts.entry((small, large)).or_default() += span.x.len();
            }
        });
        // Larger specks go first, and each one's longest contact last, so that it has the last word.
        let mut contacts: Vec<_> = contacts.into_iter().collect();
        contacts.sort_unstable_by_key(|&((small, large), length)| {
            (Reverse((areas[small as usize], small)), length, large)
        });
        contacts
            .into_iter()
            .for_each(|((small, large), _)| ids[small as usize] = ids[large as usize]);
        pieces.map(|piece| ids[piece as usize])
    }

    /// The number of pixels of each id below `count`, which must be all of them.
    pub fn areas(&self, count: usize) -> Vec<u32> {
        let mut areas = vec![0; count];
        self.for_each(|id, span| areas[id as usize] += span.x.len() as u32);
        areas
    }

    pub fn to_array(&self) -> Array2<u32> {
        let (height, width) = self.dim();
        let mut pixels = vec![0; height * width + SPILL];
        self.for_each(|id, span| fill_onward(&mut pixels, span.indices(width), id));
        pixels.truncate(height * width);

        Array2::from_shape_vec((height, width), pixels).expect("runs cover every row")
    }

    fn with_capacity_of(like: &Self) -> Self {
        Self { width: like.width, rows: vec![0], runs: Vec::with_capacity(like.runs.len()) }
    }

    #[inline]
    fn push(&mut self, id: u32, span: Span) {
        let end = span.x.end as u32;
        match self.runs.last_mut() {
            Some(last) if span.x.start > 0 && last.id == id => last.end = end,
            _ => self.runs.push(Run { end, id }),
        }
        if span.x.end == self.width {
            self.rows.push(self.runs.len());
        }
    }
}

/// Fills a range in whole blocks, and so up to [`SPILL`] cells beyond it. Most runs take one block.
#[inline]
fn fill_onward(cells: &mut [u32], range: Range<usize>, id: u32) {
    range.step_by(SPILL).for_each(|start| cells[start..start + SPILL].fill(id));
}

/// Walks two rows together, giving the indices of the runs that overlap and the columns they share.
#[inline]
fn align(first: &[Run], second: &[Run], mut visit: impl FnMut(usize, usize, Range<usize>)) {
    let (mut i, mut j, mut start) = (0, 0, 0);
    while let (Some(a), Some(b)) = (first.get(i), second.get(j)) {
        let end = a.end.min(b.end);
        visit(i, j, start as usize..end as usize);
        i += usize::from(a.end == end);
        j += usize::from(b.end == end);
        start = end;
    }
}

fn encode(row: &[u32], runs: &mut Vec<Run>) {
    let Some(&last) = row.last() else { return };
    for_each_difference(row, &row[1..], |x| runs.push(Run { end: x as u32 + 1, id: row[x] }));
    runs.push(Run { end: row.len() as u32, id: last });
}

/// Visits each index of `short` at which `long` differs from it.
#[multiversion(targets("x86_64+avx2+bmi1"))]
pub(super) fn for_each_difference(long: &[u32], short: &[u32], mut visit: impl FnMut(usize)) {
    let (ours, theirs) = (long.as_chunks::<32>().0, short.as_chunks::<32>().0);
    // A mask of the differences costs one branch for each of them rather than for each pixel.
    for (chunk, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
        let mut mask = (0..32).fold(0u32, |mask, i| mask | u32::from(ours[i] != theirs[i]) << i);
        while mask != 0 {
            visit(chunk * 32 + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
    (32 * theirs.len()..short.len()).filter(|&i| long[i] != short[i]).for_each(visit);
}
