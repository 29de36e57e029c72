//! Places, sizes and ids.

mod geometry;

pub use geometry::{Point, Rect, Size};
