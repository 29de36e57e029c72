//! What is known about a slice before any label reaches it.

use ndarray::Array2;

use super::detector::Detected;
use super::scale::{resized_bytes, zoomed};
use super::{Boundary, Detector, Flag, ImageStatistics, Pyramid, Strength};
use crate::Image;

/// All but [`Self::full_strength`] is at the detector's scale.
pub struct PreparedSlice {
    pub image: Image,
    pub statistics: ImageStatistics,
    pub pyramid: Pyramid,
    /// How much each pixel looks like the background, from 0 to 255, if there is one.
    pub background: Option<Array2<u8>>,
    /// The image in the stack's units, with lines or objects bright.
    pub tone: Array2<u8>,
    pub flag: Option<Flag>,
    /// The image is too poor to change the topology on, or to guide another slice.
    pub is_unreliable: bool,
    full_strength: Option<Strength>,
}

impl PreparedSlice {
    /// With no verdict on the image.
    pub fn new(image: Image, detector: &Detector) -> Self {
        let (dim, image) = (image.dim(), zoomed(image, detector.zoom()));
        let statistics = ImageStatistics::of(&image);
        let Detected { strength, background, tone } = detector.detect(&image, &statistics);
        let full_strength = (dim != image.dim()).then(|| resized_bytes(&strength, dim));
        Self {
            image,
            statistics,
            pyramid: Pyramid::new(strength),
            background,
            tone,
            flag: None,
            is_unreliable: false,
            full_strength,
        }
    }

    /// Under one of the paper's terms, with nothing learned.
    pub fn plain(image: Image, boundary: Boundary) -> (Self, Detector) {
        let detector = Detector::plain(boundary, &image);
        (Self::new(image, &detector), detector)
    }

    pub fn strength(&self) -> &Strength {
        self.pyramid.strength()
    }

    /// At the size of the image that was given.
    pub fn full_strength(&self) -> &Strength {
        self.full_strength.as_ref().unwrap_or(self.strength())
    }

    /// The mean strength.
    pub fn density(&self) -> f32 {
        let sum: u64 = self.strength().iter().step_by(5).map(|&value| u64::from(value)).sum();
        sum as f32 / self.strength().len().div_ceil(5) as f32
    }
}
