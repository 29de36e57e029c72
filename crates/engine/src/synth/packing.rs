//! Bodies that are packed into a volume, largest first.

use rand::RngExt;

use super::bodies::{Body, Cells};
use super::normal;
use crate::Label;
use crate::sample::Random;

#[derive(Clone, Copy, Debug)]
pub(super) struct Packing {
    /// The median radius at the first slice, and how many times larger it is at the last.
    pub radius: f32,
    pub gradient: f32,
    /// The standard deviations of the logarithms of the radius, and of each axis beside it.
    pub spread: f32,
    pub oblong: f32,
    /// How many times longer a body is along z, as a tube is.
    pub stretch: f32,
    /// How far its long axis leans from z. A large value turns it any way.
    pub tilt: f32,
    /// Centers are at least this share of the sum of their radii apart.
    pub separation: f32,
    /// How many are tried, for each that would fill the volume.
    pub tries: f32,
    pub facets: f32,
    /// The share of the bodies that are a lobe or branch of their nearest neighbor, under its id.
    pub branching: f32,
}

/// No radius is more than this many standard deviations from the median.
const RAREST: f32 = 2.2;

impl Packing {
    /// `size` is the volume's, along x, y and z.
    pub fn bodies(&self, size: [f32; 3], rng: &mut Random) -> Vec<Body> {
        let size = [size[0], size[1], size[2] / self.stretch];
        let [finest, coarsest] =
            [f32::min, f32::max].map(|pick| self.radius * pick(1.0, self.gradient));
        let margin = 1.5 * coarsest * self.spread.exp();
        let volume: f32 = size.iter().map(|side| side + 2.0 * margin).product();
        let candidate = |_| {
            let center = size.map(|side| rng.random_range(-margin..side + margin));
            let usual =
                self.radius * self.gradient.powf((center[2] / size[2].max(1e-3)).clamp(0.0, 1.0));
            let radius = usual * (self.spread * normal(rng).clamp(-RAREST, RAREST)).exp();
            (rng.random::<f32>() < (finest / usual).powi(3)).then_some((center, radius))
        };
        let count = self.tries * volume / (4.0 * finest.powi(3));
        let mut candidates: Vec<_> = (0..count as usize).filter_map(candidate).collect();
        // Within a size class the order stays random, or the largest would leave no room.
        let mut turn = |radius: f32| ((1.5 * self.spread * normal(rng) - radius.ln()) * 1e4) as i32;
        candidates.sort_by_cached_key(|&(_, radius)| turn(radius));

        let mut cells = Cells::new(2.0 * self.separation * coarsest * (self.spread * RAREST).exp());
        let (mut placed, mut ids): (Vec<([f32; 3], f32)>, Vec<u32>) = Default::default();
        for (center, radius) in candidates {
            // Squared, in units of the sum of the two radii.
            let apart = |&other: &usize| {
                let (place, size) = placed[other];
                (0..3).map(|axis| (place[axis] - center[axis]).powi(2)).sum::<f32>()
                    / (radius + size).powi(2)
            };
            if cells.near(center).all(|other| apart(&other) >= self.separation.powi(2)) {
                let trunk = (rng.random::<f32>() < self.branching)
                    .then(|| cells.near(center).min_by(|a, b| apart(a).total_cmp(&apart(b))));
                ids.push(
                    trunk
                        .flatten()
                        .filter(|trunk| apart(trunk) < 0.9)
                        .map_or(placed.len() as u32 + 1, |trunk| ids[trunk]),
                );
                cells.insert(center, placed.len());
                placed.push((center, radius));
            }
        }
        let body = |(([x, y, z], radius), id): (([f32; 3], f32), u32)| {
            let lengths = [1.0, 1.0, self.stretch]
                .map(|long| long * radius * (self.oblong * normal(rng).clamp(-2.0, 2.0)).exp());
            Body::new(
                Label(id),
                [x, y, z * self.stretch],
                directions(self.tilt, rng),
                lengths,
                0.0,
                self.facets,
            )
        };
        placed.into_iter().zip(ids).map(body).collect()
    }
}

/// Three directions at right angles, of which the last leans from z by about `tilt`.
pub(super) fn directions(tilt: f32, rng: &mut Random) -> [[f32; 3]; 3] {
    let unit =
        |v: [f32; 3]| v.map(|part| part / v.iter().map(|part| part * part).sum::<f32>().sqrt());
    let cross =
        |a: [f32; 3], b: [f32; 3]| [1, 2, 0].map(|i| a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);
    let long = unit([tilt * normal(rng), tilt * normal(rng), 1.0]);
    let first = unit(cross(long, [(); 3].map(|()| normal(rng))));
    [first, cross(long, first), long]
}
