//! The ellipse that has a region's area moments.

use crate::agglomerate::Moments;

pub struct Ellipse {
    /// The region's, in pixels.
    pub area: f32,
    center: [f32; 2],
    precision: [f32; 3],
}

impl Ellipse {
    pub fn of(moments: &Moments) -> Self {
        let [xx, xy, yy] = moments.covariance();
        let determinant = (xx * yy - xy * xy).max(1e-6);
        Self {
            area: moments.area(),
            center: moments.center(),
            precision: [yy, -2.0 * xy, xx].map(|entry| entry / determinant),
        }
    }

    /// From the center, in standard deviations. The ellipse's outline is at 2.
    #[inline]
    pub fn distance(&self, x: usize, y: usize) -> f32 {
        let (x, y) = (x as f32 - self.center[0], y as f32 - self.center[1]);
        let [xx, xy, yy] = self.precision;
        (xx * x * x + xy * x * y + yy * y * y).max(0.0).sqrt()
    }
}
