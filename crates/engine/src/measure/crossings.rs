//! The length of a curve, from how often it crosses lines of pixels (Cauchy-Crofton).
//!
//! Counting pixel sides would make a diagonal 41% too long. Four directions bring that within 6%.

use std::f64::consts::FRAC_PI_2;
use std::ops::AddAssign;

/// The pairs of neighboring pixels that lie on opposite sides of a boundary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Crossings {
    pub along_rows: u64,
    pub along_columns: u64,
    /// Along both diagonals.
    pub diagonal: u64,
}

impl Crossings {
    /// The pixel sides that the boundary is made of.
    pub fn sides(self) -> u64 {
        self.along_rows + self.along_columns
    }

    /// The boundary's length, for pixels of this width and height.
    pub fn length(self, [width, height]: [f64; 2]) -> f64 {
        // Each direction stands for the angles halfway to the next, over the gap between its lines.
        let slope = height.atan2(width);
        let diagonal_gap = width * height / width.hypot(height);
        let rows = self.along_rows as f64 * slope * height;
        let columns = self.along_columns as f64 * (FRAC_PI_2 - slope) * width;
        (rows + columns + self.diagonal as f64 * FRAC_PI_2 / 2.0 * diagonal_gap) / 2.0
    }
}

impl AddAssign for Crossings {
    fn add_assign(&mut self, other: Self) {
        self.along_rows += other.along_rows;
        self.along_columns += other.along_columns;
        self.diagonal += other.diagonal;
    }
}
