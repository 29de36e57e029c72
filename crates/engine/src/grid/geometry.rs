//! Points, sizes and rectangles, in pixels. x is the column, and both axes count from 0.

use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Point {
    pub x: usize,
    pub y: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

/// A part of a slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// Its top left pixel.
    pub origin: Point,
    pub size: Size,
}

impl Point {
    #[inline]
    pub const fn new(x: usize, y: usize) -> Self {
        Self { x, y }
    }

    /// As ndarray wants it: `[row, column]`.
    #[inline]
    pub const fn index(self) -> [usize; 2] {
        [self.y, self.x]
    }

    /// The way to another point, as `[dx, dy]`.
    pub fn toward(self, other: Self) -> [f32; 2] {
        [other.x as f32 - self.x as f32, other.y as f32 - self.y as f32]
    }

    #[inline]
    pub const fn squared_distance(self, other: Self) -> usize {
        self.x.abs_diff(other.x).pow(2) + self.y.abs_diff(other.y).pow(2)
    }
}

/// From ndarray's `(row, column)`.
impl From<(usize, usize)> for Point {
    #[inline]
    fn from((y, x): (usize, usize)) -> Self {
        Self { x, y }
    }
}

impl Size {
    /// As ndarray wants it: `(height, width)`.
    #[inline]
    pub const fn dim(self) -> (usize, usize) {
        (self.height, self.width)
    }

    pub const fn pixels(self) -> usize {
        self.width * self.height
    }

    pub const fn contains(self, point: Point) -> bool {
        point.x < self.width && point.y < self.height
    }
}

/// From ndarray's `(height, width)`.
impl From<(usize, usize)> for Size {
    #[inline]
    fn from((height, width): (usize, usize)) -> Self {
        Self { width, height }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} x {}", self.width, self.height)
    }
}

impl Rect {
    pub const fn whole(size: Size) -> Self {
        Self { origin: Point::new(0, 0), size }
    }

    /// The smallest that holds every point with a margin, as far as a slice of that size reaches.
    pub fn around(points: &[Point], margin: usize, within: Size) -> Self {
        let extent = |along: fn(&Point) -> usize, side: usize| {
            let places = points.iter().map(along);
            let (low, high) = (places.clone().min().unwrap_or(0), places.max().unwrap_or(0));
            low.saturating_sub(margin)..(high + margin + 1).min(side)
        };
        let (columns, rows) = (extent(|at| at.x, within.width), extent(|at| at.y, within.height));
        Self {
            origin: Point::new(columns.start, rows.start),
            size: (rows.len(), columns.len()).into(),
        }
    }

    pub const fn columns(self) -> Range<usize> {
        self.origin.x..self.origin.x + self.size.width
    }

    pub const fn rows(self) -> Range<usize> {
        self.origin.y..self.origin.y + self.size.height
    }

    /// A point of the slice, counted from the origin.
    pub const fn inner(self, point: Point) -> Point {
        Point::new(point.x - self.origin.x, point.y - self.origin.y)
    }

    /// The other way round.
    pub const fn outer(self, point: Point) -> Point {
        Point::new(point.x + self.origin.x, point.y + self.origin.y)
    }

    /// In raster order.
    pub fn points(self) -> impl Iterator<Item = Point> {
        self.rows().flat_map(move |y| self.columns().map(move |x| Point { x, y }))
    }
}
