//! Where each pixel of a slice was on the slice before.

mod flow;
mod matched;
mod parallax;
mod pose;
mod search;
mod shift;
mod stereo;

use ndarray::Array2;

use self::flow::OpticalFlow;
pub use self::matched::{Matched, Reference};
use self::parallax::parallax;
pub use self::pose::Pose;
use self::shift::shift_between;
pub(crate) use self::shift::{moments, pearson};
use self::stereo::{disparities, nearest_plane};
use crate::evidence::{Pyramid, sample_points};
use crate::grid::{Id, Image};
use crate::labels::Runs;

/// Flow is smooth enough to move squares of this side as one.
const TILE: usize = 8;
/// Stereo matching leaves specks smaller than this along boundaries.
const SPECK: u32 = 12;
/// Disparities can bend to anything, so they must leave less than this share of an ordinary step's mismatch.
const STEREO_MISMATCH: f32 = 0.7;
/// Over shorter moves, the edge is a fair guess at what comes into view.
const GUESSABLE: f32 = 12.0;

#[derive(Clone, Debug)]
pub struct Motion {
    /// Of the whole image, `[x, y]` in pixels.
    pub shift: [f32; 2],
    /// What came before the field, if the stage jumped.
    pose: Option<Pose>,
    field: Displacement,
}

#[derive(Clone, Debug)]
enum Displacement {
    Smooth(OpticalFlow),
    /// How far to the right each pixel has come.
    Disparities(Array2<i16>),
}

impl Motion {
    pub fn still() -> Self {
        Self {
            shift: [0.0; 2],
            pose: None,
            field: Displacement::Smooth(OpticalFlow::uniform([0.0; 2])),
        }
    }

    pub fn between(before: &Pyramid, after: &Pyramid) -> Self {
        let shift = shift_between(before, after);
        Self {
            shift,
            pose: None,
            field: Displacement::Smooth(OpticalFlow::between(before, after, shift)),
        }
    }

    /// The same after `pose`.
    fn posed(pose: Pose, before: &Pyramid, after: &Pyramid) -> Self {
        let rest =
            Self::between(&Pyramid::new(pose.carry_partly(before.strength(), [1.0; 2])), after);
        let shift = [0, 1].map(|axis| rest.shift[axis] + pose.to[axis] - pose.from[axis]);
        Self { shift, pose: Some(pose), ..rest }
    }

    pub fn pose(&self) -> Option<Pose> {
        self.pose
    }

    /// Between the views of a stereo pair, of which the first has these labels.
    pub fn stereo(pair: [&Image; 2], labels: &Runs) -> Self {
        let reach = (labels.dim().1 as isize / 4).clamp(1, 256);
        Self::over(pair, labels, parallax(pair[0], pair[1]).unwrap_or(-reach..=reach))
    }

    /// The same, if they show parallax and it explains them better than `ordinary` does, or a stretch along x.
    pub fn stereo_if_better(pair: [&Image; 2], labels: &Runs, ordinary: &Self) -> Option<Self> {
        let stereo = Self::over(pair, labels, parallax(pair[0], pair[1])?);
        let [before, after] = pair.map(|image| image.plane(image.channels() / 2).to_owned());
        let mismatch = |motion: &Self| {
            let carried = motion.carry_partly(&before, [1.0; 2]);
            let errors = sample_points(after.dim()).map(|at| (carried[at] - after[at]).abs());
            errors.filter(|error| error.is_finite()).sum::<f32>()
        };
        let Displacement::Disparities(moves) = &stereo.field else { return None };
        let stretch =
            Self { field: Displacement::Disparities(nearest_plane(moves)), ..Self::still() };
        let least = mismatch(ordinary).min(mismatch(&stretch));
        (mismatch(&stereo) < STEREO_MISMATCH * least).then_some(stereo)
    }

    fn over(
        [before, after]: [&Image; 2],
        labels: &Runs,
        range: std::ops::RangeInclusive<isize>,
    ) -> Self {
        let moves = disparities(before, after, &labels.to_array(), range);
        let mean = moves.iter().map(|&step| f64::from(step)).sum::<f64>() / moves.len() as f64;
        Self { shift: [mean as f32, 0.0], pose: None, field: Displacement::Disparities(moves) }
    }

    /// How far a carried boundary can be off, where that is known. Stereo matching places a
    /// boundary better than the image's edges do.
    pub fn precision(&self) -> Option<u32> {
        matches!(self.field, Displacement::Disparities(_)).then_some(1)
    }

    /// The labels that [`Self::carry`] gave, as a result of their own.
    pub fn settle(carried: &Runs) -> Runs {
        carried.without_specks(SPECK)
    }

    /// The way back. Exact for a shift, and close for smooth flow.
    pub fn reversed(&self) -> Self {
        let shift = self.shift.map(|step| -step);
        let flow = match &self.field {
            Displacement::Smooth(_) if self.pose.is_some() => OpticalFlow::uniform([0.0; 2]),
            Displacement::Smooth(flow) => flow.reversed(self.shift),
            Displacement::Disparities(_) => OpticalFlow::uniform(shift),
        };
        Self { shift, pose: self.pose.map(Pose::reversed), field: Displacement::Smooth(flow) }
    }

    /// The same on an image that is this many times as large. Disparities are of the image's own size.
    pub fn zoomed(&self, zoom: f32) -> Self {
        match &self.field {
            Displacement::Smooth(flow) => Self {
                shift: self.shift.map(|step| step * zoom),
                pose: self.pose.map(|pose| pose.scaled(zoom)),
                field: Displacement::Smooth(flow.zoomed(zoom)),
            },
            Displacement::Disparities(_) => self.clone(),
        }
    }

    /// The mean length of the moves, along the axes.
    pub fn typical(&self) -> f32 {
        match &self.field {
            Displacement::Smooth(flow) => flow.typical() + self.pose.map_or(0.0, Pose::longest),
            Displacement::Disparities(_) => self.longest(),
        }
    }

    /// The longest move along either axis, in pixels.
    pub fn longest(&self) -> f32 {
        match &self.field {
            Displacement::Smooth(flow) => flow.longest() + self.pose.map_or(0.0, Pose::longest),
            Displacement::Disparities(moves) => {
                moves.fold(0.0, |longest, &step| f32::from(step).abs().max(longest))
            }
        }
    }

    /// Moves a map of the slice before to where its content is now. The edge fills what comes into view.
    pub fn carry<T: Id>(&self, map: &Runs<T>) -> Runs<T> {
        Runs::new(self.carry_partly(&map.to_array(), [1.0; 2]).view())
    }

    /// Whether each pixel was in view before, unless so little is new that it does not matter.
    pub fn was_in_view(&self, (height, width): (usize, usize)) -> Option<Array2<bool>> {
        let is_inner = |at: usize, side: usize| (1..side - 1).contains(&at);
        let inner = || {
            Array2::from_shape_fn((height, width), |(y, x)| {
                is_inner(y, height) && is_inner(x, width)
            })
        };
        let whole = self.pose.map_or(self.shift[0].abs().max(self.shift[1].abs()), Pose::longest);
        (whole > GUESSABLE).then(|| self.carry_partly(&inner(), [1.0; 2]))
    }

    /// With 0 for what comes into view, if that is much.
    pub fn carry_in_view(&self, map: &Array2<u8>) -> Array2<u8> {
        let mut carried = self.carry_partly(map, [1.0; 2]);
        if let Some(was_seen) = self.was_in_view(map.dim()) {
            carried.zip_mut_with(&was_seen, |value, &was_seen| *value *= u8::from(was_seen));
        }
        carried
    }

    /// Goes only that share of the way along each axis.
    pub fn carry_partly<T: Copy>(&self, map: &Array2<T>, shares: [f32; 2]) -> Array2<T> {
        let posed = self.pose.map(|pose| pose.carry_partly(map, shares));
        let (map, (height, width)) = (posed.as_ref().unwrap_or(map), map.dim());
        let flow = match &self.field {
            Displacement::Smooth(flow) => flow,
            Displacement::Disparities(moves) => {
                return Array2::from_shape_fn(map.dim(), |(y, x)| {
                    let step = (f32::from(moves[[y, x]]) * shares[0]).round() as isize;
                    map[[y, x.saturating_add_signed(-step).min(width - 1)]]
                });
            }
        };
        let source = map.as_slice().expect("standard layout");
        let mut carried = Vec::with_capacity(height * width + TILE);
        let mut steps = Vec::new();
        for y in 0..height {
            if y % TILE == 0 {
                steps.clear();
                steps.extend((0..width).step_by(TILE).map(|x| {
                    let step = flow.at((x + TILE / 2) as f32, (y + TILE / 2) as f32);
                    [0, 1].map(|axis| (step[axis] * shares[axis]).round() as isize)
                }));
            }
            for (tile, &[dx, dy]) in steps.iter().enumerate() {
                let row = &source[y.saturating_add_signed(-dy).min(height - 1) * width..][..width];
                let x = (tile * TILE) as isize - dx;
                let inside =
                    usize::try_from(x).ok().and_then(|x| row.get(x..)?.first_chunk::<TILE>());
                match inside {
                    Some(pixels) => carried.extend_from_slice(pixels),
                    None => carried.extend(
                        (x..x + TILE as isize)
                            .map(|x| row[x.clamp(0, width as isize - 1) as usize]),
                    ),
                }
            }
            carried.truncate((y + 1) * width);
        }
        Array2::from_shape_vec((height, width), carried).expect("a value for each pixel")
    }
}
