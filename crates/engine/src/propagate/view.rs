//! What is known about a slice before any label reaches it.

use std::sync::OnceLock;

use super::relabel::Evidence;
use crate::evidence::{Detector, Exposure, Flag, Motion, Pyramid, Strength, widened};

use crate::Image;

pub struct View {
    pub image: Image,
    pub exposure: Exposure,
    pub pyramid: Pyramid,
    pub flag: Option<Flag>,
    /// The image is too poor to change the topology on, or to guide another slice.
    pub is_unreliable: bool,
    pub(super) nearby: OnceLock<Strength>,
}

impl View {
    /// With no verdict on the image.
    pub fn new(image: Image, exposure: Exposure, detector: &Detector) -> Self {
        let pyramid = Pyramid::new(detector.strength(&image, &exposure));
        Self { image, exposure, pyramid, flag: None, is_unreliable: false, nearby: OnceLock::new() }
    }

    pub fn of(image: Image, detector: &Detector) -> Self {
        let exposure = Exposure::of(&image);
        Self::new(image, exposure, detector)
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

    pub fn motion_from(&self, before: &Self) -> Motion {
        self.motion_from_outline(&before.pyramid)
    }

    /// From any map of boundaries.
    pub fn motion_from_outline(&self, before: &Pyramid) -> Motion {
        if self.flag == Some(Flag::Blank) {
            Motion::still()
        } else {
            Motion::between(before, &self.pyramid)
        }
    }

    pub fn evidence(&self) -> Evidence<'_> {
        Evidence { image: &self.image, exposure: &self.exposure, strength: self.strength() }
    }
}
