//! The physical size of a pixel.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The distances between pixel centers, in micrometers.
///
/// As text it is `size`, `x,y` or `x,y,z`, with an optional unit: `4,4,30 nm`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Spacing {
    pub x: f64,
    pub y: f64,
    /// Between slices.
    pub z: Option<f64>,
}

impl Spacing {
    /// `None` unless the pixel's size is a sane length. Rounding drops the noise of unit conversion.
    pub(super) fn new(x: f64, y: f64, z: Option<f64>) -> Option<Self> {
        let length = |value: f64| {
            format!("{value:.9e}").parse().ok().filter(|value| (1e-9..=1e12).contains(value))
        };
        Some(Self { x: length(x)?, y: length(y)?, z: z.and_then(length) })
    }
}

/// Micrometers in one `unit`, under the names that people and microscopes use.
pub(super) fn micrometers(unit: &str) -> Option<f64> {
    Some(match unit.trim().to_lowercase().as_str() {
        "pm" => 1e-6,
        "å" | "\\u00c5" | "angstrom" => 1e-4,
        "nm" | "nanometer" | "nanometers" => 1e-3,
        "um" | "µm" | "μm" | "\\u00b5m" | "micron" | "microns" | "micrometer" | "micrometers" => {
            1.0
        }
        "mm" | "millimeter" | "millimeters" => 1e3,
        "cm" => 1e4,
        "m" | "meter" => 1e6,
        _ => return None,
    })
}

impl FromStr for Spacing {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let numbers = text.trim().trim_end_matches(char::is_alphabetic);
            let unit = &text.trim()[numbers.len()..];
            let scale = if unit.is_empty() { 1.0 } else { micrometers(unit)? };
            let lengths =
                numbers.split(',').map(|part| Some(part.trim().parse::<f64>().ok()? * scale));
            match lengths.collect::<Option<Vec<_>>>()?[..] {
                [size] => Self::new(size, size, None),
                [x, y] => Self::new(x, y, None),
                [x, y, z] => Self::new(x, y, Some(z)).filter(|spacing| spacing.z.is_some()),
                _ => None,
            }
        };
        parse().ok_or_else(|| {
            format!(
                "{text:?} is not a spacing; give `size`, `x,y` or `x,y,z` above 0, with a decimal \
                 point, in micrometers or followed by nm, um or mm"
            )
        })
    }
}

impl fmt::Display for Spacing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.z {
            Some(z) => write!(f, "{},{},{z} um", self.x, self.y),
            None => write!(f, "{},{} um", self.x, self.y),
        }
    }
}

impl TryFrom<String> for Spacing {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Spacing> for String {
    fn from(spacing: Spacing) -> Self {
        spacing.to_string()
    }
}
