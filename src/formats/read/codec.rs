//! What the formats that the `image` crate decodes have in common.

use image::ImageDecoder;

use super::{Layout, Number, Pixels};
use crate::formats::limits::MAX_PIXELS;
use crate::formats::tiff_directory::ByteOrder;
use crate::formats::{Error, ErrorKind, Result, Source};

pub(super) fn read_whole(source: &Source) -> Result<Vec<u8>> {
    if source.len() > 5 * MAX_PIXELS as u64 {
        return Err(ErrorKind::TooLarge.because("the file is too long to be one image"));
    }
    Ok(source.read(0, source.len())?)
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
