//! The smallest blur, for arrays of any number of axes.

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
