//! A shift, turn and zoom of the whole image.

use ndarray::Array2;

/// Says where each point was before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// By how much the content has turned, clockwise in radians, and grown.
    pub turn: f32,
    pub zoom: f32,
    /// One point as `[x, y]`, before and now.
    pub from: [f32; 2],
    pub to: [f32; 2],
}

impl Pose {
    /// Gives the place before of each place now.
    pub fn source(self) -> impl Fn([f32; 2]) -> [f32; 2] {
        let (sin, cos) = self.turn.sin_cos();
        move |[x, y]| {
            let [x, y] = [x - self.to[0], y - self.to[1]].map(|part| part / self.zoom);
            [self.from[0] + cos * x + sin * y, self.from[1] + cos * y - sin * x]
        }
    }

    pub fn reversed(self) -> Self {
        Self { turn: -self.turn, zoom: self.zoom.recip(), from: self.to, to: self.from }
    }

    /// The same on an image that is this many times as large.
    pub fn scaled(self, scale: f32) -> Self {
        let [from, to] = [self.from, self.to].map(|point| point.map(|at| at * scale));
        Self { from, to, ..self }
    }

    /// The longest move within an image whose middle is `to`.
    pub fn longest(self) -> f32 {
        let (source, [x, y]) = (self.source(), self.to.map(|at| 2.0 * at));
        let moves = [[0.0, 0.0], [x, 0.0], [0.0, y], [x, y]]
            .map(|corner| (source(corner)[0] - corner[0]).hypot(source(corner)[1] - corner[1]));
        moves.into_iter().fold(0.0, f32::max)
    }

    /// Goes that share of the way along each axis. The edge fills what comes into view.
    pub fn carry_partly<T: Copy>(self, map: &Array2<T>, shares: [f32; 2]) -> Array2<T> {
        let (source, sides) = (self.source(), [map.ncols(), map.nrows()]);
        Array2::from_shape_fn(map.dim(), |(y, x)| {
            let now = [x, y].map(|at| at as f32 + 0.5);
            let before = source(now);
            let [x, y] = [0, 1].map(|axis| {
                ((now[axis] + shares[axis] * (before[axis] - now[axis])) as usize)
                    .min(sides[axis] - 1)
            });
            map[[y, x]]
        })
    }
}
