//! Logistic regression that stays near given weights where the examples say little.

/// Features, and whether they belong to a true boundary.
pub type Example<const N: usize> = ([f32; N], bool);

const NEWTON_STEPS: usize = 6;

#[inline]
pub fn dot(weights: &[f32], features: &[f32]) -> f32 {
    weights.iter().zip(features).map(|(weight, feature)| weight * feature).sum()
}

/// The most probable weights, under a normal prior around `usual` with that precision.
pub fn fit<const N: usize>(examples: &[Example<N>], usual: [f32; N], precision: f32) -> [f32; N] {
    let mut weights = usual;
    for _ in 0..NEWTON_STEPS {
        let mut slope: [f32; N] = std::array::from_fn(|i| precision * (usual[i] - weights[i]));
        let mut curvature = [[0.0; N]; N];
        (0..N).for_each(|i| curvature[i][i] = precision);
        for (features, is_boundary) in examples {
            let probability = 1.0 / (1.0 + (-dot(&weights, features)).exp());
            // The floor damps the step where the model is sure and wrong.
            let spread = (probability * (1.0 - probability))
                .max(0.1 * (f32::from(*is_boundary) - probability).abs());
            if spread < 1e-4 {
                continue;
            }
            for ((slope, row), feature) in slope.iter_mut().zip(&mut curvature).zip(features) {
                *slope += (f32::from(*is_boundary) - probability) * feature;
                for (entry, other) in row.iter_mut().zip(features) {
                    *entry += spread * feature * other;
                }
            }
        }
        let step = solve(curvature, slope);
        weights = std::array::from_fn(|i| weights[i] + step[i]);
    }
    weights
}

/// Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve<const N: usize>(mut matrix: [[f32; N]; N], mut right: [f32; N]) -> [f32; N] {
    for pivot in 0..N {
        for row in (0..N).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            matrix[row] = std::array::from_fn(|i| matrix[row][i] - factor * matrix[pivot][i]);
            right[row] -= factor * right[pivot];
        }
    }
    std::array::from_fn(|i| right[i] / matrix[i][i])
}
