//! What the reader of each format gives: one plane of values.

use crate::read::{Format, Pixels};
use crate::{Error, ErrorKind};

pub(super) struct TemplatePlane {
    pub pixels: Pixels,
    pub format: Format,
    pub warnings: Vec<String>,
}

pub(super) fn more_than_one(count: usize, things: &str) -> Error {
    ErrorKind::Ambiguous.because(format!("it holds {count} {things}; send the labels of one slice"))
}
