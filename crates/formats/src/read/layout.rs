//! How a plane's values are stored, and what they mean.

use std::fmt;
use std::sync::Arc;

use crate::limits::{MAX_BANDED_SAMPLES, check_dim};
use crate::{ErrorKind, Result};

/// A type of sample, with its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Unsigned(usize),
    Signed(usize),
    Float(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColorModel {
    Grey,
    WhiteIsZero,
    Rgb,
    /// RGBA for each stored value.
    Palette(Arc<[[u8; 4]]>),
    /// Several channels that are not red, green and blue.
    Bands,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// `(height, width)` as stored, before any turn.
    pub dim: (usize, usize),
    /// Samples in a pixel, alpha included.
    pub samples: usize,
    pub number: Number,
    pub color: ColorModel,
    /// The last sample is opacity.
    pub alpha: bool,
    /// As in EXIF: 1 is upright, and 5 to 8 swap rows with columns.
    pub orientation: u8,
    pub lossy: bool,
}

impl Number {
    pub fn bits(self) -> usize {
        let (Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits)) = self;
        bits
    }

    /// The value of white, for the types that have one.
    pub fn full_scale(self) -> Option<f32> {
        match self {
            Self::Unsigned(bits @ ..=16) => Some(((1 << bits) - 1) as f32),
            _ => None,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(bits) => write!(f, "uint{bits}"),
            Self::Signed(bits) => write!(f, "int{bits}"),
            Self::Float(bits) => write!(f, "float{bits}"),
        }
    }
}

impl ColorModel {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Grey => "gray",
            Self::WhiteIsZero => "white_is_zero",
            Self::Rgb => "rgb",
            Self::Palette(_) => "palette",
            Self::Bands => "channels",
        }
    }
}

impl Layout {
    /// Grey, grey with alpha, RGB or RGBA, by the number of samples.
    pub fn plain(dim: (usize, usize), samples: usize, number: Number) -> Self {
        let color = if samples < 3 { ColorModel::Grey } else { ColorModel::Rgb };
        let alpha = matches!(samples, 2 | 4);
        Self { dim, samples, number, color, alpha, orientation: 1, lossy: false }
    }

    pub fn shown_dim(&self) -> (usize, usize) {
        if self.orientation >= 5 { (self.dim.1, self.dim.0) } else { self.dim }
    }

    /// The value of white as the image is shown, for the types that have one.
    pub fn full_scale(&self) -> Option<f32> {
        match self.color {
            ColorModel::Palette(_) => Some(u8::MAX.into()),
            _ => self.number.full_scale(),
        }
    }

    pub fn channels(&self) -> usize {
        self.samples - usize::from(self.alpha)
    }

    pub(super) fn check(&self) -> Result<()> {
        check_dim(self.dim)?;
        let known = match self.number {
            Number::Float(bits) => matches!(bits, 16 | 32 | 64),
            whole => matches!(whole.bits(), 1..=32 | 64),
        };
        if !known {
            let message =
                format!("{} samples are not read; save it as 16-bit or float", self.number);
            return Err(ErrorKind::Unsupported.because(message));
        }
        if self.samples > 4 && self.samples * self.dim.0 * self.dim.1 > MAX_BANDED_SAMPLES {
            let message = format!("{} channels of this size are too many; save one", self.samples);
            return Err(ErrorKind::TooLarge.because(message));
        }
        Ok(())
    }
}
