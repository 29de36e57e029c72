//! A lesson in how a template's objects look once they crowd, which a young colony does not show.
//!
//! Light adds up, so an image is roughly its objects' mask under one blur with a glow or halo. That blur is fitted
//! to the template. Copies of the objects are then pushed together and drawn with it, each with its own texture.

use ndarray::{Array1, Array2, Array3, ArrayView2, Zip, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::distance::squared_distances;
use super::learn::Lesson;
use crate::grid::{Image, Label, Point, Rect, gaussian};
use crate::labels::{Mark, Runs};

/// The side of the part of the template that is copied from, and of the crowd.
const SIDE: usize = 224;
/// The crowd brings the lessons up to this many objects. A template with more shows crowding itself.
const OBJECTS: usize = 30;
/// Within this many pixels of an object the background has that object's own edge in it.
const RIM: usize = 4;
/// The blur is a sum of Gaussians of these widths.
const WIDTHS: [f32; 5] = [1.0, 2.5, 6.0, 12.0, 24.0];
const SWEEPS: usize = 300;
/// Each object takes the place nearest to the middle, of those that this many directions offer.
const DIRECTIONS: usize = 6;

/// None unless some object is whole.
pub fn crowd(lesson: &Lesson<'_>) -> Option<(Image, Runs<Mark>)> {
    let count = OBJECTS.checked_sub(lesson.marks.ids().len())?;
    let (rect, objects) = originals(lesson.marks)?;
    let (window, mut random) =
        (s![rect.rows(), rect.columns()], Xoshiro256PlusPlus::seed_from_u64(1));
    let marks = lesson.marks.to_array().slice_move(window);
    let is_clear = far_from(marks.mapv(|mark| mark != Mark::Background));
    let spare: Vec<_> = is_clear.indexed_iter().filter(|one| *one.1).collect();
    // For each pixel of the crowd: its object, and the pixel whose texture it has.
    let mut pixels = Array2::from_shape_fn((SIDE, SIDE), |(y, x)| {
        let at = (y % marks.nrows(), x % marks.ncols());
        let at = Some(at).filter(|&at| is_clear[at]);
        (0, at.or_else(|| Some(spare.choose(&mut random)?.0)).unwrap_or_default().into())
    });
    for id in 1..=count as u32 {
        let (object, gap) = (objects.choose(&mut random)?, random.random_range(0..3));
        let angles = [(); DIRECTIONS].map(|()| random.random_range(0.0..std::f32::consts::TAU));
        let places = angles.into_iter().filter_map(|angle| first_room(object, &pixels, angle, gap));
        let Some((_, place)) = places.min_by_key(|(steps, _)| *steps) else { continue };
        placed(object, place).zip(object).for_each(|(at, &from)| pixels[at] = (id, from));
    }
    let before = blurs(marks.mapv(|mark| f32::from(mark.label().is_some())));
    let after = blurs(pixels.mapv(|(id, _)| f32::from(id > 0)));
    let mut planes = Array3::zeros((lesson.image.channels(), SIDE, SIDE));
    for (channel, mut out) in planes.outer_iter_mut().enumerate() {
        let plane = lesson.image.plane(channel).slice_move(window);
        let weights = least_squares(&before, plane, marks.view());
        for ((at, out), &(_, from)) in out.indexed_iter_mut().zip(&pixels) {
            let change = |i: usize| weights[i] * (after[i][at] - before[i][from.index()]);
            *out = plane[from.index()] + (0..WIDTHS.len()).map(change).sum::<f32>();
        }
    }
    let is_clear = far_from(pixels.mapv(|(id, _)| id > 0));
    let marks = Zip::from(&pixels).and(&is_clear).map_collect(|&(id, _), &is_clear| match id {
        0 if is_clear => Mark::Unknown,
        0 => Mark::Background,
        id => Mark::Segment(Label(id)),
    });
    Some((Image::new(planes), Runs::from(&marks)))
}

fn far_from(mask: Array2<bool>) -> Array2<bool> {
    squared_distances(&mask.mapv(u8::from), RIM).mapv(|squared| usize::from(squared) > RIM * RIM)
}

/// A part of the template around one of its objects, and the pixels there of each object that is whole.
fn originals(marks: &Runs<Mark>) -> Option<(Rect, Vec<Vec<Point>>)> {
    let mut on_objects = Vec::new();
    marks.for_each(|mark, span| on_objects.extend(mark.label().map(|_| span.ends()[0])));
    let rect =
        Rect::around(&[*on_objects.get(on_objects.len() / 2)?], SIDE / 2, marks.dim().into());
    let (pieces, marks) =
        Runs::new(marks.to_array().slice(s![rect.rows(), rect.columns()])).pieces();
    let mut objects = Vec::from_iter(marks.iter().map(|mark| mark.label().map(|_| Vec::new())));
    pieces.map.for_each(|piece, span| match &mut objects[piece] {
        object if span.touches_edge(rect.size.dim()) => *object = None,
        object => object
            .iter_mut()
            .for_each(|all| all.extend(span.x.clone().map(|x| Point::new(x, span.y)))),
    });
    Some((rect, objects.into_iter().flatten().collect()))
}

/// `(row, column)` of each of its pixels, when the middle one is at `[x, y]`. They may be beyond the edge.
fn placed(object: &[Point], [x, y]: [f32; 2]) -> impl Iterator<Item = (usize, usize)> {
    object.iter().map(move |&point| {
        let [dx, dy] = object[object.len() / 2].toward(point);
        ((y + dy) as isize as usize, (x + dx) as isize as usize)
    })
}

/// Going out from the middle: how far it is until the object has had room for more than `gap` steps, and where.
fn first_room(
    object: &[Point],
    pixels: &Array2<(u32, Point)>,
    angle: f32,
    gap: usize,
) -> Option<(usize, [f32; 2])> {
    let place = |steps: usize| {
        [angle.cos(), angle.sin()].map(|part| (SIDE as f32 / 2.0 + part * steps as f32).round())
    };
    let has_room =
        |place| placed(object, place).all(|at| pixels.get(at).is_some_and(|one| one.0 == 0));
    (0..SIDE / 2).map(|steps| (steps, place(steps))).filter(|one| has_room(one.1)).nth(gap)
}

fn blurs(mask: Array2<f32>) -> [Array2<f32>; WIDTHS.len()] {
    WIDTHS.map(|width| gaussian(mask.view(), width))
}

/// The weights with which `blurs` and a constant add up nearest to `plane`, where it is known.
fn least_squares(
    blurs: &[Array2<f32>; WIDTHS.len()],
    plane: ArrayView2<'_, f32>,
    marks: ArrayView2<'_, Mark>,
) -> Array1<f32> {
    let known =
        plane.indexed_iter().filter(|&(at, value)| value.is_finite() && marks[at] != Mark::Unknown);
    let row = |(at, &value): (_, &f32)| blurs.iter().map(move |blur| blur[at]).chain([1.0, value]);
    let rows = Array1::from_iter(known.step_by(3).flat_map(row).map(f64::from));
    let (terms, count) = (WIDTHS.len() + 1, rows.len() / (WIDTHS.len() + 2));
    let rows = rows.into_shape_with_order((count, terms + 1)).expect("whole rows");
    let (sums, mut weights) = (rows.t().dot(&rows), Array1::<f64>::zeros(terms));
    // Gauss-Seidel on the normal equations, starting with the constant.
    for i in (0..terms).rev().cycle().take(SWEEPS * terms) {
        weights[i] +=
            (sums[[i, terms]] - sums.slice(s![i, ..terms]).dot(&weights)) / (sums[[i, i]] + 1e-9);
    }
    weights.mapv(|weight| weight as f32)
}
