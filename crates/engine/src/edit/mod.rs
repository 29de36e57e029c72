//! Labels one image from clicks, and corrects a labeled one by hand.
//!
//! Both [`agglomerate`](crate::agglomerate) fragments, and then [`cut`](crate::cut).

mod clicks;
mod corrections;
mod grow;
mod patch;
mod proposal;
mod stroke;
mod territory;
#[cfg(test)]
mod tests;
mod voronoi;

pub use clicks::{Click, Segmented, Settings, Start, check_points, segment};
pub use corrections::{Edit, Edited, apply};
pub use proposal::Proposal;

use crate::grid::{Label, Point, Size};

/// Why points or an edit cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(
        "the point ({x}, {y}) is outside the image, which is {width} x {height}; x is the column, and both count from 0"
    )]
    Outside { x: u32, y: u32, width: usize, height: usize },
    #[error("the pixel ({x}, {y}) has two labels, {first} and {second}")]
    TwoLabels { x: u32, y: u32, first: Label, second: Label },
    #[error("both points are in segment {0}; pick one point in each of the two segments")]
    SameSegment(Label),
    #[error("the slice has only one segment")]
    OnlySegment,
    #[error(
        "the stroke does not cut a segment in two; draw it from one side of the segment to the other"
    )]
    NothingCut,
    #[error("no boundary near the point can move there without removing a segment or a contact")]
    NothingToPull,
    #[error("the segment at that point is too small to hold another")]
    NoRoom,
    #[error("every id up to 4294967295 has been used")]
    NoIdsLeft,
}

/// The point at `[x, y]`, as users send it.
fn inside([x, y]: [u32; 2], size: Size) -> Result<Point, Error> {
    let (point, Size { width, height }) = (Point::new(x as usize, y as usize), size);
    if size.contains(point) { Ok(point) } else { Err(Error::Outside { x, y, width, height }) }
}
