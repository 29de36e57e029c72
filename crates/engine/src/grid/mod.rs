//! Places, sizes, ids and images: the types that every engine shares.

mod blur;
mod framed;
mod geometry;
mod ids;
mod image;
mod neighborhood;

pub use blur::{Beyond, blur_axis, gaussian, resized};
pub use framed::{EAST, FramedGrid, Mask, Pixel, SOUTH, opposite};
pub use geometry::{Point, Rect, Size};
pub use ids::{Id, Label, LabelMap, Region, pair};
pub use image::{ChannelError, Image, flat, flat_mut};
pub use neighborhood::{Neighborhood, SIDES};
