//! A slice's pixels.

use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis};

/// One slice: a grey plane, or red, green and blue planes.
///
/// Values are in any range, and NaN is missing data.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    planes: Array3<f32>,
}

/// An image has neither one plane nor three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an image has {0} planes; give one for grey, or three for red, green and blue")]
pub struct ChannelError(pub usize);

/// From planes indexed `[channel, row, column]`.
impl TryFrom<Array3<f32>> for Image {
    type Error = ChannelError;

    fn try_from(planes: Array3<f32>) -> Result<Self, ChannelError> {
        match planes.dim().0 {
            1 | 3 if planes.is_standard_layout() => Ok(Self { planes }),
            1 | 3 => Ok(Self { planes: planes.as_standard_layout().into_owned() }),
            other => Err(ChannelError(other)),
        }
    }
}

impl Image {
    /// As `try_from`, for a number of planes that is known to be right.
    ///
    /// # Panics
    /// Unless there are one or three planes.
    pub fn new(planes: Array3<f32>) -> Self {
        planes.try_into().expect("an image is grey or RGB")
    }

    pub fn grey(plane: Array2<f32>) -> Self {
        Self::new(plane.insert_axis(Axis(0)))
    }

    /// `(height, width)`.
    pub fn dim(&self) -> (usize, usize) {
        let (_, height, width) = self.planes.dim();
        (height, width)
    }

    pub fn channels(&self) -> usize {
        self.planes.dim().0
    }

    /// Always in standard layout.
    pub fn planes(&self) -> ArrayView3<'_, f32> {
        self.planes.view()
    }

    pub fn plane(&self, channel: usize) -> ArrayView2<'_, f32> {
        self.planes.index_axis(Axis(0), channel)
    }
}

/// The pixels in raster order, of a plane in standard layout.
#[inline(always)]
pub fn flat<T>(plane: &Array2<T>) -> &[T] {
    plane.as_slice().expect("standard layout")
}

pub fn flat_mut<T>(plane: &mut Array2<T>) -> &mut [T] {
    plane.as_slice_mut().expect("standard layout")
}
