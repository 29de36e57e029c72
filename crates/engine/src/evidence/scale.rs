//! The scale to work at, so that results do not depend on the magnification.

use super::statistics::quantile;
use crate::grid::{Image, Region, resized};
use crate::labels::{Mark, Runs};

/// The networks are fitted to segments whose girth is in this range. Others are resampled into it.
const USUAL: [f32; 2] = [17.0, 34.0];
/// A small change is not worth the blur that it brings.
const NEGLIGIBLE: f32 = 1.15;
const LARGEST_ZOOM: f32 = 2.0;
/// No slice is enlarged beyond this many pixels, or reduced to a side below this.
const MOST_PIXELS: f32 = (16 << 20) as f32;
const SHORTEST_SIDE: f32 = 64.0;

/// The girth of the typical segment, or None if there is none.
///
/// A girth is five times the area over the outline in pixel sides: a disc's diameter and a quarter. Half
/// of all the outlines' length belongs to segments of a smaller girth, so that specks count for little.
pub fn girth(marks: &Runs<Mark>) -> Option<f32> {
    let (pieces, marks) = marks.pieces();
    let (areas, mut outlines) = (pieces.areas(), vec![0usize; pieces.count]);
    pieces.map.for_each_border(|border| {
        border.ids.into_iter().for_each(|piece| outlines[piece] += border.span.x.len())
    });
    let segments = Region::all(pieces.count)
        .filter(|&piece| marks[piece].label().is_some() && outlines[piece] > 0);
    let votes = |piece: Region| {
        std::iter::repeat_n(
            5.0 * areas[piece] as f32 / outlines[piece] as f32,
            outlines[piece].div_ceil(8),
        )
    };
    let mut girths: Vec<f32> = segments.flat_map(votes).collect();
    (!girths.is_empty()).then(|| quantile(&mut girths, 0.5))
}

/// Working pixels for each of the image's, along an axis.
pub fn zoom_for(girth: f32, (height, width): (usize, usize)) -> f32 {
    let zoom = girth.clamp(USUAL[0], USUAL[1]) / girth;
    let largest = LARGEST_ZOOM.min((MOST_PIXELS / (height * width) as f32).sqrt()).max(1.0);
    let zoom = zoom.clamp((SHORTEST_SIDE / height.min(width) as f32).min(1.0), largest);
    if zoom.max(zoom.recip()) < NEGLIGIBLE { 1.0 } else { zoom }
}

pub fn zoomed_dim((height, width): (usize, usize), zoom: f32) -> (usize, usize) {
    [height, width].map(|side| ((side as f32 * zoom).round() as usize).max(1)).into()
}

pub fn zoomed(image: &Image, zoom: f32) -> Image {
    let dim = zoomed_dim(image.dim(), zoom);
    if dim == image.dim() {
        return image.clone();
    }
    let planes: Vec<_> =
        (0..image.channels()).map(|channel| resized(image.plane(channel), dim)).collect();
    let views: Vec<_> = planes.iter().map(|plane| plane.view()).collect();
    Image::new(ndarray::stack(ndarray::Axis(0), &views).expect("planes of one size"))
}

/// A plane of bytes at another size.
pub fn resized_bytes(plane: &ndarray::Array2<u8>, dim: (usize, usize)) -> ndarray::Array2<u8> {
    if plane.dim() == dim {
        return plane.clone();
    }
    resized(plane.mapv(f32::from).view(), dim).mapv(|value| (value + 0.5) as u8)
}
