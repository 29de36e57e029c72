//! Where each pixel of a slice was on the slice before.

use ndarray::Array2;

use super::Pyramid;
use super::flow::Flow;
use crate::partition::Runs;

/// Flow is smooth enough to move squares of this side as one.
const TILE: usize = 8;

#[derive(Clone, Debug)]
pub struct Motion {
    /// Of the whole image, `[x, y]` in pixels.
    pub shift: [f32; 2],
    flow: Flow,
}

impl Motion {
    pub fn still() -> Self {
        Self { shift: [0.0; 2], flow: Flow::uniform([0.0; 2]) }
    }

    pub fn between(before: &Pyramid, after: &Pyramid) -> Self {
        let shift = after.shift_from(before);
        Self { shift, flow: Flow::between(before, after, shift) }
    }

    pub fn reversed(&self) -> Self {
        Self { shift: self.shift.map(|step| -step), flow: self.flow.reversed(self.shift) }
    }

    /// The longest move along either axis, in pixels.
    pub fn reach(&self) -> f32 {
        self.flow.reach()
    }

    /// Moves a map of the slice before to where its content is now. The edge fills what comes into view.
    pub fn carry(&self, map: &Runs) -> Runs {
        Runs::new(self.carry_partly(&map.to_array(), [1.0; 2]).view())
    }

    /// Goes only that share of the way along each axis.
    pub fn carry_partly<T: Copy>(&self, map: &Array2<T>, shares: [f32; 2]) -> Array2<T> {
        let (height, width) = map.dim();
        let source = map.as_slice().expect("standard layout");
        let mut carried = Vec::with_capacity(height * width + TILE);
        let mut steps = Vec::new();
        for y in 0..height {
            if y % TILE == 0 {
                steps.clear();
                steps.extend((0..width).step_by(TILE).map(|x| {
                    let step = self.flow.at((x + TILE / 2) as f32, (y + TILE / 2) as f32);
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
