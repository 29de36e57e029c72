//! NumPy arrays of two to four axes, read one slice at a time.

use std::io::Read;

use ndarray_npy::npy::header::Header as ArrayHeader;

use super::{
    Axes, ColorModel, Decoder, Header, Layout, Number, Pixels, SampleBuffer, with_samples,
};
use crate::limits::{MAX_SLICES, check_count};
use crate::tiff_directory::ByteOrder;
use crate::{Error, ErrorKind, Result, Source};

const MAX_HEADER: usize = 4096;
/// In Fortran order each slice is spread over the whole file, and costs a pass over it.
const MAX_FORTRAN_STACK: u64 = 256 << 20;

struct Npy {
    data_start: u64,
    order: ByteOrder,
    slices: usize,
    fortran: bool,
}

pub(super) fn open(source: &Source) -> Result<Header> {
    let (array, data_start) = read_header(source)?;
    let descriptor = array.type_descriptor.as_string().map_or("", String::as_str);
    let (order, number) = number_of(descriptor).ok_or_else(not_numbers)?;
    let [slices, height, width, samples] = axes_of(&array.shape)?;
    let mut layout = Layout::plain((height, width), samples, number);
    if samples == 2 || (samples == 4 && number != Number::Unsigned(8)) {
        (layout.color, layout.alpha) = (ColorModel::Bands, false);
    }
    let fortran = array.layout.is_fortran();
    let mut header = Header::new(layout, Npy { data_start, order, slices, fortran })?;
    check_count(slices, MAX_SLICES, "slices")?;
    let size = slices as u64 * plane_size(&header.layout);
    if data_start + size > source.len() {
        return Err(Error::damaged("it ends too soon"));
    }
    if fortran && slices > 1 && size > MAX_FORTRAN_STACK {
        return Err(ErrorKind::Unsupported.because(
            "the array is too large to read in Fortran order; save numpy.ascontiguousarray(array)",
        ));
    }
    header.axes = Axes::slices(slices);
    Ok(header)
}

fn read_header(source: &Source) -> Result<(ArrayHeader, u64)> {
    let head = source.read(0, MAX_HEADER as u64)?;
    let text_start = if head.get(6) == Some(&1) { 10 } else { 12 };
    let text_len = head.get(8..text_start).map_or(0, |len| ByteOrder::Little.read(len) as usize);
    let end = text_start + text_len;
    let text =
        head.get(text_start..end).ok_or_else(|| Error::damaged("its header is not whole"))?;
    // Only records nest, and the parser's time doubles with each level.
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(not_numbers());
    }
    let header = ArrayHeader::from_reader(&mut &head[..]).map_err(Error::damaged)?;
    Ok((header, end as u64))
}

fn not_numbers() -> Error {
    ErrorKind::Unsupported
        .because("the array holds objects, text, records or complex numbers; save a plain array")
}

fn number_of(descriptor: &str) -> Option<(ByteOrder, Number)> {
    let (code, size) = descriptor.split_at_checked(2)?;
    let order = if code.starts_with('>') { ByteOrder::Big } else { ByteOrder::Little };
    let bits = 8 * size.parse::<usize>().ok().filter(|size| matches!(size, 1 | 2 | 4 | 8))?;
    let number = match code.as_bytes()[1] {
        b'u' => Number::Unsigned(bits),
        // Signed, so that true is read as 1 and never as 1/255 of full scale.
        b'i' | b'b' => Number::Signed(bits),
        b'f' => Number::Float(bits),
        _ => return None,
    };
    Some((order, number))
}

/// `[slices, height, width, samples]`. Only a short last axis is color.
fn axes_of(shape: &[usize]) -> Result<[usize; 4]> {
    match *shape {
        [height, width] => Ok([1, height, width, 1]),
        [height, width, samples @ 1..=4] if height.min(width) > 4 => Ok([1, height, width, samples]),
        [slices, height, width] => Ok([slices, height, width, 1]),
        [slices, height, width, samples @ 1..=4] => Ok([slices, height, width, samples]),
        [1, ref rest @ ..] if rest.len() >= 3 => axes_of(rest),
        [slices, 1, height, width] => Ok([slices, height, width, 1]),
        _ => Err(ErrorKind::Ambiguous.because(format!(
            "the array's shape is {shape:?}; save it as (rows, columns) or (slices, rows, columns), \
             with any color channels last"
        ))),
    }
}

fn plane_size(layout: &Layout) -> u64 {
    (layout.dim.0 * layout.dim.1 * layout.samples * layout.number.bits() / 8) as u64
}

impl Decoder for Npy {
    fn decode(&self, source: &Source, layout: &Layout, page: usize) -> Result<Pixels> {
        let size = plane_size(layout);
        if !self.fortran {
            let bytes = source.read(self.data_start + page as u64 * size, size)?;
            return Pixels::interleaved(bytes, layout, self.order);
        }
        let sample = layout.number.bits() / 8;
        let mut reader = source.part("", self.data_start, u64::MAX).reader()?;
        let mut column = vec![0; layout.dim.0 * self.slices * sample];
        let mut bytes = Vec::with_capacity(size as usize);
        for _ in 0..layout.dim.1 * layout.samples {
            reader.read_exact(&mut column)?;
            bytes.extend(column.chunks_exact(sample).skip(page).step_by(self.slices).flatten());
        }
        let shape = [layout.samples, layout.dim.1, layout.dim.0];
        let mut samples = SampleBuffer::from_bytes(bytes, layout.number, self.order, shape)?;
        with_samples!(&mut samples, array => array.swap_axes(1, 2));
        Ok(Pixels { samples, layout: layout.clone() })
    }
}
