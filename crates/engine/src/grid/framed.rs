//! The image as one flat array with a frame of one pixel, so that every pixel has eight neighbors.

use ndarray::Array2;

use super::{Neighborhood, Point};

/// An index into a flat array of a [`FramedGrid`].
pub type Pixel = usize;

/// Indices into [`Neighborhood::OFFSETS`].
pub const EAST: usize = 0;
pub const SOUTH: usize = 2;

pub const fn opposite(direction: usize) -> usize {
    (direction + 4) % 8
}

/// One flag for each pixel of a [`FramedGrid`], frame included.
pub type Mask = Vec<bool>;

#[derive(Clone, Copy, Debug)]
pub struct FramedGrid {
    pub height: usize,
    pub width: usize,
    steps: [isize; 8],
}

impl FramedGrid {
    pub fn new((height, width): (usize, usize)) -> Self {
        let steps = Neighborhood::OFFSETS.map(|(dx, dy)| dx + dy * (width as isize + 2));
        Self { height, width, steps }
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.width + 2
    }

    /// The length of a flat array, frame included.
    pub fn size(&self) -> usize {
        self.stride() * (self.height + 2)
    }

    #[inline]
    pub fn index(&self, Point { x, y }: Point) -> Pixel {
        (y + 1) * self.stride() + x + 1
    }

    pub fn position(&self, pixel: Pixel) -> Point {
        Point::new(pixel % self.stride() - 1, pixel / self.stride() - 1)
    }

    pub fn on_edge(&self, Point { x, y }: Point) -> bool {
        y == 0 || x == 0 || y + 1 == self.height || x + 1 == self.width
    }

    #[inline]
    pub fn neighbor(&self, pixel: usize, direction: usize) -> usize {
        pixel.wrapping_add_signed(self.steps[direction])
    }

    #[inline]
    pub fn neighbors(&self, pixel: usize) -> [usize; 8] {
        self.steps.map(|step| pixel.wrapping_add_signed(step))
    }

    /// The pixels of the image, row by row.
    pub fn pixels(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let grid = *self;
        (0..grid.height)
            .flat_map(move |y| grid.index(Point::new(0, y))..grid.index(Point::new(grid.width, y)))
    }

    /// The pixels of the image at most `radius` rows and columns from `center`, row by row.
    pub fn square(&self, center: usize, radius: usize) -> impl Iterator<Item = usize> + use<> {
        let (grid, Point { x, y }) = (*self, self.position(center));
        let (left, right) = (x.saturating_sub(radius), (x + radius + 1).min(grid.width));
        (y.saturating_sub(radius)..(y + radius + 1).min(grid.height))
            .flat_map(move |y| grid.index(Point::new(left, y))..grid.index(Point::new(right, y)))
    }

    /// A flat array of each point's `value`, with `frame` around it.
    pub fn framed<T: Clone>(&self, frame: T, mut value: impl FnMut(Point) -> T) -> Vec<T> {
        let mut flat = vec![frame; self.size()];
        for y in 0..self.height {
            let row =
                &mut flat[self.index(Point::new(0, y))..self.index(Point::new(self.width, y))];
            row.iter_mut().enumerate().for_each(|(x, slot)| *slot = value(Point { x, y }));
        }
        flat
    }

    /// An array of `value(pixel)`, without the frame.
    pub fn unframed<T>(&self, mut value: impl FnMut(usize) -> T) -> Array2<T> {
        Array2::from_shape_fn((self.height, self.width), |(y, x)| value(self.index(Point { x, y })))
    }

    /// Grows `mask` by `radius` rows and columns. It may grow into the frame.
    pub fn dilated(&self, mut mask: Mask, radius: usize) -> Mask {
        for step in [1, self.stride()].repeat(radius) {
            let before = mask.clone();
            mask[step..].iter_mut().zip(&before).for_each(|(to, from)| *to |= from);
            mask.iter_mut().zip(&before[step..]).for_each(|(to, from)| *to |= from);
        }
        mask
    }

    /// The connected pieces of `mask`, linked in the directions whose bits are set in `links`.
    /// The frame must not be in the mask.
    pub fn pieces(&self, mut mask: Mask, links: u8) -> Vec<Vec<usize>> {
        let mut pieces = Vec::new();
        let mut from = 0;
        while let Some(skipped) = mask[from..].iter().position(|&inside| inside) {
            from += skipped;
            mask[from] = false;
            let (mut piece, mut visited) = (vec![from], 0);
            while let Some(&pixel) = piece.get(visited) {
                visited += 1;
                for (direction, next) in self.neighbors(pixel).into_iter().enumerate() {
                    if links >> direction & 1 == 1 && std::mem::take(&mut mask[next]) {
                        piece.push(next);
                    }
                }
            }
            pieces.push(piece);
        }
        pieces
    }

    /// The 8-connected pieces of background that do not radius the edge of the image.
    pub fn holes(&self, shape: &[bool]) -> Vec<Vec<usize>> {
        let inner = |&pixel: &usize| !self.on_edge(self.position(pixel));
        let mut holes = self.pieces(self.framed(false, |at| !shape[self.index(at)]), u8::MAX);
        holes.retain(|piece| piece.iter().all(inner));
        holes
    }

    /// For each pixel, the distance to the nearest one with the other label; negative outside.
    pub fn signed_distance(&self, shape: &[bool]) -> Vec<f32> {
        let mut distance = vec![(self.height + self.width) as f32; self.size()];
        let mut relax = |pixel: usize, first: usize| {
            for direction in (first..first + 4).map(|direction| direction % 8) {
                let next = self.neighbor(pixel, direction);
                let step = if direction % 2 == 0 { 1.0 } else { std::f32::consts::SQRT_2 };
                let beyond = if shape[next] == shape[pixel] { distance[next] } else { 0.0 };
                distance[pixel] = distance[pixel].min(beyond + step);
            }
        };
        self.pixels().for_each(|pixel| relax(pixel, opposite(EAST)));
        self.pixels().rev().for_each(|pixel| relax(pixel, EAST));
        distance.iter().zip(shape).map(|(&far, &inside)| if inside { far } else { -far }).collect()
    }
}
