//! Stored values, in a type that holds them exactly.

use half::f16;
use ndarray::{Array2, Array3, ArrayView2, Axis, Zip, s};
use ringcut_engine::grid::Rect;

use super::Number;
use crate::tiff_directory::ByteOrder;
use crate::{Error, Result};

/// Indexed `[sample, row, column]`, with any strides.
pub enum SampleBuffer {
    U8(Array3<u8>),
    U16(Array3<u16>),
    F32(Array3<f32>),
    F64(Array3<f64>),
}

/// Evaluates one expression for whichever array a [`SampleBuffer`] holds.
macro_rules! with_samples {
    ($samples:expr, $array:ident => $body:expr) => {
        match $samples {
            SampleBuffer::U8($array) => $body,
            SampleBuffer::U16($array) => $body,
            SampleBuffer::F32($array) => $body,
            SampleBuffer::F64($array) => $body,
        }
    };
}
pub(crate) use with_samples;

impl SampleBuffer {
    /// Reads an array of `shape` whose first axis is the slowest. Samples that do not fill whole
    /// bytes are packed from the top bit, and start afresh at each step of that axis.
    pub(super) fn from_bytes(
        bytes: Vec<u8>,
        number: Number,
        order: ByteOrder,
        shape: [usize; 3],
    ) -> Result<Self> {
        fn array<T>(shape: [usize; 3], values: Vec<T>) -> Result<Array3<T>> {
            Array3::from_shape_vec(shape, values).map_err(|_| Error::damaged("pixels are missing"))
        }
        let packed = Packed { bytes, bits: number.bits(), order, row: shape[1] * shape[2] };
        let signed = |raw: u64, bits: usize| (raw << (64 - bits)) as i64 >> (64 - bits);
        Ok(match number {
            Number::Unsigned(8) => Self::U8(array(shape, packed.bytes)?),
            Number::Unsigned(..8) => Self::U8(array(shape, packed.map(|raw| raw as u8))?),
            Number::Unsigned(..=16) => Self::U16(array(shape, packed.map(|raw| raw as u16))?),
            Number::Unsigned(_) => Self::F64(array(shape, packed.map(|raw| raw as f64))?),
            Number::Signed(bits @ ..=16) => {
                Self::F32(array(shape, packed.map(|raw| signed(raw, bits) as f32))?)
            }
            Number::Signed(bits) => {
                Self::F64(array(shape, packed.map(|raw| signed(raw, bits) as f64))?)
            }
            Number::Float(16) => Self::F32(array(shape, packed.map(half_float))?),
            Number::Float(32) => {
                Self::F32(array(shape, packed.map(|raw| f32::from_bits(raw as u32)))?)
            }
            Number::Float(_) => Self::F64(array(shape, packed.map(f64::from_bits))?),
        })
    }

    /// Reads rows of pixels whose samples lie side by side.
    pub(super) fn interleaved(
        bytes: Vec<u8>,
        layout: &super::Layout,
        order: ByteOrder,
    ) -> Result<Self> {
        let shape = [layout.dim.0, layout.dim.1, layout.samples];
        let mut samples = Self::from_bytes(bytes, layout.number, order, shape)?;
        with_samples!(&mut samples, array => array.permute_axes([2, 0, 1]));
        Ok(samples)
    }

    /// Applies an EXIF orientation.
    pub(super) fn turn(&mut self, orientation: u8) {
        with_samples!(self, array => {
            if orientation >= 5 {
                array.swap_axes(1, 2);
            }
            if matches!(orientation, 2 | 3 | 6 | 7) {
                array.invert_axis(Axis(2));
            }
            if matches!(orientation, 3 | 4 | 7 | 8) {
                array.invert_axis(Axis(1));
            }
        })
    }

    /// Narrows the view, and copies nothing.
    pub fn crop(&mut self, part: Rect) {
        with_samples!(self, array => array.slice_collapse(s![.., part.rows(), part.columns()]))
    }

    /// `(height, width)`.
    pub fn dim(&self) -> (usize, usize) {
        with_samples!(self, array => (array.dim().1, array.dim().2))
    }

    /// Whether `key` of one sample differs between any two pixels.
    pub fn varies(&self, sample: usize, key: impl Fn(f64) -> f32) -> bool {
        fn varies<S: Copy + Into<f64>>(plane: ArrayView2<'_, S>, key: impl Fn(f64) -> f32) -> bool {
            let first = plane.first().map(|&value| key(value.into()));
            first.is_some_and(|first| !Zip::from(plane).all(|&value| key(value.into()) == first))
        }
        with_samples!(self, array => varies(array.index_axis(Axis(0), sample), key))
    }

    /// One sample of every pixel, in standard layout.
    pub fn map<T: Clone + Default>(&self, sample: usize, convert: impl Fn(f64) -> T) -> Array2<T> {
        fn map<S: Copy + Into<f64>, T: Clone + Default>(
            plane: ArrayView2<'_, S>,
            convert: impl Fn(f64) -> T,
        ) -> Array2<T> {
            if plane.is_standard_layout() {
                return plane.mapv(|value| convert(value.into()));
            }
            let mut out = Array2::default(plane.dim());
            Zip::from(&mut out).and(plane).for_each(|out, &value| *out = convert(value.into()));
            out
        }
        with_samples!(self, array => map(array.index_axis(Axis(0), sample), convert))
    }
}

struct Packed {
    bytes: Vec<u8>,
    bits: usize,
    order: ByteOrder,
    /// Samples between two byte boundaries.
    row: usize,
}

impl Packed {
    fn map<T>(&self, convert: impl Fn(u64) -> T) -> Vec<T> {
        match self.bits {
            8 => self.map_whole::<1, T>(convert),
            16 => self.map_whole::<2, T>(convert),
            24 => self.map_whole::<3, T>(convert),
            32 => self.map_whole::<4, T>(convert),
            64 => self.map_whole::<8, T>(convert),
            _ => self.map_bits(convert),
        }
    }

    fn map_whole<const SIZE: usize, T>(&self, convert: impl Fn(u64) -> T) -> Vec<T> {
        let numbers = self.bytes.as_chunks::<SIZE>().0.iter();
        match self.order {
            ByteOrder::Big => numbers.map(|bytes| convert(ByteOrder::Big.read(bytes))).collect(),
            ByteOrder::Little => {
                numbers.map(|bytes| convert(ByteOrder::Little.read(bytes))).collect()
            }
        }
    }

    fn map_bits<T>(&self, convert: impl Fn(u64) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.bytes.len() * 8 / self.bits);
        for row in self.bytes.chunks_exact((self.row * self.bits).div_ceil(8)) {
            values.extend((0..self.row).map(|index| {
                let (first, end) = (index * self.bits, (index + 1) * self.bits);
                let covering = ByteOrder::Big.read(&row[first / 8..end.div_ceil(8)]);
                convert(covering >> (end.next_multiple_of(8) - end) & ((1 << self.bits) - 1))
            }));
        }
        values
    }
}

/// An infinity becomes NaN, which is missing data in an image and may mark lines in a template.
fn half_float(raw: u64) -> f32 {
    let value = f16::from_bits(raw as u16);
    if value.is_finite() { value.to_f32() } else { f32::NAN }
}
