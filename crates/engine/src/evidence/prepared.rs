//! What is known about a slice before any label reaches it.

use std::sync::OnceLock;

use super::{Boundary, Detector, Flag, ImageStatistics, Pyramid, Strength, widened};
use crate::Image;

pub struct PreparedSlice {
    pub image: Image,
    pub statistics: ImageStatistics,
    pub pyramid: Pyramid,
    pub flag: Option<Flag>,
    /// The image is too poor to change the topology on, or to guide another slice.
    pub is_unreliable: bool,
    nearby: OnceLock<Strength>,
}

/// One slice, as it is measured.
#[derive(Clone, Copy)]
pub struct SliceEvidence<'a> {
    pub image: &'a Image,
    pub statistics: &'a ImageStatistics,
    pub strength: &'a Strength,
}

impl PreparedSlice {
    /// With no verdict on the image.
    pub fn new(image: Image, statistics: ImageStatistics, detector: &Detector) -> Self {
        let pyramid = Pyramid::new(detector.strength(&image, &statistics));
        Self {
            image,
            statistics,
            pyramid,
            flag: None,
            is_unreliable: false,
            nearby: OnceLock::new(),
        }
    }

    pub fn of(image: Image, detector: &Detector) -> Self {
        let statistics = ImageStatistics::of(&image);
        Self::new(image, statistics, detector)
    }

    /// Under one of the paper's terms, with nothing learned.
    pub fn plain(image: Image, boundary: Boundary) -> (Self, Detector) {
        let statistics = ImageStatistics::of(&image);
        let detector = Detector::plain(boundary, &image, &statistics);
        (Self::new(image, statistics, &detector), detector)
    }

    /// With a verdict on the image.
    pub fn flagged(self, flag: Option<Flag>, is_unreliable: bool) -> Self {
        Self { flag, is_unreliable, ..self }
    }

    /// How strongly a boundary shows within a few pixels of each pixel.
    pub fn nearby(&self) -> &Strength {
        self.nearby.get_or_init(|| widened(self.strength()))
    }

    pub fn strength(&self) -> &Strength {
        self.pyramid.strength()
    }

    /// The mean strength.
    pub fn density(&self) -> f32 {
        let sum: u64 = self.strength().iter().step_by(5).map(|&value| u64::from(value)).sum();
        sum as f32 / self.strength().len().div_ceil(5) as f32
    }

    pub fn evidence(&self) -> SliceEvidence<'_> {
        SliceEvidence {
            image: &self.image,
            statistics: &self.statistics,
            strength: self.strength(),
        }
    }
}
