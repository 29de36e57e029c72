//! Whether a template belongs to its slice.
//!
//! Its outline should lie on lines or edges of the image. A learned detector cannot tell, since it would have
//! learned from the mistake.

use super::Stack;
use crate::evidence::{girth, sample_points};
use crate::grid::{Image, Point};
use crate::labels::{Mark, Runs};

/// About this many points of the outline are looked at. With fewer than the second, nothing can be said.
const POINTS: usize = 2000;
const FEWEST_POINTS: usize = 100;
/// A fit is in standard deviations of the image's detail. Templates fit unrelated images by less than this.
const CHANCE: f32 = 0.2;
/// Another turn or slice must fit this many times better.
const CLEARLY: f32 = 1.3;
/// At most this many other slices are tried, the nearest first, and the two ends.
const OTHER_SLICES: usize = 200;

/// What is wrong with a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("has no boundary in it, so there is nothing to learn from")]
    Empty,
    #[error("fits its image better if it is {0}")]
    Turned(Turn),
    #[error("fits slice {0} better")]
    OtherSlice(usize),
    #[error("does not follow any line or edge of its image")]
    Unrelated,
    #[error(
        "has a background or is partial, and another is not, or the reverse. Each labels its own slices in its own way"
    )]
    Unlike,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Turn {
    #[error("flipped left to right")]
    Mirrored,
    #[error("flipped top to bottom")]
    Flipped,
    #[error("turned by 180 degrees")]
    Half,
    #[error("transposed")]
    Transposed,
    #[error("turned clockwise by 90 degrees")]
    Clockwise,
    #[error("turned counterclockwise by 90 degrees")]
    Counterclockwise,
    #[error("transposed and turned by 180 degrees")]
    Transversed,
}

impl Turn {
    /// Those after the third suit only a square.
    const ALL: [Self; 7] = {
        use Turn::{Clockwise, Counterclockwise, Flipped, Half, Mirrored, Transposed, Transversed};
        [Mirrored, Flipped, Half, Transposed, Clockwise, Counterclockwise, Transversed]
    };

    fn apply(self, Point { x, y }: Point, (height, width): (usize, usize)) -> Point {
        let (right, below) = (width - 1 - x, height - 1 - y);
        match self {
            Self::Mirrored => Point::new(right, y),
            Self::Flipped => Point::new(x, below),
            Self::Half => Point::new(right, below),
            Self::Transposed => Point::new(y, x),
            Self::Clockwise => Point::new(below, x),
            Self::Counterclockwise => Point::new(y, right),
            Self::Transversed => Point::new(below, right),
        }
    }
}

/// `image` is that of `slice`, or the first for a template of an unseen one.
pub fn misfit<S: Stack>(
    stack: &S,
    (slice, image): (Option<usize>, &Image),
    marks: &Runs<Mark>,
) -> Result<Option<Misfit>, S::Error> {
    let mut points = Vec::new();
    marks.for_each_border(|border| {
        points.extend(border.span.x.map(|x| Point::new(x, border.span.y)))
    });
    if points.len() < FEWEST_POINTS {
        return Ok(
            (points.is_empty() && !marks.ids().contains(&Mark::Unknown)).then_some(Misfit::Empty)
        );
    }
    let points = Vec::from_iter(points.iter().copied().step_by(points.len().div_ceil(POINTS)));
    let radius = (girth(marks).unwrap_or(0.0) / 12.0).clamp(1.0, 8.0) as usize;
    let (dim, own) = (image.dim(), fit(image, &points, radius));
    let turns = Turn::ALL.into_iter().take(if dim.0 == dim.1 { 7 } else { 3 }).map(|turn| {
        let turned = Vec::from_iter(points.iter().map(|&point| turn.apply(point, dim)));
        (fit(image, &turned, radius), Misfit::Turned(turn))
    });
    let mut rivals = Vec::from_iter(turns);
    let bar = CLEARLY * own.max(CHANCE) + CHANCE / 2.0;
    if let Some(slice) = slice {
        let mut others = Vec::from_iter((0..stack.slices()).filter(|&other| other != slice));
        others.sort_by_key(|other| other.abs_diff(slice));
        let ends = [0, stack.slices() - 1];
        let (mut best, is_turned) = (own, rivals.iter().any(|rival| rival.0 > bar));
        for (rank, other) in others.into_iter().enumerate() {
            // A template that fits, and fits its neighbors less, needs no more reading.
            if other.abs_diff(slice) > 1 && (is_turned || (own > 2.0 * CHANCE && best == own)) {
                break;
            }
            if rank < OTHER_SLICES || ends.contains(&other) {
                let found = fit(&stack.image(other)?, &points, radius);
                best = best.max(found);
                rivals.push((found, Misfit::OtherSlice(other)));
            }
        }
    }
    let best = rivals.into_iter().filter(|rival| rival.0 > bar).max_by(|a, b| a.0.total_cmp(&b.0));
    // An unseen slice may be anywhere near the first.
    Ok(best.map(|best| best.1).or((own < CHANCE && slice.is_some()).then_some(Misfit::Unrelated)))
}

/// How much more of a ridge, valley or slope the image has at these points than anywhere, at the best of two scales.
fn fit(image: &Image, points: &[Point], radius: usize) -> f32 {
    let (height, width) = image.dim();
    let planes = image.planes().to_slice().expect("standard layout");
    let at = |x: usize, y: usize| {
        let index = y.min(height - 1) * width + x.min(width - 1);
        planes[index..].iter().step_by(height * width).sum::<f32>()
    };
    let mean = |x: usize, y: usize| at(x, y) + at(x + 1, y) + at(x, y + 1) + at(x + 1, y + 1);
    let details = |Point { x, y }: Point| {
        let at_radius = |r: usize| {
            let [left, right] = [mean(x.saturating_sub(r), y), mean(x + r, y)];
            let [up, down] = [mean(x, y.saturating_sub(r)), mean(x, y + r)];
            [4.0 * mean(x, y) - (left + right + up + down), (right - left).hypot(down - up)]
        };
        [at_radius(radius), at_radius(2 * radius + 1)]
    };
    let [ours, usual]: [Vec<_>; 2] = [
        points.iter().map(|&point| details(point)).collect(),
        sample_points(image.dim()).map(|point| details(point.into())).collect(),
    ];
    let excess = |detail: usize| {
        let moments = |all: &[[[f32; 2]; 2]]| {
            let values =
                all.iter().map(|one| one.as_flattened()[detail]).filter(|value| value.is_finite());
            let values = ndarray::Array1::from_iter(values.map(f64::from));
            values.mean().map_or([0.0; 2], |mean| [mean, values.var(0.0)])
        };
        let ([ours, our_variance], [usual, variance]) = (moments(&ours), moments(&usual));
        let excess = ((ours - usual) / our_variance.midpoint(variance).sqrt().max(1e-30)) as f32;
        if detail.is_multiple_of(2) { excess.abs() } else { excess }
    };
    (0..4).map(excess).fold(0.0, f32::max)
}
