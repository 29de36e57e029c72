//! A grid of square blocks of the image, few enough to fit models on quickly.

use crate::sample::grid::Grid;

/// About the most blocks.
const BLOCKS: f32 = 40_000.0;

pub struct Reduction {
    fine: Grid,
    pub grid: Grid,
    factor: usize,
}

impl Reduction {
    pub fn new(fine: Grid) -> Self {
        let factor = ((fine.height * fine.width) as f32 / BLOCKS).sqrt().ceil() as usize;
        let grid = Grid::new((fine.height.div_ceil(factor), fine.width.div_ceil(factor)));
        Self { fine, grid, factor }
    }

    /// The block that holds the image's `(y, x)`.
    pub fn block(&self, (y, x): (usize, usize)) -> usize {
        self.grid.index(y / self.factor, x / self.factor)
    }

    /// The pixel in the middle of a block.
    pub fn middle(&self, block: usize) -> usize {
        let (y, x) = self.grid.position(block);
        let [y, x] = [(y, self.fine.height), (x, self.fine.width)]
            .map(|(at, size)| (at * self.factor + self.factor / 2).min(size - 1));
        self.fine.index(y, x)
    }

    /// The mean of `values(pixel)` over each block.
    pub fn means<const N: usize>(&self, values: impl Fn(usize) -> [f32; N]) -> Vec<[f32; N]> {
        let Self { fine, factor, .. } = *self;
        self.grid.framed([0.0; N], |(y, x)| {
            let rows = y * factor..((y + 1) * factor).min(fine.height);
            let (left, right) = (x * factor, ((x + 1) * factor).min(fine.width));
            let count = (rows.len() * (right - left)) as f32;
            let block = rows.flat_map(|y| fine.index(y, left)..fine.index(y, right)).map(&values);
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
        let row =
            |y| values[grid.index(y, x)] * (1.0 - right) + values[grid.index(y, x + 1)] * right;
        row(y) * (1.0 - down) + row(y + 1) * down
    }
}
