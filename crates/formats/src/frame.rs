//! The size of a stack's images, and the part of them that is used.

use ringcut_engine::grid::{Point, Rect, Size};

use crate::read::SampleBuffer;
use crate::{Crop, ErrorKind, Result};

/// What a template must fit: either the whole image or its cropped part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    whole: (usize, usize),
    used: Rect,
}

impl Frame {
    /// Uncropped images of this `(height, width)`.
    pub fn whole(dim: (usize, usize)) -> Self {
        Self { whole: dim, used: Rect::whole(dim.into()) }
    }

    pub(crate) fn new(whole: (usize, usize), crop: Crop) -> Result<Self> {
        let Crop::Box { x, y, width, height } = crop else { return Ok(Self::whole(whole)) };
        let size = Size { width: width as usize, height: height as usize };
        let used = Rect { origin: Point::new(x as usize, y as usize), size };
        if used.rows().end > whole.0 || used.columns().end > whole.1 {
            let (rows, columns) = whole;
            let message = format!("the crop {crop} reaches outside the {columns} x {rows} images");
            return Err(ErrorKind::InvalidValue.because(message).settled_by("crop"));
        }
        Ok(Self { whole, used })
    }

    /// `(height, width)` after the crop.
    pub fn dim(self) -> (usize, usize) {
        self.used.size.dim()
    }

    pub(crate) fn whole_dim(self) -> (usize, usize) {
        self.whole
    }

    pub(crate) fn fits(self, dim: (usize, usize)) -> bool {
        dim == self.whole || dim == self.dim()
    }

    pub(crate) fn check(self, dim: (usize, usize)) -> Result<()> {
        if self.fits(dim) {
            return Ok(());
        }
        let size = |(height, width): (usize, usize)| format!("{width} x {height}");
        let mut message =
            format!("it is {} pixels and the images are {}", size(dim), size(self.whole));
        if self.dim() != self.whole {
            message += &format!(", or {} after the crop", size(self.dim()));
        }
        let error = |advice: &str| ErrorKind::SizeMismatch.because(format!("{message}; {advice}"));
        Err(if self.fits((dim.1, dim.0)) {
            error("rows and columns are swapped, perhaps by the images' orientation tag")
        } else if dim.1 == self.whole.1 && dim.0 < self.whole.0 {
            error(&format!("if they end in a banner, set crop=0,0,{},{}", dim.1, dim.0))
                .settled_by("crop")
        } else {
            error("make it on one of the images, at full size")
        })
    }

    /// Crops samples that [`Self::fits`] accepts.
    pub(crate) fn cut(self, samples: &mut SampleBuffer) {
        if samples.dim() != self.dim() {
            samples.crop(self.used);
        }
    }
}
