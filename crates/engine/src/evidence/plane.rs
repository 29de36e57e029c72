//! A grid of floats that can be read a little beyond its edges, and its blurs.

use multiversion::multiversion;

/// Filters work on this many pixels at a time, so that their loops have a fixed length.
pub const LANES: usize = 64;
pub type Lanes = [f32; LANES];

/// How far beyond the left and right edges a plane can be read.
const MARGIN: usize = 16;

/// Beyond its edges, a plane repeats the nearest pixel.
#[derive(Clone, Debug)]
pub struct Plane {
    height: usize,
    width: usize,
    stride: usize,
    values: Vec<f32>,
}

impl Plane {
    /// `fill` writes each row, which starts as zeros.
    #[inline(always)]
    pub fn from_rows(
        (height, width): (usize, usize),
        mut fill: impl FnMut(usize, &mut [f32]),
    ) -> Self {
        let stride = width.next_multiple_of(LANES) + 2 * MARGIN;
        let mut values = Vec::with_capacity(stride * height);
        for y in 0..height {
            values.resize((y + 1) * stride, 0.0);
            let row = &mut values[y * stride..];
            fill(y, &mut row[MARGIN..MARGIN + width]);
            extend_edges(row, width);
        }
        Self { height, width, stride, values }
    }

    /// `(height, width)`.
    pub fn dim(&self) -> (usize, usize) {
        (self.height, self.width)
    }

    #[inline(always)]
    fn padded_row(&self, y: isize) -> &[f32] {
        let y = y.clamp(0, self.height as isize - 1) as usize;
        &self.values[y * self.stride..][..self.stride]
    }

    /// Row `y`, read `dx` pixels to the right.
    #[inline(always)]
    pub fn row(&self, y: isize, dx: isize) -> &[f32] {
        &self.padded_row(y)[MARGIN.wrapping_add_signed(dx)..][..self.width]
    }

    /// The pixels from `(x + dx, y + dy)` on. `x` is a multiple of [`LANES`].
    #[inline(always)]
    pub fn lanes(&self, (x, y): (usize, usize), (dx, dy): (isize, isize)) -> &Lanes {
        let row = &self.padded_row(y as isize + dy)[(MARGIN + x).wrapping_add_signed(dx)..];
        row.first_chunk().expect("rows are padded")
    }

    /// The lanes `step` to the left of `(x, y + dy)`, at it, and `step` to its right.
    #[inline(always)]
    pub fn three(&self, at: (usize, usize), step: isize, dy: isize) -> [&Lanes; 3] {
        [self.lanes(at, (-step, dy)), self.lanes(at, (0, dy)), self.lanes(at, (step, dy))]
    }

    /// Blurs by 1 4 6 4 1 with taps `step` apart, which adds `step`² to the variance.
    /// Doubling the step from blur to blur reaches any width at a fixed cost.
    pub fn blurred(&self, step: usize) -> Self {
        blur(self, step as isize, [0.375, 0.25, 0.0625])
    }

    /// Blurs by 1 2 1, which adds a half to the variance.
    pub fn softened(&self) -> Self {
        blur(self, 1, [0.5, 0.25, 0.0])
    }
}

#[inline(always)]
fn extend_edges(row: &mut [f32], width: usize) {
    let (first, last) = (row[MARGIN], row[MARGIN + width - 1]);
    row[..MARGIN].fill(first);
    row[MARGIN + width..].fill(last);
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn blur(plane: &Plane, step: isize, [center, near, far]: [f32; 3]) -> Plane {
    #[inline(always)]
    fn convolve(out: &mut [f32], taps: [&[f32]; 5], [center, near, far]: [f32; 3]) {
        let [a, b, c, d, e] = taps.map(|tap| &tap[..out.len()]);
        for (i, out) in out.iter_mut().enumerate() {
            *out = center * c[i] + near * (b[i] + d[i]) + far * (a[i] + e[i]);
        }
    }
    let offsets = [-2 * step, -step, 0, step, 2 * step];
    let mut column_sums = vec![0.0; plane.stride];
    Plane::from_rows(plane.dim(), |y, out| {
        let rows = offsets.map(|dy| plane.padded_row(y as isize + dy));
        convolve(&mut column_sums, rows, [center, near, far]);
        let shifted = offsets.map(|dx| &column_sums[MARGIN.wrapping_add_signed(dx)..]);
        convolve(out, shifted, [center, near, far]);
    })
}

/// Applies `f` to each lane's index.
#[inline(always)]
pub fn each_lane(f: impl Fn(usize) -> f32) -> Lanes {
    let mut lanes = [0.0; LANES];
    for (i, lane) in lanes.iter_mut().enumerate() {
        *lane = f(i);
    }
    lanes
}
