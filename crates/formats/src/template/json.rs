//! Parses JSON within a limit on memory, since a short text can make a large tree.

use serde::Deserialize;
use serde_json::Value;

use super::shapes::malformed;
use crate::{ErrorKind, Frame, Result};

const FREE_BYTES: usize = 192 << 20;
const BYTES_A_PIXEL: usize = 32;

/// Roughly the bytes that each `,`, `[` and `{` come to, in a tree and in shapes.
const IN_A_TREE: [usize; 3] = [48, 96, 640];
const IN_SHAPES: [usize; 3] = [16, 32, 96];

#[derive(Clone, Copy)]
pub(super) struct Parser {
    limit: usize,
}

impl Parser {
    /// For a text that is parsed whole or in parts, and kept as shapes.
    pub fn new(text: &str, frame: Frame) -> Result<Self> {
        let (height, width) = frame.whole_dim();
        let parser = Self { limit: FREE_BYTES + BYTES_A_PIXEL * height * width };
        parser.admit(text, IN_SHAPES)?;
        Ok(parser)
    }

    pub fn tree(self, text: &str) -> Result<Value> {
        self.admit(text, IN_A_TREE)?;
        self.parts(text)
    }

    /// `T` only points into the text.
    pub fn parts<'a, T: Deserialize<'a>>(self, text: &'a str) -> Result<T> {
        serde_json::from_str(text).map_err(|error| malformed(&format!("it is not JSON: {error}")))
    }

    fn admit(self, text: &str, [comma, list, object]: [usize; 3]) -> Result<()> {
        let size = |byte| match byte {
            b',' => comma,
            b'[' => list,
            b'{' => object,
            _ => 0,
        };
        if text.bytes().map(size).sum::<usize>() > self.limit {
            let message = "it has too many points for images of this size; send the shapes of one \
                           slice, or a label image";
            return Err(ErrorKind::TooLarge.because(message));
        }
        Ok(())
    }
}
