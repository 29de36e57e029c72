//! An image as three numbers a pixel, on a scale that does not depend on its range of values.

use std::borrow::Cow;

use crate::grid::{Beyond, FramedGrid, Point, blur_axis};
use crate::sample::clock::Clock;
use crate::{Canceled, Image};

/// Brightness, red against green, and yellow against blue, each from about 0 to 1.
pub type Opponent = [f32; 3];

pub fn distance_squared(a: Opponent, b: Opponent) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2)
}

#[derive(Clone)]
pub struct Colors {
    pub grid: FramedGrid,
    pub colors: Vec<Opponent>,
}

/// The values at black and at white. A few hot or dead pixels do not count.
fn range(image: &Image) -> (f32, f32) {
    let planes = image.planes();
    let step = (planes.len() / 50_000) | 1;
    let finite = |value: &f32| value.is_finite();
    let mut values: Vec<f32> = planes.iter().step_by(step).copied().filter(finite).collect();
    values.sort_unstable_by(f32::total_cmp);
    let outliers = values.len() / 2000;
    match values.get(outliers).zip(values.iter().nth_back(outliers)) {
        Some((&low, &high)) if low < high => (low, high),
        // Nearly flat: whatever differs is the object.
        _ => (planes.iter().copied().filter(finite))
            .fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value))),
    }
}

impl Colors {
    /// Missing values become the middle of the range.
    pub fn new(image: &Image) -> Self {
        let (grid, (low, high)) = (FramedGrid::new(image.dim()), range(image));
        let planes = [0, 1, 2].map(|channel| image.plane(channel % image.channels()));
        let colors = grid.framed([0.0; 3], |at| {
            let [red, green, blue] = planes.each_ref().map(|plane| {
                let value = (plane[at.index()] - low) / (high - low);
                if value.is_nan() { 0.5 } else { value.clamp(0.0, 1.0) }
            });
            let yellow = (red + green) / 2.0;
            [(red + green + blue) / 3.0, 0.5 + red - green, 0.5 + yellow - blue]
        });
        Self { grid, colors }
    }

    /// Smoothed by weights 1, 2, 1 along both axes.
    pub fn blurred(&self) -> Self {
        let grid = self.grid;
        let mut plain: Vec<Opponent> = grid.pixels().map(|pixel| self.colors[pixel]).collect();
        blur_axis(plain.as_flattened_mut(), 3, grid.width, Beyond::Repeat);
        blur_axis(plain.as_flattened_mut(), 3 * grid.width, grid.height, Beyond::Repeat);
        let colors = grid.framed([0.0; 3], |Point { x, y }| plain[y * grid.width + x]);
        Self { grid, colors }
    }

    /// Blurred just enough that white noise is small beside what the image shows.
    pub fn denoised(&self, clock: &Clock) -> Result<Cow<'_, Self>, Canceled> {
        /// The share of the variance that may be noise.
        const TOLERATED: f32 = 0.04;
        let Self { grid, colors } = self;
        let step = (grid.height * grid.width / 5000) | 1;
        let inner = |&pixel: &usize| !grid.on_edge(grid.position(pixel));
        let some: Vec<usize> = grid.pixels().step_by(step).filter(inner).collect();
        // A checkered difference of four pixels is blind to slopes and to straight edges.
        let checkered = |&pixel: &usize| {
            let [a, b, c, d] =
                [0, 1, grid.stride(), grid.stride() + 1].map(|to| colors[pixel + to]);
            (0..3).map(|i| (a[i] - b[i] - c[i] + d[i]).powi(2) / 4.0).sum::<f32>()
        };
        let mut squares: Vec<f32> = some.iter().map(checkered).collect();
        squares.sort_unstable_by(f32::total_cmp);
        // The median of a squared normal deviate is 0.455 of its variance.
        let noise = squares.get(squares.len() / 2).map_or(0.0, |median| median / 0.455);
        let apart = some.iter().zip(some.iter().cycle().skip(some.len() / 3));
        let total: f32 = apart.map(|(&a, &b)| distance_squared(colors[a], colors[b]) / 2.0).sum();
        let shown = (total / some.len() as f32 - noise).max(1e-9);
        // After n blurs, about 1 / (2πn) of the noise is left.
        let blurs = (noise / shown / TOLERATED / std::f32::consts::TAU).round().min(12.0);
        (0..blurs as usize).try_fold(Cow::Borrowed(self), |features, _| {
            clock.check().map(|()| Cow::Owned(features.blurred()))
        })
    }

    /// For each pixel, the squared change of color toward its first four neighbors; 0 at the frame.
    pub fn contrasts(&self) -> Vec<[f32; 4]> {
        let grid = self.grid;
        grid.framed([0.0; 4], |Point { x, y }| {
            let (pixel, below) = (grid.index(Point { x, y }), y + 1 < grid.height);
            let exists = [x + 1 < grid.width, below && x + 1 < grid.width, below, below && x > 0];
            std::array::from_fn(|to| {
                let next = if exists[to] { grid.neighbor(pixel, to) } else { pixel };
                distance_squared(self.colors[pixel], self.colors[next])
            })
        })
    }

    /// What is left of the cost of an outline between each pixel and its first four neighbors.
    pub fn affinities(&self) -> Vec<[f32; 4]> {
        /// No edge makes an outline free, or texture would grow islands.
        const FLOOR: f32 = 0.3;
        let mut contrasts = self.contrasts();
        let total: f64 = contrasts.iter().map(|to| f64::from(to[0] + to[2])).sum();
        let usual = (total / (2 * self.grid.height * self.grid.width) as f64).max(1e-9) as f32;
        let scales = [0.5, 0.25, 0.5, 0.25].map(|scale| scale / usual);
        for to in &mut contrasts {
            *to =
                std::array::from_fn(|i| FLOOR + (1.0 - FLOOR) / (1.0 + to[i] * scales[i]).powi(2));
        }
        contrasts
    }
}
