//! Where each pixel of a slice was on the slice before.

mod flow;
mod parallax;
mod shift;
mod stereo;

use std::ops::RangeInclusive;

use ndarray::Array2;

use self::flow::OpticalFlow;
pub use self::parallax::parallax;
use self::shift::shift_between;
pub(crate) use self::shift::{moments, pearson};
use self::stereo::disparities;
use crate::evidence::{Flag, PreparedSlice, Pyramid};
use crate::grid::{Id, Image};
use crate::labels::Runs;

/// OpticalFlow is smooth enough to move squares of this side as one.
const TILE: usize = 8;
/// Stereo matching leaves specks smaller than this along boundaries.
const SPECK: u32 = 12;

#[derive(Clone, Debug)]
pub struct Motion {
    /// Of the whole image, `[x, y]` in pixels.
    pub shift: [f32; 2],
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
        Self { shift: [0.0; 2], field: Displacement::Smooth(OpticalFlow::uniform([0.0; 2])) }
    }

    pub fn between(before: &Pyramid, after: &Pyramid) -> Self {
        let shift = shift_between(before, after);
        Self { shift, field: Displacement::Smooth(OpticalFlow::between(before, after, shift)) }
    }

    /// From any map of boundaries to a slice. A blank slice shows no motion.
    pub fn onto(before: &Pyramid, after: &PreparedSlice) -> Self {
        if after.flag == Some(Flag::Blank) {
            Self::still()
        } else {
            Self::between(before, &after.pyramid)
        }
    }

    /// Between the views of a stereo pair, whose [`parallax`] is `range`.
    pub fn stereo(
        [before, after]: [&Image; 2],
        labels: &Runs,
        range: RangeInclusive<isize>,
    ) -> Self {
        let moves = disparities(before, after, &labels.to_array(), range);
        let mean = moves.iter().map(|&step| f64::from(step)).sum::<f64>() / moves.len() as f64;
        Self { shift: [mean as f32, 0.0], field: Displacement::Disparities(moves) }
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
            Displacement::Smooth(flow) => flow.reversed(self.shift),
            Displacement::Disparities(_) => OpticalFlow::uniform(shift),
        };
        Self { shift, field: Displacement::Smooth(flow) }
    }

    /// The same on an image that is this many times as large. Disparities are of the image's own size.
    pub fn zoomed(&self, zoom: f32) -> Self {
        match &self.field {
            Displacement::Smooth(flow) => Self {
                shift: self.shift.map(|step| step * zoom),
                field: Displacement::Smooth(flow.zoomed(zoom)),
            },
            Displacement::Disparities(_) => self.clone(),
        }
    }

    /// The mean length of the moves, along the axes.
    pub fn typical(&self) -> f32 {
        match &self.field {
            Displacement::Smooth(flow) => flow.typical(),
            Displacement::Disparities(_) => self.longest(),
        }
    }

    /// The longest move along either axis, in pixels.
    pub fn longest(&self) -> f32 {
        match &self.field {
            Displacement::Smooth(flow) => flow.longest(),
            Displacement::Disparities(moves) => {
                moves.fold(0.0, |longest, &step| f32::from(step).abs().max(longest))
            }
        }
    }

    /// Moves a map of the slice before to where its content is now. The edge fills what comes into view.
    pub fn carry<T: Id>(&self, map: &Runs<T>) -> Runs<T> {
        Runs::new(self.carry_partly(&map.to_array(), [1.0; 2]).view())
    }

    /// Goes only that share of the way along each axis.
    pub fn carry_partly<T: Copy>(&self, map: &Array2<T>, shares: [f32; 2]) -> Array2<T> {
        let (height, width) = map.dim();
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
