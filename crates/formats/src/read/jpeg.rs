//! JPEG, with its EXIF orientation.

use std::io::{BufRead, Cursor, Read, Seek};

use image::ImageDecoder;
use image::codecs::jpeg::JpegDecoder;

use super::codec::{MAX_METADATA, decode, layout_of, read_whole};
use super::{Decoder, Header, Layout, Pixels};
use crate::{Error, Result, Source};

const MARKER: u8 = 0xff;
const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;

struct Jpeg {
    scan_start: u64,
}

pub(super) fn open(source: &Source) -> Result<Header> {
    let jpeg = Jpeg { scan_start: scan_start(source)? };
    let segments = Cursor::new(source.read(0, jpeg.scan_start)?);
    let mut decoder = JpegDecoder::new(segments).map_err(Error::damaged)?;
    let orientation = decoder.orientation().map_err(Error::damaged)?.to_exif();
    if !source.is_compressed() {
        jpeg.check_whole(source)?;
    }
    Header::new(Layout { orientation, lossy: true, ..layout_of(&decoder) }, jpeg)
}

/// Where the segments end and the pixels begin.
fn scan_start(source: &Source) -> Result<u64> {
    let mut reader = source.part("", 0, MAX_METADATA).reader()?;
    reader.seek_relative(2)?;
    loop {
        let mut head = [0; 3];
        reader.skip_until(MARKER)?;
        reader.read_exact(&mut head)?;
        match head {
            [MARKER, ..] => reader.seek_relative(-3)?,
            [_, high, low] => {
                reader.seek_relative(i64::from(u16::from_be_bytes([high, low])) - 2)?
            }
        }
        if head[0] == START_OF_SCAN {
            return Ok(reader.stream_position()?);
        }
    }
}

impl Jpeg {
    /// The decoder would fill a missing part with grey and say nothing. The search starts after the
    /// segments, where a thumbnail has an end of its own.
    fn check_whole(&self, source: &Source) -> Result<()> {
        if source.read(source.len() - 2, 2)? == [MARKER, END_OF_IMAGE]
            && source.len() > self.scan_start
        {
            return Ok(());
        }
        let mut reader = source.part("", self.scan_start, u64::MAX).reader()?;
        while reader.skip_until(MARKER)? > 0 {
            if reader.fill_buf()?.first() == Some(&END_OF_IMAGE) {
                return Ok(());
            }
        }
        Err(Error::damaged("it ends too soon"))
    }
}

impl Decoder for Jpeg {
    fn decode(&self, source: &Source, layout: &Layout, _: usize) -> Result<Pixels> {
        let bytes = read_whole(source, layout)?;
        self.check_whole(source)?;
        decode(JpegDecoder::new(Cursor::new(bytes)).map_err(Error::damaged)?, layout)
    }
}
