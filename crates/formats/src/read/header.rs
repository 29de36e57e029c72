//! What the reader of each format finds without decoding a pixel.

use super::layout::Layout;
use super::pixels::Pixels;
use crate::{Result, Source, Spacing};

pub struct Header {
    /// The same for every plane.
    pub layout: Layout,
    pub axes: Axes,
    /// The pixel size, and whose metadata gave it.
    pub spacing: Option<(Spacing, &'static str)>,
    pub(super) banner: Option<Banner>,
    pub warnings: Vec<String>,
    pub(super) decoder: Box<dyn Decoder>,
}

/// A microscope's strip of settings at the bottom of its image.
pub(super) enum Banner {
    /// It follows this many rows.
    Below(usize),
    /// It may be drawn over the image, and the metadata does not say where.
    Drawn,
}

pub(super) trait Decoder: Send + Sync {
    fn decode(&self, source: &Source, layout: &Layout, page: usize) -> Result<Pixels>;
}

/// What a file's planes stand for.
pub struct Axes {
    /// The sizes of the whole acquisition, of which a file may hold a part.
    pub depth: usize,
    pub channels: usize,
    pub times: usize,
    pub planes: Vec<PlaneIndex>,
    /// The file says RGB, but its writer says so of any three or four planes.
    pub color_may_be_slices: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PlaneIndex {
    pub z: usize,
    pub channel: usize,
    pub time: usize,
    /// Its place in the file.
    pub page: usize,
}

impl Axes {
    pub(super) fn slices(depth: usize) -> Self {
        let planes =
            (0..depth).map(|z| PlaneIndex { z, page: z, ..PlaneIndex::default() }).collect();
        Self { depth, channels: 1, times: 1, planes, color_may_be_slices: false }
    }
}

impl Header {
    /// One plane without metadata.
    pub(super) fn new(layout: Layout, decoder: impl Decoder + 'static) -> Result<Self> {
        layout.check()?;
        Ok(Self {
            layout,
            axes: Axes::slices(1),
            spacing: None,
            banner: None,
            warnings: Vec::new(),
            decoder: Box::new(decoder),
        })
    }

    pub fn turn_warning(&self) -> Option<String> {
        let code = self.layout.orientation;
        (code != 1).then(|| {
            format!(
                "it was turned as its orientation tag ({code}) says; labels and images must match \
                 once they are turned"
            )
        })
    }
}
