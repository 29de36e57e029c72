//! How well a slice's labels and its image agree.

use crate::LabelMap;
use crate::evidence::Strength;

/// From 0 to 1: the harmonic mean of how much of the boundaries the image shows, and how much of
/// what it shows is within 3 pixels of a boundary. Every fourth row is enough to tell.
pub fn quality(labels: &LabelMap, strength: &Strength) -> f32 {
    let (height, width) = labels.dim();
    let [mut length, mut shown, mut strong, mut stray] = [0u64; 4];
    for y in (0..height).step_by(4).filter(|_| width > 6) {
        let rows = [y.saturating_sub(3), y, (y + 1).min(height - 1), (y + 3).min(height - 1)];
        let [above, row, next, below] =
            rows.map(|y| &labels.row(y).to_slice().expect("standard layout")[..width]);
        let strength = &strength.row(y).to_slice().expect("standard layout")[..width];
        let mut sums = [0u32; 4];
        for x in 3..width - 3 {
            let (label, is_strong) = (row[x], strength[x] > 160);
            let is_boundary = u32::from((row[x + 1] != label) | (next[x] != label));
            let is_deep = (row[x - 3] == label)
                & (row[x + 3] == label)
                & (above[x] == label)
                & (below[x] == label);
            let here = [
                is_boundary,
                is_boundary * u32::from(strength[x]),
                is_strong.into(),
                (is_strong & is_deep).into(),
            ];
            (0..4).for_each(|i| sums[i] += here[i]);
        }
        for (total, sum) in [&mut length, &mut shown, &mut strong, &mut stray].into_iter().zip(sums)
        {
            *total += u64::from(sum);
        }
    }
    let explained = 1.0 - stray as f32 / strong.max(1) as f32;
    let support = if length == 0 { explained } else { shown as f32 / (255 * length) as f32 };
    2.0 * support * explained / (support + explained).max(1e-6)
}
