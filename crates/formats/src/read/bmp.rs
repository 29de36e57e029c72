//! BMP, with palette indices kept as stored.

use std::io::Cursor;

use image::codecs::bmp::BmpDecoder;

use super::codec::{decode, layout_of, read_whole};
use super::{ColorModel, Decoder, Header, Layout, Pixels};
use crate::tiff_directory::ByteOrder;
use crate::{Error, Result, Source};

const FILE_HEADER: usize = 14;
/// The size of OS/2's header, after which palette entries have three bytes instead of four.
const CORE_HEADER: usize = 12;

struct Bmp;

pub(super) fn open(source: &Source) -> Result<Header> {
    let decoder = BmpDecoder::new(source.reader()?).map_err(Error::damaged)?;
    let mut layout = layout_of(&decoder);
    if let Some(colors) = decoder.get_palette() {
        layout.color =
            ColorModel::Palette(colors.iter().map(|&[r, g, b]| [r, g, b, u8::MAX]).collect());
    }
    Header::new(layout, Bmp)
}

impl Decoder for Bmp {
    fn decode(&self, source: &Source, layout: &Layout, _: usize) -> Result<Pixels> {
        let mut bytes = read_whole(source, layout)?;
        if matches!(layout.color, ColorModel::Palette(_)) {
            show_indices(&mut bytes)
                .ok_or_else(|| Error::damaged("its palette is out of place"))?;
        }
        decode(BmpDecoder::new(Cursor::new(bytes)).map_err(Error::damaged)?, layout)
    }
}

/// Swaps the palette for a grey ramp, so that the decoder's colors are the indices.
fn show_indices(bytes: &mut [u8]) -> Option<()> {
    let field = |at: usize| Some(ByteOrder::Little.read(bytes.get(at..at + 4)?) as usize);
    let (pixels, header) = (field(10)?, field(FILE_HEADER)?);
    let entry = if header == CORE_HEADER { 3 } else { 4 };
    let palette = bytes.get_mut(FILE_HEADER + header..pixels)?;
    palette.chunks_exact_mut(entry).zip(0..=u8::MAX).for_each(|(color, index)| color.fill(index));
    Some(())
}
