//! The most that is read. Each limit is checked against a header, before memory is taken.

use super::{ErrorKind, Result};

/// Pixels in one slice.
pub const MAX_PIXELS: usize = 16_384 * 16_384;
/// Pixels along one side of a slice.
pub const MAX_SIDE: usize = 65_535;
pub const MAX_SLICES: usize = 10_000;
/// Planes in a stack's files, over all their slices, channels and time points.
pub(super) const MAX_PLANES: usize = 20 * MAX_SLICES;
/// The samples of one plane, unless it has no more than four channels.
pub(super) const MAX_BANDED_SAMPLES: usize = 1 << 25;

pub(super) fn check_dim((height, width): (usize, usize)) -> Result<()> {
    if height == 0 || width == 0 {
        return Err(ErrorKind::Empty.because(format!("the image is {width} x {height} pixels")));
    }
    if height.max(width) > MAX_SIDE || height * width > MAX_PIXELS {
        return Err(ErrorKind::TooLarge.because(format!(
            "the image claims {width} x {height} pixels, and the limit is {MAX_PIXELS} \
             (16384 x 16384) with no side above {MAX_SIDE}; crop or bin it"
        )));
    }
    Ok(())
}

pub(super) fn check_count(count: usize, limit: usize, things: &str) -> Result<()> {
    if count > limit {
        let message = format!("there are more than {limit} {things}; send the stack in parts");
        return Err(ErrorKind::TooLarge.because(message));
    }
    Ok(())
}
