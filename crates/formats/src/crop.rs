//! The part of each image that the user asks for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// As text it is `x,y,width,height` in pixels, or `none`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Crop {
    None,
    Box { x: u32, y: u32, width: u32, height: u32 },
}

impl FromStr for Crop {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Result<Vec<u32>, _> =
            text.split(',').map(|part| part.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[x, y, width, height]) if width > 0 && height > 0 => {
                Ok(Self::Box { x, y, width, height })
            }
            _ if text == "none" => Ok(Self::None),
            _ => {
                Err(format!("{text:?} is not a crop; give `x,y,width,height` in pixels, or `none`"))
            }
        }
    }
}

impl fmt::Display for Crop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Box { x, y, width, height } => write!(f, "{x},{y},{width},{height}"),
        }
    }
}

impl TryFrom<String> for Crop {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Crop> for String {
    fn from(crop: Crop) -> Self {
        crop.to_string()
    }
}
