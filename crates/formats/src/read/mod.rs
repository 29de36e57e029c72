//! One image file: what its header says, and its planes one at a time.

mod archive;
mod bmp;
mod codec;
mod format;
mod jpeg;
mod layout;
mod npy;
mod pixels;
mod png;
mod samples;
mod tiff;

pub(super) use archive::Unzipper;
pub use format::Format;
pub(super) use layout::{Color, Layout, Number};
pub(super) use pixels::Pixels;
pub(super) use samples::{Samples, with_samples};

use super::{ErrorKind, Result, Source, Spacing};

/// An image file whose header has been read.
pub(super) struct ImageFile {
    pub source: Source,
    pub format: Format,
    pub header: Header,
}

pub(super) struct Header {
    /// The same for every plane.
    pub layout: Layout,
    pub axes: Axes,
    /// The pixel size, and whose metadata gave it.
    pub spacing: Option<(Spacing, &'static str)>,
    banner: Option<Banner>,
    pub warnings: Vec<String>,
    decoder: Box<dyn Decoder>,
}

/// A microscope's strip of settings at the bottom of its image.
enum Banner {
    /// It follows this many rows.
    Below(usize),
    /// It may be drawn over the image, and the metadata does not say where.
    Drawn,
}

/// Searching for a banner decodes the image, and opening a stack must take little memory.
const MAX_SEARCHED_BITS: usize = 8 * 8192 * 6144;

trait Decoder: Send + Sync {
    fn decode(&self, source: &Source, layout: &Layout, page: usize) -> Result<Pixels>;
}

/// What a file's planes stand for.
pub(super) struct Axes {
    /// The sizes of the whole acquisition, of which a file may hold a part.
    pub depth: usize,
    pub channels: usize,
    pub times: usize,
    pub planes: Vec<Plane>,
    /// The file says RGB, but its writer says so of any three or four planes.
    pub color_may_be_slices: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Plane {
    pub z: usize,
    pub channel: usize,
    pub time: usize,
    /// Its place in the file.
    pub page: usize,
}

impl Axes {
    fn slices(depth: usize) -> Self {
        let planes = (0..depth).map(|z| Plane { z, page: z, ..Plane::default() }).collect();
        Self { depth, channels: 1, times: 1, planes, color_may_be_slices: false }
    }
}

impl Header {
    /// One plane without metadata.
    fn new(layout: Layout, decoder: impl Decoder + 'static) -> Result<Self> {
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

impl ImageFile {
    pub fn open(source: Source, format: Format) -> Result<Self> {
        let header = source.blame(|| match format {
            Format::Png => png::open(&source),
            Format::Jpeg => jpeg::open(&source),
            Format::Bmp => bmp::open(&source),
            Format::Tiff => tiff::open(&source),
            Format::Npy => npy::open(&source),
            Format::Zip | Format::Text | Format::Geojson | Format::Coco => {
                Err(format::not_an_image("the file is not an image"))
            }
        })?;
        Ok(Self { source, format, header })
    }

    /// The rows above a microscope's banner, if there is one.
    pub fn rows_above_banner(&self) -> Result<Option<usize>> {
        let Layout { dim, samples, number, .. } = self.header.layout;
        match self.header.banner {
            None => Ok(None),
            Some(Banner::Below(rows)) => Ok(Some(rows)),
            Some(Banner::Drawn)
                if dim.0 * dim.1 * samples * number.bits().max(8) <= MAX_SEARCHED_BITS =>
            {
                Ok(tiff::drawn_banner(self.pixels(0)?))
            }
            Some(Banner::Drawn) => {
                let message = "it is too large to search for a Zeiss banner; set `crop` to leave \
                               one out, or crop=none";
                Err(ErrorKind::Ambiguous
                    .because(message)
                    .settled_by("crop")
                    .in_file(self.source.name()))
            }
        }
    }

    /// A plane's stored values, turned the way that a viewer shows them.
    pub fn pixels(&self, page: usize) -> Result<Pixels> {
        let Header { layout, decoder, .. } = &self.header;
        let mut pixels = self.source.blame(|| decoder.decode(&self.source, layout, page))?;
        pixels.samples.turn(layout.orientation);
        Ok(pixels)
    }
}
