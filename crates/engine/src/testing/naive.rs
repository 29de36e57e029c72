//! Invariants by flood fill, with none of the engines' code.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::{Array2, s};

use crate::grid::Id;

#[derive(Debug, PartialEq, Eq)]
pub struct Invariants<T> {
    pub adjacent: BTreeSet<[T; 2]>,
    /// Each label's pieces and holes.
    pub shapes: BTreeMap<T, [usize; 2]>,
}

pub fn topology<T: Id>(labels: &Array2<T>) -> Invariants<T> {
    let shape = |label: T| {
        let mut mask = Array2::from_elem((labels.nrows() + 2, labels.ncols() + 2), false);
        mask.slice_mut(s![1..=labels.nrows(), 1..=labels.ncols()])
            .assign(&labels.mapv(|other| other == label));
        (label, [pieces(mask.clone(), false), pieces(!mask, true) - 1])
    };
    Invariants { adjacent: adjacent(labels), shapes: ids(labels).into_iter().map(shape).collect() }
}

pub fn ids<T: Id>(labels: &Array2<T>) -> BTreeSet<T> {
    labels.iter().copied().collect()
}

/// Every pair of side neighbors, as `[row, column]`.
pub fn neighbors((height, width): (usize, usize)) -> impl Iterator<Item = [[usize; 2]; 2]> {
    let pixels = (0..height).flat_map(move |y| (0..width).map(move |x| [y, x]));
    let pairs = pixels.flat_map(|[y, x]| [[[y, x], [y, x + 1]], [[y, x], [y + 1, x]]]);
    pairs.filter(move |[_, [y, x]]| *y < height && *x < width)
}

pub fn adjacent<T: Id>(labels: &Array2<T>) -> BTreeSet<[T; 2]> {
    let pairs = neighbors(labels.dim()).map(|pair| pair.map(|at| labels[at]));
    pairs.filter(|[a, b]| a != b).map(|[a, b]| [a.min(b), a.max(b)]).collect()
}

pub fn pieces(mut mask: Array2<bool>, by_corners: bool) -> usize {
    let mut count = 0;
    for start in ndarray::indices(mask.dim()) {
        count += usize::from(mask[start]);
        let mut stack = vec![start];
        while let Some((y, x)) = stack.pop() {
            if mask.get_mut((y, x)).is_some_and(std::mem::take) {
                let steps = (0..9).map(|i| (i / 3 - 1, i % 3 - 1));
                let steps = steps.filter(|(dy, dx)| by_corners || dy * dx == 0);
                stack.extend(
                    steps.map(|(dy, dx)| (y.wrapping_add_signed(dy), x.wrapping_add_signed(dx))),
                );
            }
        }
    }
    count
}
