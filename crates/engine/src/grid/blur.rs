//! Blurs, and changes of size.

use ndarray::{Array2, ArrayView2};

/// What lies beyond the ends of an axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Beyond {
    /// The last value, again.
    Repeat,
    Zero,
}

/// Blurs a flat array by weights of 1, 2 and 1 along an axis of `length` entries, `stride` apart.
pub fn blur_axis(values: &mut [f32], stride: usize, length: usize, beyond: Beyond) {
    let span = stride * length;
    let mut padded = vec![0.0; span + 2 * stride];
    for block in values.chunks_exact_mut(span) {
        padded[stride..][..span].copy_from_slice(block);
        if beyond == Beyond::Repeat {
            padded[..stride].copy_from_slice(&block[..stride]);
            padded[stride + span..].copy_from_slice(&block[span - stride..]);
        }
        for ((value, before), after) in block.iter_mut().zip(&padded).zip(&padded[2 * stride..]) {
            *value = (before + 2.0 * *value + after) / 4.0;
        }
    }
}

/// Each output pixel's weights along one axis: the first input that it reads, and what each counts.
type Taps = Vec<(usize, Vec<f32>)>;

/// A Gaussian blur of this standard deviation. Near an edge, only the pixels inside count.
pub fn gaussian(plane: ArrayView2<'_, f32>, sigma: f32) -> Array2<f32> {
    let weight = |apart: f32| (-0.5 * (apart / sigma.max(0.1)).powi(2)).exp();
    filter(plane, [plane.nrows(), plane.ncols()].map(|side| taps(side, side, 3.0 * sigma, weight)))
}

/// The plane at another size: interpolated if that is larger, and averaged if it is smaller.
pub fn resized(plane: ArrayView2<'_, f32>, dim: (usize, usize)) -> Array2<f32> {
    let along = |(from, to): (usize, usize)| {
        let radius = (from as f32 / to as f32).max(1.0);
        taps(from, to, radius, |apart| (1.0 - apart.abs() / radius).max(0.0))
    };
    filter(plane, [(plane.nrows(), dim.0), (plane.ncols(), dim.1)].map(along))
}

fn taps(from: usize, to: usize, radius: f32, weight: impl Fn(f32) -> f32) -> Taps {
    let of_output = |output: usize| {
        let center = (output as f32 + 0.5) * from as f32 / to as f32 - 0.5;
        let first = (center - radius).ceil().max(0.0) as usize;
        let inputs = first..((center + radius) as usize + 1).min(from);
        let weights: Vec<f32> = inputs.map(|input| weight(input as f32 - center)).collect();
        let total: f32 = weights.iter().sum();
        (first, weights.into_iter().map(|weight| weight / total).collect())
    };
    (0..to).map(of_output).collect()
}

fn filter(plane: ArrayView2<'_, f32>, [rows, columns]: [Taps; 2]) -> Array2<f32> {
    // Whole rows are summed in vectors, so the columns are turned into rows too.
    let down = |plane: ArrayView2<'_, f32>, taps: &Taps| {
        let plane = plane.as_standard_layout();
        let mut out = Array2::zeros((taps.len(), plane.ncols()));
        for (mut row, (first, weights)) in out.rows_mut().into_iter().zip(taps) {
            (*first..).zip(weights).for_each(|(y, &weight)| row.scaled_add(weight, &plane.row(y)));
        }
        out
    };
    down(down(plane, &rows).t(), &columns).t().as_standard_layout().into_owned()
}
