//! A map of ids as horizontal runs, which are some twenty times fewer than its pixels.

use std::ops::Range;

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

use crate::grid::{Id, Label, Point, Region};

const SPILL: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct IdRun<T> {
    end: u32,
    id: T,
}

/// Neighboring runs of a row always differ in id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Runs<T = Label> {
    width: usize,
    /// Where each row starts in `runs`, then their number.
    rows: Vec<usize>,
    runs: Vec<IdRun<T>>,
}

/// A map of regions, which are numbered from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Regions {
    pub map: Runs<Region>,
    pub count: usize,
}

impl Regions {
    /// The number of pixels of each.
    pub fn areas(&self) -> Vec<u32> {
        let mut areas = vec![0; self.count];
        self.map.for_each(|region, span| areas[region] += span.x.len() as u32);
        areas
    }
}

/// Consecutive pixels of one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub y: usize,
    pub x: Range<usize>,
}

/// A straight stretch of boundary: each pixel of `span` against the one `offset` further in raster order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Border<T = Label> {
    pub ids: [T; 2],
    pub span: Span,
    pub offset: usize,
}

impl Span {
    /// Whether it reaches a side of a map of `(height, width)`.
    #[inline]
    pub fn touches_edge(&self, (height, width): (usize, usize)) -> bool {
        self.y == 0 || self.y + 1 == height || self.x.start == 0 || self.x.end == width
    }

    /// Its first pixel and its last.
    pub fn ends(&self) -> [Point; 2] {
        [self.x.start, self.x.end - 1].map(|x| Point::new(x, self.y))
    }

    /// Its indices in a map of this width.
    #[inline]
    pub fn indices(&self, width: usize) -> Range<usize> {
        self.y * width + self.x.start..self.y * width + self.x.end
    }
}

impl<T: Id> From<&Array2<T>> for Runs<T> {
    fn from(map: &Array2<T>) -> Self {
        Self::new(map.view())
    }
}

impl<T: Id> Runs<T> {
    pub fn new(map: ArrayView2<'_, T>) -> Self {
        let width = map.ncols();
        let map = map.as_standard_layout();
        Self::from_rows(width, map.as_slice().expect("standard layout").chunks(width.max(1)))
    }

    pub fn from_rows<'a>(width: usize, rows: impl Iterator<Item = &'a [T]>) -> Self
    where
        T: 'a,
    {
        let mut all = Self { width, rows: vec![0], runs: Vec::new() };
        for row in rows {
            encode(row, &mut all.runs);
            all.rows.push(all.runs.len());
        }
        all
    }

    /// From each run's id and length, in raster order. `None` unless they fill whole rows.
    pub fn from_lengths(width: usize, runs: impl Iterator<Item = (T, usize)>) -> Option<Self> {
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
    pub fn filled((height, width): (usize, usize), id: T) -> Self {
        Self::from_lengths(width, std::iter::repeat_n((id, width), height)).expect("whole rows")
    }

    pub fn dim(&self) -> (usize, usize) {
        (self.rows.len() - 1, self.width)
    }

    fn row(&self, y: usize) -> &[IdRun<T>] {
        &self.runs[self.rows[y]..self.rows[y + 1]]
    }

    /// Every id that occurs.
    pub fn ids(&self) -> FxHashSet<T> {
        self.runs.iter().map(|run| run.id).collect()
    }

    /// The id of one pixel.
    pub fn at(&self, Point { x, y }: Point) -> T {
        let row = self.row(y);
        row[row.partition_point(|run| run.end as usize <= x)].id
    }

    /// Visits each run in raster order.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(T, Span)) {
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
    pub fn for_each_overlap<U: Id>(&self, other: &Runs<U>, mut visit: impl FnMut((T, U), Span)) {
        for y in 0..self.dim().0 {
            let (ours, theirs) = (self.row(y), other.row(y));
            align(ours, theirs, |i, j, x| visit((ours[i].id, theirs[j].id), Span { y, x }));
        }
    }

    /// Visits every pair of side neighbors with different ids, once.
    #[inline]
    pub fn for_each_border(&self, mut visit: impl FnMut(Border<T>)) {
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
    pub fn pieces(&self) -> (Regions, Vec<T>) {
        let mut joined = UnionFind::<u32>::new(self.runs.len());
        for y in 1..self.dim().0 {
            let (above, row) = (self.row(y - 1), self.row(y));
            align(above, row, |i, j, _| {
                if above[i].id == row[j].id {
                    joined.union((self.rows[y - 1] + i) as u32, (self.rows[y] + j) as u32);
                }
            });
        }
        let (mut numbers, mut ids) = (vec![u32::MAX; self.runs.len()], Vec::new());
        let numbered = self.runs.iter().zip(0..).map(|(run, index)| {
            let number = &mut numbers[joined.find_mut(index) as usize];
            if *number == u32::MAX {
                *number = ids.len() as u32;
                ids.push(run.id);
            }
            IdRun { end: run.end, id: Region(*number) }
        });
        let map = Runs { width: self.width, rows: self.rows.clone(), runs: numbered.collect() };
        (Regions { map, count: ids.len() }, ids)
    }

    /// The same map with other ids.
    pub fn map<U: Id>(&self, mut rename: impl FnMut(T) -> U) -> Runs<U> {
        let mut mapped = Runs::with_capacity_of(self);
        self.for_each(|id, span| mapped.push(rename(id), span));
        mapped
    }

    /// A map whose ids depend on those of two others, of one size.
    pub fn combine<U: Id, V: Id>(
        &self,
        other: &Runs<U>,
        mut choose: impl FnMut((T, U)) -> V,
    ) -> Runs<V> {
        let mut combined = Runs::with_capacity_of(self);
        self.for_each_overlap(other, |ids, span| combined.push(choose(ids), span));
        combined
    }

    pub fn to_array(&self) -> Array2<T> {
        let (height, width) = self.dim();
        let mut pixels = vec![T::default(); height * width + SPILL];
        self.for_each(|id, span| fill_onward(&mut pixels, span.indices(width), id));
        pixels.truncate(height * width);

        Array2::from_shape_vec((height, width), pixels).expect("runs cover every row")
    }

    fn with_capacity_of<U>(like: &Runs<U>) -> Self {
        Self { width: like.width, rows: vec![0], runs: Vec::with_capacity(like.runs.len()) }
    }

    #[inline]
    fn push(&mut self, id: T, span: Span) {
        let end = span.x.end as u32;
        match self.runs.last_mut() {
            Some(last) if span.x.start > 0 && last.id == id => last.end = end,
            _ => self.runs.push(IdRun { end, id }),
        }
        if span.x.end == self.width {
            self.rows.push(self.runs.len());
        }
    }
}

/// Fills a range in whole blocks, and so up to [`SPILL`] cells beyond it. Most runs take one block.
#[inline]
fn fill_onward<T: Id>(cells: &mut [T], range: Range<usize>, id: T) {
    range.step_by(SPILL).for_each(|start| cells[start..start + SPILL].fill(id));
}

/// Walks two rows together, giving the indices of the runs that overlap and the columns they share.
#[inline]
fn align<T, U>(
    first: &[IdRun<T>],
    second: &[IdRun<U>],
    mut visit: impl FnMut(usize, usize, Range<usize>),
) {
    let (mut i, mut j, mut start) = (0, 0, 0);
    while let (Some(a), Some(b)) = (first.get(i), second.get(j)) {
        let end = a.end.min(b.end);
        visit(i, j, start as usize..end as usize);
        i += usize::from(a.end == end);
        j += usize::from(b.end == end);
        start = end;
    }
}

fn encode<T: Id>(row: &[T], runs: &mut Vec<IdRun<T>>) {
    let Some(&last) = row.last() else { return };
    for_each_difference(row, &row[1..], |x| runs.push(IdRun { end: x as u32 + 1, id: row[x] }));
    runs.push(IdRun { end: row.len() as u32, id: last });
}

/// Visits each index of `short` at which `long` differs from it.
#[multiversion(targets("x86_64+avx2+bmi1"))]
pub(super) fn for_each_difference<T: Id>(long: &[T], short: &[T], mut visit: impl FnMut(usize)) {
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
