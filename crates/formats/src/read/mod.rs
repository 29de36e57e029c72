//! One image file: what its header says, and its planes one at a time.

mod archive;
mod bmp;
mod codec;
mod format;
mod header;
mod jpeg;
mod layout;
mod npy;
mod pixels;
mod png;
mod samples;
mod tiff;

pub(super) use archive::Unzipper;
pub use format::Format;
pub(super) use header::Header;
pub(super) use layout::{ColorModel, Layout, Number};
pub(super) use pixels::Pixels;
pub(super) use samples::{SampleBuffer, with_samples};

use self::header::{Axes, Banner, Decoder, PlaneIndex};
use super::{ErrorKind, Result, Source};

/// An image file whose header has been read.
pub(super) struct ImageFile {
    pub source: Source,
    pub format: Format,
    pub header: Header,
}

/// Searching for a banner decodes the image, and opening a stack must take little memory.
const MAX_SEARCHED_BITS: usize = 8 * 8192 * 6144;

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
