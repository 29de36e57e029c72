//! The ellipse that has a region's area moments.

use crate::labels::Span;

/// Sums of 1, x, y, x², xy and y² over a region's pixels.
#[derive(Clone, Copy, Default)]
pub struct Moments([f64; 6]);

impl Moments {
    pub fn add(&mut self, span: &Span) {
        let (count, y) = (span.x.len() as f64, span.y as f64);
        let x = span.x.start as f64 + (count - 1.0) / 2.0;
        let means = [1.0, x, y, x * x + (count * count - 1.0) / 12.0, x * y, y * y];
        self.0.iter_mut().zip(means).for_each(|(sum, mean)| *sum += count * mean);
    }

    pub fn ellipse(&self) -> Ellipse {
        /// Of a point within its pixel. It keeps a single row's ellipse from being flat.
        const PIXEL_VARIANCE: f64 = 1.0 / 12.0;
        let [_, x, y, xx, xy, yy] = self.0.map(|sum| sum / self.0[0]);
        let (xx, xy, yy) = (xx - x * x + PIXEL_VARIANCE, xy - x * y, yy - y * y + PIXEL_VARIANCE);
        let determinant = xx * yy - xy * xy;
        Ellipse {
            area: self.0[0] as f32,
            center: [x as f32, y as f32],
            precision: [yy, -2.0 * xy, xx].map(|entry| (entry / determinant) as f32),
        }
    }
}

pub struct Ellipse {
    /// The region's, in pixels.
    pub area: f32,
    center: [f32; 2],
    precision: [f32; 3],
}

impl Ellipse {
    /// From the center, in standard deviations. The ellipse's outline is at 2.
    #[inline]
    pub fn distance(&self, x: usize, y: usize) -> f32 {
        let (x, y) = (x as f32 - self.center[0], y as f32 - self.center[1]);
        let [xx, xy, yy] = self.precision;
        (xx * x * x + xy * x * y + yy * y * y).max(0.0).sqrt()
    }
}
