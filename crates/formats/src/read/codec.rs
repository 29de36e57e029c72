//! What the formats that the `image` crate decodes have in common.

use image::ImageDecoder;

use super::{Layout, Number, Pixels};
use crate::tiff_directory::ByteOrder;
use crate::{Error, Result, Source};

/// The most that comes before the pixels.
pub(super) const MAX_METADATA: u64 = 16 << 20;

/// As much of the file as an image of this size could need. Phones append whole videos.
pub(super) fn read_whole(source: &Source, layout: &Layout) -> Result<Vec<u8>> {
    Ok(source.read(0, MAX_METADATA + 8 * (layout.dim.0 * layout.dim.1) as u64)?)
}

pub(super) fn layout_of(decoder: &impl ImageDecoder) -> Layout {
    let (width, height) = decoder.dimensions();
    let samples = decoder.color_type().channel_count().into();
    Layout::plain((height as usize, width as usize), samples, Number::Unsigned(8))
}

pub(super) fn decode(decoder: impl ImageDecoder, layout: &Layout) -> Result<Pixels> {
    let mut bytes = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut bytes).map_err(Error::damaged)?;
    Pixels::interleaved(bytes, layout, ByteOrder::NATIVE)
}
