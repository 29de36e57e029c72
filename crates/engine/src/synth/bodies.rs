//! Ellipsoids, blocks and rods, and the map that they make where they meet a slice.

use ndarray::Array2;
use rustc_hash::FxHashMap;

use crate::{Label, LabelMap};

/// In a tiling, a body claims pixels up to this many times its own size away.
pub(super) const CLAIM: f32 = 2.6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    pub id: Label,
    pub center: [f32; 3],
    /// Its axes, each divided by its length.
    pub axes: [[f32; 3]; 3],
    /// How far it reaches along x, y and z.
    pub extent: [f32; 3],
    /// Its typical radius.
    pub radius: f32,
    /// The straight half of a rod, in lengths of its first axis.
    pub shaft: f32,
    /// From 0 for round to 1 for flat faces.
    pub facets: f32,
    /// The share of its width that it has lost at its middle, as a cell does before it divides.
    pub waist: f32,
}

/// How bodies share a slice.
#[derive(Clone, Copy)]
pub(super) enum Sharing {
    /// Each keeps its own shape, on a background.
    Apart,
    /// They fill it. From 0 to 1, large ones bulge ever more around small ones.
    Tiling(f32),
}

impl Body {
    /// `directions` are at right angles, and of length 1.
    pub fn new(
        id: Label,
        center: [f32; 3],
        directions: [[f32; 3]; 3],
        lengths: [f32; 3],
        shaft: f32,
        facets: f32,
    ) -> Self {
        let extent = std::array::from_fn(|along| {
            let squares = (0..3).map(|axis| (directions[axis][along] * lengths[axis]).powi(2));
            (1.0 + 0.4 * facets) * squares.sum::<f32>().sqrt()
                + shaft * lengths[0] * directions[0][along].abs()
        });
        let axes = std::array::from_fn(|axis| directions[axis].map(|part| part / lengths[axis]));
        Self {
            id,
            center,
            axes,
            extent,
            radius: (lengths[0] * lengths[1]).sqrt(),
            shaft,
            facets,
            waist: 0.0,
        }
    }

    /// 0 at its center and 1 on its surface.
    #[inline]
    fn remoteness(&self, [x, y, z]: [f32; 3]) -> f32 {
        let [dx, dy, dz] = [x - self.center[0], y - self.center[1], z - self.center[2]];
        let [u, v, w] = self.axes.map(|[a, b, c]| a * dx + b * dy + c * dz);
        let v = v / (1.0 - self.waist * (1.0 - 0.8 * u.abs()).max(0.0).powi(2));
        let u = (u.abs() - self.shaft).max(0.0).copysign(u);
        let round = (u * u + v * v + w * w).sqrt();
        let flat =
            (u.abs().max(v.abs()).max(w.abs())).max(0.7 * (u + v + w)).max(0.8 * (v - u - 0.3 * w));
        round + self.facets * (1.15 * flat - round)
    }
}

/// The id at each pixel, and how far out in its body the pixel lies. `places` gives each pixel's x and y
/// among the bodies, which is within `slack` of its own after `shift`.
pub(super) fn paint(
    bodies: impl Iterator<Item = Body>,
    sharing: Sharing,
    (places, z): (&Array2<[f32; 2]>, f32),
    (shift, slack): ([f32; 2], f32),
) -> (LabelMap, Array2<f32>) {
    let (claim, bulge) = match sharing {
        Sharing::Apart => (1.0, 1.0),
        Sharing::Tiling(bulge) => (CLAIM, bulge),
    };
    let (height, width) = places.dim();
    let mut nearest = Array2::from_elem(places.dim(), (f32::MAX, 1.0, Label(0)));
    for body in bodies.filter(|body| (body.center[2] - z).abs() < claim * body.extent[2]) {
        let span = |axis: usize, side: usize| {
            let end = |sign: f32| {
                body.center[axis] - shift[axis] + sign * (claim * body.extent[axis] + slack + 1.0)
            };
            (end(-1.0) as usize).min(side)..(end(1.0) as usize).min(side)
        };
        let (window, weight) =
            (ndarray::s![span(1, height), span(0, width)], body.radius.powf(1.0 - bulge));
        nearest.slice_mut(window).zip_mut_with(&places.slice(window), |best, &[x, y]| {
            let remoteness = body.remoteness([x, y, z]);
            let score = (remoteness - 1.0) * weight;
            if score < best.0 && remoteness < claim {
                *best = (score, remoteness, body.id);
            }
        });
    }
    (nearest.mapv(|best| best.2), nearest.mapv(|best| best.1))
}

/// Finds the points that are near a place.
pub(super) struct Cells {
    side: f32,
    members: FxHashMap<[i32; 3], Vec<usize>>,
}

impl Cells {
    pub fn new(side: f32) -> Self {
        Self { side, members: FxHashMap::default() }
    }

    pub fn insert(&mut self, place: [f32; 3], index: usize) {
        self.members
            .entry(place.map(|at| (at / self.side).floor() as i32))
            .or_default()
            .push(index);
    }

    /// All within `side` of it, and some more.
    pub fn near(&self, place: [f32; 3]) -> impl Iterator<Item = usize> {
        let [x, y, z] = place.map(|at| (at / self.side).floor() as i32);
        // Its own cell first, where a neighbor is likeliest.
        let cells = (13..40).map(move |i| [x + i % 3 - 1, y + i / 3 % 3 - 1, z + i / 9 % 3 - 1]);
        cells.filter_map(|cell| self.members.get(&cell)).flatten().copied()
    }
}
