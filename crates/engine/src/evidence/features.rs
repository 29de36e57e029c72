//! What surrounds each pixel: levels, slopes, curvatures, lines and texture at several scales.

use std::ops::Range;

use multiversion::multiversion;

use super::calibration::{Calibration, STEP};
use super::plane::{LANES, Lanes, Plane, each_lane};
use crate::Image;

pub const FEATURES: usize = 18;
/// The first so many need no [`WideScales`], and cost a third of the whole.
pub const NEAR_FEATURES: usize = 8;

/// Where the finest slope is among the features, and the background's level.
pub const SLOPE: usize = 2;
pub const BACKGROUND: usize = 9;

/// How many rows away a pixel can still sway a feature.
pub const HALO: usize = 34;

/// Normalized values are cut off here, so that a hot pixel does not outweigh its surroundings.
const CLIP: f32 = 24.0;

/// Half of a line through a pixel, in each of eight directions.
const LINES: [[(isize, isize); 2]; 8] = [
    [(2, 0), (5, 0)],
    [(2, 1), (5, 2)],
    [(2, 2), (4, 4)],
    [(1, 2), (2, 5)],
    [(0, 2), (0, 5)],
    [(-1, 2), (-2, 5)],
    [(-2, 2), (-4, 4)],
    [(-2, 1), (-5, 2)],
];

/// Some rows of an image, normalized and blurred.
pub struct Scales {
    /// Blurred by σ = 0.7, 1.2, 2.3 and 4.6 px.
    blurs: [Plane; 4],
    /// Each channel of a color image, blurred like the second and third of those.
    colors: Vec<[Plane; 2]>,
}

/// The wider views that only a learned detector needs.
pub struct WideScales {
    /// Blurred by σ = 9.2 px.
    background: Plane,
    /// The local mean of fine detail's size.
    texture: Plane,
}

impl Scales {
    /// `mix` weighs the channels into the one plane in which lines are sought.
    pub fn new(
        image: &Image,
        rows: Range<usize>,
        calibration: &Calibration,
        mix: [f32; 3],
    ) -> Self {
        let is_color = image.channels() == 3;
        let fine =
            normalized(image, rows.clone(), calibration, if is_color { mix } else { [1.0; 3] });
        let fine = fine.softened();
        let small = fine.blurred(1);
        let medium = small.blurred(2);
        let large = medium.blurred(4);
        let colors = (0..if is_color { 3 } else { 0 }).map(|channel| {
            let only = std::array::from_fn(|other| f32::from(other == channel));
            let small = normalized(image, rows.clone(), calibration, only).softened().blurred(1);
            let medium = small.blurred(2);
            [small, medium]
        });
        Self { blurs: [fine, small, medium, large], colors: colors.collect() }
    }

    pub fn surroundings(&self) -> WideScales {
        let [fine, _, medium, large] = &self.blurs;
        let detail = Plane::from_rows(fine.dim(), |y, out| {
            let (fine, medium) = (fine.row(y as isize, 0), medium.row(y as isize, 0));
            for ((out, fine), medium) in out.iter_mut().zip(fine).zip(medium) {
                *out = (fine - medium).abs();
            }
        });
        WideScales { background: large.blurred(8), texture: detail.blurred(2).blurred(4) }
    }

    /// How much brighter each pixel is than its surroundings, at scale 0 (thin lines) or 1.
    #[inline(always)]
    pub fn ridge(&self, at: (usize, usize), scale: usize) -> Lanes {
        let (center, around) =
            (self.blurs[1].lanes(at, (0, 0)), self.blurs[2 + scale].lanes(at, (0, 0)));
        each_lane(|i| center[i] - around[i])
    }

    /// The size of the gradient over all channels, at scale 0, 1 or 2.
    #[inline(always)]
    pub fn slope(&self, at: (usize, usize), scale: usize) -> Lanes {
        let mut squares = [0.0; LANES];
        if self.colors.is_empty() || scale == 2 {
            add_squared_slope(&mut squares, &self.blurs[1 + scale], at, 1 << scale);
        } else {
            for color in &self.colors {
                add_squared_slope(&mut squares, &color[scale], at, 1 << scale);
            }
        }
        each_lane(|i| squares[i].sqrt())
    }

    /// The greater and the lesser curvature, at scale 0, 1 or 2.
    #[inline(always)]
    pub fn curvature(&self, at: (usize, usize), scale: usize) -> [Lanes; 2] {
        let mut both = [[0.0; LANES]; 2];
        curvatures(&self.blurs[1 + scale], at, 1 << scale, &mut both);
        both
    }

    /// Writes the [`FEATURES`] of [`LANES`] pixels to the start of `out`, or only the [`NEAR_FEATURES`].
    #[inline(always)]
    pub fn features(&self, wider: Option<&WideScales>, at: (usize, usize), out: &mut [Lanes]) {
        fn two(out: &mut [Lanes]) -> &mut [Lanes; 2] {
            out.first_chunk_mut().expect("room for every feature")
        }
        let base = wider.map_or(&self.blurs[3], |wider| &wider.background).lanes(at, (0, 0));
        for (out, blur) in out.iter_mut().zip([0, 2]) {
            let level = self.blurs[blur].lanes(at, (0, 0));
            *out = each_lane(|i| level[i] - base[i]);
        }
        for scale in 0..2 {
            out[SLOPE + scale] = self.slope(at, scale);
            curvatures(&self.blurs[1 + scale], at, 1 << scale, two(&mut out[4 + 2 * scale..]));
        }
        let Some(wider) = wider else { return };
        let large = self.blurs[3].lanes(at, (0, 0));
        out[8] = each_lane(|i| large[i] - base[i]);
        out[BACKGROUND] = *base;
        out[10] = *wider.texture.lanes(at, (0, 0));
        out[11] = self.slope(at, 2);
        curvatures(&self.blurs[3], at, 4, two(&mut out[12..]));
        self.lines(at, two(&mut out[14..]));
        // Only these tell one side from the other: light may be oblique, and labels drawn off center.
        for (out, (dx, dy)) in out[16..].iter_mut().zip([(1, 0), (0, 1)]) {
            let (before, after) =
                (self.blurs[1].lanes(at, (-dx, -dy)), self.blurs[1].lanes(at, (dx, dy)));

            *out = each_lane(|i| after[i] - before[i]);
        }
    }

    /// The brightest and the darkest line through each pixel. Summing along a faint line lifts it from noise.
    #[inline(always)]
    fn lines(&self, at: (usize, usize), [brightest, darkest]: &mut [Lanes; 2]) {
        let fine = &self.blurs[0];
        (*brightest, *darkest) = ([f32::MIN; LANES], [f32::MAX; LANES]);
        for [near, far] in LINES {
            let (a, b) = (fine.lanes(at, near), fine.lanes(at, (-near.0, -near.1)));
            let (c, d) = (fine.lanes(at, far), fine.lanes(at, (-far.0, -far.1)));
            for i in 0..LANES {
                let sum = (a[i] + b[i]) + (c[i] + d[i]);
                brightest[i] = brightest[i].max(sum);
                darkest[i] = darkest[i].min(sum);
            }
        }
        let (center, around) = (fine.lanes(at, (0, 0)), self.blurs[3].lanes(at, (0, 0)));
        for line in [brightest, darkest] {
            *line = each_lane(|i| line[i] + center[i] - 5.0 * around[i]);
        }
    }
}

#[inline(always)]
fn add_squared_slope(squares: &mut Lanes, plane: &Plane, at: (usize, usize), step: isize) {
    let (left, right) = (plane.lanes(at, (-step, 0)), plane.lanes(at, (step, 0)));
    let (up, down) = (plane.lanes(at, (0, -step)), plane.lanes(at, (0, step)));
    for i in 0..LANES {
        let (dx, dy) = (right[i] - left[i], down[i] - up[i]);
        squares[i] += dx * dx + dy * dy;
    }
}

/// The eigenvalues of the Hessian.
#[inline(always)]
fn curvatures(plane: &Plane, at: (usize, usize), step: isize, [high, low]: &mut [Lanes; 2]) {
    let [up_left, up, up_right] = plane.three(at, step, -step);
    let [left, center, right] = plane.three(at, step, 0);
    let [down_left, down, down_right] = plane.three(at, step, step);
    for i in 0..LANES {
        let (across, along) = (left[i] + right[i], up[i] + down[i]);
        let twist = 0.5 * ((down_right[i] + up_left[i]) - (up_right[i] + down_left[i]));
        let mean = across + along - 4.0 * center[i];
        let spread = ((across - along) * (across - along) + twist * twist).sqrt();
        (high[i], low[i]) = (mean + spread, mean - spread);
    }
}

/// The mixed channels, in calibrated units. Missing pixels get 0.
pub fn normalized(
    image: &Image,
    rows: Range<usize>,
    calibration: &Calibration,
    mix: [f32; 3],
) -> Plane {
    let gain = 1.0 / calibration.unit;
    let (height, width) = image.dim();
    let planes = image.planes().to_slice().expect("standard layout");
    Plane::from_rows((rows.len(), width), |y, out| {
        for channel in (0..image.channels()).filter(|&channel| mix[channel] != 0.0) {
            let row = &planes[(channel * height + rows.start + y) * width..][..width];
            add_normalized(out, row, calibration.levels[channel], gain, mix[channel]);
        }
        if calibration.compression > 0.0 {
            compress(out, calibration.compression);
        }
    })
}

/// Lifts faint objects toward the usual ones, which stay where they are. Large values rise as a fourth root.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn compress(values: &mut [f32], compression: f32) {
    let usual = 1.0 + compression * STEP;
    for value in values {
        let root = (usual / (1.0 + compression * value.abs())).sqrt();
        *value *= root * root.sqrt();
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn add_normalized(sums: &mut [f32], values: &[f32], level: f32, gain: f32, weight: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        let value = ((value - level) * gain).clamp(-CLIP, CLIP);
        let mask = if value.is_nan() { 0 } else { u32::MAX };
        *sum += weight * f32::from_bits(value.to_bits() & mask);
    }
}
