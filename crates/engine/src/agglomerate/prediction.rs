//! What the slice before says about a slice.

use super::Style;
use crate::labels::{Mark, Regions, Runs};

/// Its regions, moved with the image. One that has left the field has no pixels.
pub struct Prediction {
    pub regions: Regions,
    pub pasts: Vec<Past>,
    /// The slice before is a template, and so is right.
    pub is_drawn: bool,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Past {
    pub mark: Mark,
    /// From 0 for a newborn to 1 for a segment that the user drew.
    pub age: f32,
    /// From 0 to 255: how much of a line ran through it when it was drawn.
    pub lines: u8,
    /// Its last step beside the image's motion.
    pub velocity: [f32; 2],
    /// Its mean tone, from 0 to 1, if its slice had an image to trust.
    pub tone: Option<f32>,
}

impl Prediction {
    /// Says nothing.
    pub fn unknown(dim: (usize, usize)) -> Self {
        Self::still(&Runs::filled(dim, Mark::Unknown))
    }

    /// These marks where they are, with nothing known of their past.
    pub fn still(marks: &Runs<Mark>) -> Self {
        let (regions, marks) = marks.pieces();
        let pasts = marks.into_iter().map(|mark| Past { mark, ..Past::default() }).collect();
        Self { regions, pasts, is_drawn: false, style: Style::default() }
    }
}
