//! A map at another size.

use ndarray::Array2;

use super::Runs;
use crate::grid::Id;

impl<T: Id> Runs<T> {
    /// Each pixel takes the id that weighs most among the four nearest, which keeps outlines smooth.
    pub fn resized(&self, dim: (usize, usize)) -> Self {
        if dim == self.dim() {
            return self.clone();
        }
        let source = self.to_array();
        let taps = |from: usize, to: usize| -> Vec<([usize; 2], f32)> {
            let of_output = |output: usize| {
                let center = ((output as f32 + 0.5) * from as f32 / to as f32 - 0.5).max(0.0);
                ([center as usize, center as usize + 1].map(|at| at.min(from - 1)), center.fract())
            };
            (0..to).map(of_output).collect()
        };
        let (rows, columns) = (taps(source.nrows(), dim.0), taps(source.ncols(), dim.1));
        Self::from(&Array2::from_shape_fn(dim, |(y, x)| {
            let (([up, down], along), ([left, right], across)) = (rows[y], columns[x]);
            let ids = [[up, left], [up, right], [down, left], [down, right]].map(|at| source[at]);
            if ids[1..].iter().all(|&id| id == ids[0]) {
                return ids[0];
            }
            let weights = [
                (1.0 - along) * (1.0 - across),
                (1.0 - along) * across,
                along * (1.0 - across),
                along * across,
            ];
            let weight =
                |id: &T| (0..4).map(|i| weights[i] * f32::from(ids[i] == *id)).sum::<f32>();
            ids.into_iter().max_by(|a, b| weight(a).total_cmp(&weight(b))).expect("four ids")
        }))
    }
}
