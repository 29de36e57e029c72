//! A grid of square blocks of the image, few enough to fit models on quickly.

use crate::grid::{FramedGrid, Point};

/// About the most blocks.
const BLOCKS: f32 = 40_000.0;

pub struct Reduction {
    fine: FramedGrid,
    pub grid: FramedGrid,
    factor: usize,
}

impl Reduction {
    pub fn new(fine: FramedGrid) -> Self {
        let factor = ((fine.height * fine.width) as f32 / BLOCKS).sqrt().ceil() as usize;
        let grid = FramedGrid::new((fine.height.div_ceil(factor), fine.width.div_ceil(factor)));
        Self { fine, grid, factor }
    }

    /// The block that holds the image's `(y, x)`.
    pub fn block(&self, (y, x): (usize, usize)) -> usize {
        self.grid.index(Point::new(x / self.factor, y / self.factor))
    }

    /// The pixel in the middle of a block.
    pub fn middle(&self, block: usize) -> usize {
        let Point { x, y } = self.grid.position(block);
        let [y, x] = [(y, self.fine.height), (x, self.fine.width)]
            .map(|(at, size)| (at * self.factor + self.factor / 2).min(size - 1));
        self.fine.index(Point { x, y })
    }

    /// The mean of `values(pixel)` over each block.
    pub fn means<const N: usize>(&self, values: impl Fn(usize) -> [f32; N]) -> Vec<[f32; N]> {
        let Self { fine, factor, .. } = *self;
        self.grid.framed([0.0; N], |Point { x, y }| {
            let rows = y * factor..((y + 1) * factor).min(fine.height);
            let (left, right) = (x * factor, ((x + 1) * factor).min(fine.width));
            let count = (rows.len() * (right - left)) as f32;
            let block = rows
                .flat_map(|y| fine.index(Point::new(left, y))..fine.index(Point::new(right, y)))
                .map(&values);
            let add = |sum: [f32; N], value: [f32; N]| std::array::from_fn(|i| sum[i] + value[i]);
            block.fold([0.0; N], add).map(|sum| sum / count)
        })
    }

    /// The blocks' `values` at the image's `(y, x)`, by bilinear interpolation.
    pub fn enlarged(&self, values: &[f32], (y, x): (usize, usize)) -> f32 {
        let grid = &self.grid;
        let [(y, down), (x, right)] = [(y, grid.height), (x, grid.width)].map(|(at, size)| {
            let place =
                ((at as f32 + 0.5) / self.factor as f32 - 0.5).clamp(0.0, (size - 1) as f32);
            (place as usize, place - place as usize as f32)
        });
        let row = |y| {
            values[grid.index(Point { x, y })] * (1.0 - right)
                + values[grid.index(Point::new(x + 1, y))] * right
        };
        row(y) * (1.0 - down) + row(y + 1) * down
    }
}
