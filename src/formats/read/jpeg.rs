//! JPEG, with its EXIF orientation.

use std::io::Cursor;

use image::ImageDecoder;
use image::codecs::jpeg::JpegDecoder;

use super::codec::{decode, layout_of, read_whole};
use super::{Decoder, Header, Layout, Pixels};
use crate::formats::{Error, Result, Source};

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

struct Jpeg;

pub(super) fn open(source: &Source) -> Result<Header> {
    let bytes = read_whole(source)?;
    let mut decoder = JpegDecoder::new(Cursor::new(&bytes)).map_err(Error::damaged)?;
    let orientation = decoder.orientation().map_err(Error::damaged)?.to_exif();
    let header = Header::new(Layout { orientation, lossy: true, ..layout_of(&decoder) }, Jpeg)?;
    // The decoder would fill the missing part with grey and say nothing.
    if !scans(&bytes).windows(2).any(|marker| marker == END_OF_IMAGE) {
        return Err(Error::damaged("it ends too soon"));
    }
    Ok(header)
}

/// What follows the segments, which may hold a thumbnail with an end marker of its own.
fn scans(bytes: &[u8]) -> &[u8] {
    let mut rest = bytes.get(2..).unwrap_or_default();
    while let [0xff, marker, high, low, ..] = *rest {
        let step = match marker {
            START_OF_SCAN => break,
            0xff => 1,
            _ => 2 + usize::from(u16::from_be_bytes([high, low])),
        };
        rest = rest.get(step..).unwrap_or_default();
    }
    rest
}

impl Decoder for Jpeg {
    fn decode(&self, source: &Source, layout: &Layout, _: usize) -> Result<Pixels> {
        decode(JpegDecoder::new(source.reader()?).map_err(Error::damaged)?, layout)
    }
}
