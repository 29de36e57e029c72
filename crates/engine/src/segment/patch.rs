//! The part of a slice that an edit looks at.

use std::ops::Range;

use ndarray::{Array2, s};

use crate::evidence::{Detector, Effort, Exposure, Strength, squared_distances};
use crate::partition::{Partition, Runs};
use crate::propagate::cut::{Band, cut};
use crate::propagate::relabel::Evidence;
use crate::{Cancel, Image, LabelMap};

/// `[x, y]`.
pub type Spot = [usize; 2];

pub struct Patch {
    rows: Range<usize>,
    columns: Range<usize>,
    pub labels: LabelMap,
    image: Image,
    exposure: Exposure,
    pub strength: Strength,
}

impl Patch {
    /// The box around `spots` and a margin, with boundaries' look learned from the labels in it.
    pub fn around(spots: &[Spot], margin: usize, labels: &LabelMap, image: &Image) -> Self {
        let [columns, rows] = [(0, labels.ncols()), (1, labels.nrows())].map(|(axis, side)| {
            let places = spots.iter().map(|spot| spot[axis]);
            let (low, high) = (places.clone().min().unwrap_or(0), places.max().unwrap_or(0));
            low.saturating_sub(margin)..(high + margin + 1).min(side)
        });
        let labels =
            labels.slice(s![rows.clone(), columns.clone()]).as_standard_layout().into_owned();
        let image =
            Image::new(image.planes().slice(s![.., rows.clone(), columns.clone()]).to_owned());
        let exposure = Exposure::of(&image);
        let detector = Detector::learn(&image, &exposure, &Runs::new(labels.view()), Effort::Quick);
        let strength = detector.strength(&image, &exposure);
        Self { rows, columns, labels, image, exposure, strength }
    }

    /// A spot of the slice, in the patch.
    pub fn local(&self, [x, y]: Spot) -> Spot {
        [x - self.columns.start, y - self.rows.start]
    }

    pub fn evidence(&self) -> Evidence<'_> {
        Evidence { image: &self.image, exposure: &self.exposure, strength: &self.strength }
    }

    /// Moves the boundaries of `edited` onto the image's, by at most `width`, and writes it to `slice`.
    /// Only boundaries within `reach` of what the edit changed are cut, and `pins` stay.
    pub fn commit(
        &self,
        edited: &LabelMap,
        [width, reach]: [usize; 2],
        pins: &[Spot],
        slice: &mut LabelMap,
    ) {
        let (height, columns) = edited.dim();
        let changed =
            Array2::from_shape_fn(edited.dim(), |at| u8::from(edited[at] != self.labels[at]));
        let distances = squared_distances(&changed, reach);
        let mut partition = Partition::new(edited.view());
        let mut band = Band::new(&partition, &self.strength, Some(width as u32));
        // The rim joins the rest of the slice, unless it is the slice's own edge.
        let rim_rows = [(self.rows.start > 0, 0), (self.rows.end < slice.nrows(), height - 1)];
        let rim_columns =
            [(self.columns.start > 0, 0), (self.columns.end < slice.ncols(), columns - 1)];
        for y in rim_rows.into_iter().filter_map(|(is_inner, y)| is_inner.then_some(y)) {
            band.pin((0..columns).map(|x| partition.pixel(x, y)));
        }
        for x in rim_columns.into_iter().filter_map(|(is_inner, x)| is_inner.then_some(x)) {
            band.pin((0..height).map(|y| partition.pixel(x, y)));
        }
        band.pin(pins.iter().map(|&[x, y]| partition.pixel(x, y)));
        band.focus(distances.mapv(|squared| usize::from(squared) <= reach * reach));
        cut(&mut partition, &band, &Cancel::default()).expect("nobody cancels an edit");
        slice.slice_mut(s![self.rows.clone(), self.columns.clone()]).assign(&partition.to_labels());
    }
}
