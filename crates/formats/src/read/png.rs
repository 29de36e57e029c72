//! PNG, with palette indices and bit depths kept as stored.

use std::io::{Read, Seek, SeekFrom};

use image::metadata::Orientation;
use png::{ColorType, DecodingError};

use super::{ColorModel, Decoder, Header, Layout, Number, Pixels};
use crate::input_file::SourceReader;
use crate::limits::check_dim;
use crate::tiff_directory::ByteOrder;
use crate::{Error, ErrorKind, Result, Source};

struct Png;

pub(super) fn open(source: &Source) -> Result<Header> {
    let reader = start(source)?;
    let info = reader.info();
    if info.animation_control.is_some_and(|animation| animation.num_frames > 1) {
        let message = "the PNG is an animation; save its frames as files or as a multi-page TIFF";
        return Err(ErrorKind::Unsupported.because(message));
    }
    let dim = (info.height as usize, info.width as usize);
    let number = Number::Unsigned(info.bit_depth as usize);
    let mut layout = Layout::plain(dim, info.color_type.samples(), number);
    if info.color_type == ColorType::Indexed {
        let colors = info.palette.as_deref().ok_or_else(|| Error::damaged("it has no palette"))?;
        let opacities = info.trns.as_deref().unwrap_or_default().iter().chain([&u8::MAX; 256]);
        let entries = colors.as_chunks::<3>().0.iter().zip(opacities);
        layout.color = ColorModel::Palette(entries.map(|(&[r, g, b], &a)| [r, g, b, a]).collect());
    }
    let orientation = info.exif_metadata.as_deref().and_then(Orientation::from_exif_chunk);
    layout.orientation = orientation.map_or(1, Orientation::to_exif);
    if !source.is_compressed() {
        check_whole(source)?;
    }
    Header::new(layout, Png)
}

fn start(source: &Source) -> Result<png::Reader<SourceReader>> {
    let mut decoder = png::Decoder::new(source.reader()?);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let info = decoder.read_header_info().map_err(refusal)?;
    check_dim((info.height as usize, info.width as usize))?;
    decoder.read_info().map_err(refusal)
}

/// Finds a transfer that was cut short, without decoding it.
fn check_whole(source: &Source) -> Result<()> {
    if source.read(source.len().saturating_sub(8), 4)? == b"IEND" {
        return Ok(());
    }
    let (mut reader, mut chunk) = (source.reader()?, [0; 8]);
    reader.seek(SeekFrom::Start(8))?;
    loop {
        reader.read_exact(&mut chunk)?;
        if chunk.ends_with(b"IEND") {
            return Ok(());
        }
        reader.seek_relative(ByteOrder::Big.read(&chunk[..4]) as i64 + 4)?;
    }
}

impl Decoder for Png {
    fn decode(&self, source: &Source, layout: &Layout, _: usize) -> Result<Pixels> {
        let mut reader = start(source)?;
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
        reader.next_frame(&mut bytes).map_err(refusal)?;
        Pixels::interleaved(bytes, layout, ByteOrder::Big)
    }
}

fn refusal(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        error => Error::damaged(error),
    }
}
