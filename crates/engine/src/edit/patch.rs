//! The part of a slice that an edit looks at.

use ndarray::{Array2, s};

use crate::agglomerate::{Belief, Context, FragmentGraph, Prediction};
use crate::cut::{Band, cut};
use crate::evidence::{
    Boundary, Detector, Effort, Lesson, PreparedSlice, Strength, squared_distances,
};
use crate::grid::{Point, Rect};
use crate::labels::{Mark, Partition, Regions, Runs};
use crate::{Cancel, Image, LabelMap};

pub struct Patch {
    /// Where it is in the slice.
    pub rect: Rect,
    pub labels: LabelMap,
    slice: PreparedSlice,
    pub strength: Strength,
}

impl Patch {
    /// The box around `spots` and a margin, with boundaries' look learned from the labels in it.
    pub fn around(spots: &[Point], margin: usize, labels: &LabelMap, image: &Image) -> Self {
        let rect = Rect::around(spots, margin, labels.dim().into());
        let labels =
            labels.slice(s![rect.rows(), rect.columns()]).as_standard_layout().into_owned();
        let image =
            Image::new(image.planes().slice(s![.., rect.rows(), rect.columns()]).to_owned());
        let marks = &Runs::from(&labels).map(Mark::Segment);
        let detector =
            Detector::learn(&[Lesson { image: &image, marks }], Boundary::Auto, Effort::Quick, 1.0);
        let slice = PreparedSlice::new(image, &detector);
        Self { rect, labels, strength: slice.strength().clone(), slice }
    }

    /// The detector's word on each pixel.
    pub fn belief(&self) -> Belief {
        Belief::plain(&self.slice)
    }

    /// The graph of these fragments of it.
    pub fn graph<'a>(
        &self,
        fragments: &Regions,
        belief: &Belief,
        prediction: &'a Prediction,
    ) -> FragmentGraph<'a> {
        let input = Context::alone(&self.slice, prediction).input();
        FragmentGraph::new(
            (fragments, &vec![false; fragments.count]),
            (&self.slice, belief),
            prediction,
            &input,
        )
    }

    /// Moves the boundaries of `edited` onto the image's, by at most `width`, and writes it to `slice`.
    /// Only boundaries within `radius` of what the edit changed are cut, and `pins` stay.
    pub fn commit(
        &self,
        edited: &LabelMap,
        [width, radius]: [usize; 2],
        pins: &[Point],
        slice: &mut LabelMap,
    ) {
        let (height, columns) = edited.dim();
        let changed =
            Array2::from_shape_fn(edited.dim(), |at| u8::from(edited[at] != self.labels[at]));
        let distances = squared_distances(&changed, radius);
        let mut partition = Partition::new(edited.view());
        let mut band = Band::new(&partition, &self.strength, Some(width as u32));
        // The rim joins the rest of the slice, unless it is the slice's own edge.
        let rim_rows =
            [(self.rect.rows().start > 0, 0), (self.rect.rows().end < slice.nrows(), height - 1)];
        let rim_columns = [
            (self.rect.columns().start > 0, 0),
            (self.rect.columns().end < slice.ncols(), columns - 1),
        ];
        for y in rim_rows.into_iter().filter_map(|(is_inner, y)| is_inner.then_some(y)) {
            band.pin((0..columns).map(|x| partition.pixel(Point::new(x, y))));
        }
        for x in rim_columns.into_iter().filter_map(|(is_inner, x)| is_inner.then_some(x)) {
            band.pin((0..height).map(|y| partition.pixel(Point::new(x, y))));
        }
        band.pin(pins.iter().map(|&pin| partition.pixel(pin)));
        band.focus(distances.mapv(|squared| usize::from(squared) <= radius * radius));
        cut(&mut partition, &band, &Cancel::default()).expect("nobody cancels an edit");
        slice.slice_mut(s![self.rect.rows(), self.rect.columns()]).assign(&partition.to_labels());
    }
}
