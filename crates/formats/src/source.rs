//! What stands between the engines and the files.
//!
//! A caller asks for the part of a slice that it needs, so a chunked format can read only that.

use ringcut_engine::Image;
use ringcut_engine::grid::{Rect, Size};

use crate::{ErrorKind, Result};

/// Slices of one size and one number of channels, which any thread may read.
pub trait SliceSource: Sync {
    fn slices(&self) -> usize;

    /// The size of every slice.
    fn size(&self) -> Size;

    /// The same values as that part of the whole slice.
    ///
    /// A slice past the end is an error, and so is a part that is empty or reaches outside it.
    fn read(&self, slice: usize, part: Rect) -> Result<Image>;

    fn read_whole(&self, slice: usize) -> Result<Image> {
        self.read(slice, Rect::whole(self.size()))
    }
}

/// Refuses what [`SliceSource::read`] must refuse.
pub(crate) fn check_bounds(source: &impl SliceSource, slice: usize, part: Rect) -> Result<()> {
    let (slices, size) = (source.slices(), source.size());
    let Rect { origin, size: wanted } = part;
    let fault = if slice >= slices {
        format!("there is no slice {slice}; the stack has {slices}, counted from 0")
    } else if wanted.width == 0 || wanted.height == 0 {
        format!("a part of {wanted} pixels is empty")
    } else if wanted.width > size.width.saturating_sub(origin.x)
        || wanted.height > size.height.saturating_sub(origin.y)
    {
        let (x, y) = (origin.x, origin.y);
        format!("the {wanted} part at x={x}, y={y} reaches outside the {size} slices")
    } else {
        return Ok(());
    };
    Err(ErrorKind::InvalidValue.because(fault))
}
