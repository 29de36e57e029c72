//! What is known about a slice before any label reaches it.

use ndarray::Array2;

use super::detector::Detected;
use super::margins::{margins, without_margins};
use super::scale::{resized_bytes, zoomed, zoomed_dim};
use super::{Boundary, Detector, ImageStatistics, Pyramid, Strength};
use crate::Image;
use crate::labels::Runs;

/// All but [`Self::full_image`] and [`Self::full_strength`] is at the detector's scale.
pub struct PreparedSlice {
    pub image: Image,
    pub statistics: ImageStatistics,
    pub pyramid: Pyramid,
    /// How much each pixel looks like the background, from 0 to 255, if there is one.
    pub background: Option<Array2<u8>>,
    /// The image in the stack's units, with lines or objects bright.
    pub tone: Array2<u8>,
    /// At the size that was given. The image is NaN there.
    pub margins: Option<Runs<bool>>,
    /// The image and its strength at the size that was given, if that is another.
    full: Option<(Image, Strength)>,
}

impl PreparedSlice {
    pub fn new(image: Image, detector: &Detector) -> Self {
        let (dim, zoom) = (image.dim(), detector.zoom());
        let (image, given) = if zoomed_dim(dim, zoom) == dim {
            (image, None)
        } else {
            (zoomed(&image, zoom), Some(image))
        };
        let statistics = ImageStatistics::of(&image);
        let Detected { strength, background, tone } = detector.detect(&image, &statistics);
        let full = given.map(|given| (given, resized_bytes(&strength, dim)));
        Self {
            image,
            statistics,
            pyramid: Pyramid::new(strength),
            background,
            tone,
            margins: None,
            full,
        }
    }

    /// With any margins taken for missing data.
    pub fn trimmed(image: Image, detector: &Detector) -> Self {
        match (!detector.keeps_black).then(|| margins(&image)).flatten() {
            Some(margins) => {
                let image = without_margins(&image, &margins);
                Self { margins: Some(margins), ..Self::new(image, detector) }
            }
            None => Self::new(image, detector),
        }
    }

    /// The margins' share of the image.
    pub fn missing(&self) -> f32 {
        let mut area = 0;
        if let Some(margins) = &self.margins {
            margins.for_each(|is_margin, span| area += span.x.len() * usize::from(is_margin));
        }
        area as f32 / self.full_strength().len() as f32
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
        self.full.as_ref().map_or(self.strength(), |full| &full.1)
    }

    /// As it was given, and so with noise that no resampling has spread over its neighbors.
    pub fn full_image(&self) -> &Image {
        self.full.as_ref().map_or(&self.image, |full| &full.0)
    }

    /// The mean strength.
    pub fn density(&self) -> f32 {
        let sum: u64 = self.strength().iter().step_by(5).map(|&value| u64::from(value)).sum();
        sum as f32 / self.strength().len().div_ceil(5) as f32 / (1.0 - self.missing())
    }
}
