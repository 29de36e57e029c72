//! The arrays that every engine takes and gives.

use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis};

/// A segment's id, as the user sent it.
pub type Label = u32;

/// A label for every pixel, indexed `[row, column]`.
pub type LabelMap = Array2<Label>;

/// One slice: a grey plane, or red, green and blue planes.
///
/// Values are in any range, and NaN is missing data.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    planes: Array3<f32>,
}

impl Image {
    /// Takes planes indexed `[channel, row, column]`.
    ///
    /// # Panics
    /// Unless there are one or three planes.
    pub fn new(planes: Array3<f32>) -> Self {
        assert!(matches!(planes.dim().0, 1 | 3), "an image is grey or RGB");
        if planes.is_standard_layout() {
            return Self { planes };
        }
        Self { planes: planes.as_standard_layout().into_owned() }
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
