//! What is known about a slice before any label reaches it.

use std::sync::OnceLock;

use super::SliceReport;

use super::relabel::Evidence;
use crate::evidence::{Detector, Exposure, Flag, Motion, Pyramid, Strength, widened};
use crate::partition::Runs;
use crate::{Image, LabelMap};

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
    pub fn report(&self, slice: usize, labels: &Runs) -> (SliceReport, LabelMap) {
        let (segments, labels) = (labels.ids().len(), labels.to_array());
        let quality =
            if self.flag == Some(Flag::Blank) { 0.0 } else { quality(&labels, self.strength()) };
        (
            SliceReport { slice, segments, quality, flag: self.flag, ..SliceReport::default() },
            labels,
        )
    }

    pub fn evidence(&self) -> Evidence<'_> {
        Evidence { image: &self.image, exposure: &self.exposure, strength: self.strength() }
    }
}

/// From 0 to 1: the harmonic mean of how much of the boundaries the image shows, and how much of
/// what it shows is within 3 pixels of a boundary. Every fourth row is enough to tell.
fn quality(labels: &LabelMap, strength: &Strength) -> f32 {
    let (height, width) = labels.dim();
    let [mut length, mut shown, mut strong, mut stray] = [0u64; 4];
    for y in (0..height).step_by(4).filter(|_| width > 6) {
        let rows = [y.saturating_sub(3), y, (y + 1).min(height - 1), (y + 3).min(height - 1)];
        let [above, row, next, below] =
            rows.map(|y| &labels.row(y).to_slice().expect("standard layout")[..width]);
        let strength = &strength.row(y).to_slice().expect("standard layout")[..width];
        let mut sums = [0u32; 4];
        for x in 3..width - 3 {
            let (label, is_strong) = (row[x], strength[x] > 160);
            let is_boundary = u32::from((row[x + 1] != label) | (next[x] != label));
            let is_deep = (row[x - 3] == label)
                & (row[x + 3] == label)
                & (above[x] == label)
                & (below[x] == label);
            let here = [
                is_boundary,
                is_boundary * u32::from(strength[x]),
                is_strong.into(),
                (is_strong & is_deep).into(),
            ];
            (0..4).for_each(|i| sums[i] += here[i]);
        }
        for (total, sum) in [&mut length, &mut shown, &mut strong, &mut stray].into_iter().zip(sums)
        {
            *total += u64::from(sum);
        }
    }
    let explained = 1.0 - stray as f32 / strong.max(1) as f32;
    let support = if length == 0 { explained } else { shown as f32 / (255 * length) as f32 };
    2.0 * support * explained / (support + explained).max(1e-6)
}
