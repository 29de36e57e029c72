//! A region's place and spread, from its moments.

use crate::labels::Span;

/// Sums of 1, x, y, x², xy and y² over a region's pixels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments([f64; 6]);

impl Moments {
    #[inline]
    pub fn add(&mut self, span: &Span) {
        let (count, y) = (span.x.len() as f64, span.y as f64);
        let x = span.x.start as f64 + (count - 1.0) / 2.0;
        let means = [1.0, x, y, x * x + (count * count - 1.0) * (1.0 / 12.0), x * y, y * y];
        self.0.iter_mut().zip(means).for_each(|(sum, mean)| *sum += count * mean);
    }

    #[inline]
    pub fn joined(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] + other.0[i]))
    }

    #[inline]
    pub fn area(&self) -> f32 {
        self.0[0] as f32
    }

    pub fn center(&self) -> [f32; 2] {
        [1, 2].map(|i| (self.0[i] / self.0[0]) as f32)
    }

    /// Of x and x, x and y, and y and y.
    #[inline]
    pub fn covariance(&self) -> [f32; 3] {
        /// Of a point within its pixel. It keeps a single row's ellipse from being flat.
        const PIXEL_VARIANCE: f64 = 1.0 / 12.0;
        let share = 1.0 / self.0[0];
        let [_, x, y, xx, xy, yy] = self.0.map(|sum| sum * share);
        [xx - x * x + PIXEL_VARIANCE, xy - x * y, yy - y * y + PIXEL_VARIANCE]
            .map(|entry| entry as f32)
    }

    /// How well it fills the ellipse of the same moments, and how round that is. Each is at most 1.
    #[inline]
    pub fn form(&self) -> [f32; 2] {
        let [xx, xy, yy] = self.covariance();
        let root = (xx * yy - xy * xy).max(1e-6).sqrt();
        [self.area() / (4.0 * std::f32::consts::PI * root), 2.0 * root / (xx + yy)]
    }
}
