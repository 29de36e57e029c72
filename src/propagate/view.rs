//! What is known about a slice before any label reaches it.

use std::sync::OnceLock;

use super::SliceReport;
use super::events::Census;
use super::relabel::Evidence;
use crate::Image;
use crate::evidence::{
    Detector, Exposure, Flag, Motion, Pyramid, Strength, outline, squared_distances, widened,
};
use crate::partition::Runs;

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

    /// What can be said of a slice's labels without knowing how they came about.
    pub fn report(&self, slice: usize, labels: &Runs) -> (SliceReport, Census) {
        let census = Census::of(labels, self.strength());
        let (segments, quality) = (census.segments(), self.quality(labels, &census));
        (
            SliceReport { slice, segments, quality, flag: self.flag, ..SliceReport::default() },
            census,
        )
    }

    /// From 0 to 1: the harmonic mean of how much of the boundaries the image shows, and how much
    /// of what it shows is a boundary.
    fn quality(&self, labels: &Runs, census: &Census) -> f32 {
        if self.flag == Some(Flag::Blank) {
            return 0.0;
        }
        let strength = self.strength().as_slice().expect("standard layout");
        let (mut stray, mut all) = (0u32, 0u32);
        let marks = squared_distances(&outline(labels), 3);
        for (&distance, &strength) in
            marks.as_slice().expect("standard layout").iter().zip(strength)
        {
            all += u32::from(strength > 160);
            stray += u32::from((strength > 160) & (distance > 9));
        }
        let (support, explained) = (census.support(), 1.0 - stray as f32 / all.max(1) as f32);
        if census.segments() == 1 {
            explained
        } else {
            2.0 * support * explained / (support + explained).max(1e-6)
        }
    }

    pub fn evidence(&self) -> Evidence<'_> {
        Evidence { image: &self.image, exposure: &self.exposure, strength: self.strength() }
    }
}
