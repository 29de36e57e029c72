//! Random numbers that belong to one thing, and smooth noise.

use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal};

use crate::sample::Random;

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Warp,
    Slice,
    Center,
    Surface,
    Face,
    Specimen,
    Optics,
    Twin,
    Texture,
}

/// The same numbers whenever they are asked for.
pub(super) fn stream(seed: u64, subject: Subject, index: u64) -> Random {
    let scattered = |number: u64| rand::Rng::next_u64(&mut Random::seed_from_u64(number));
    Random::seed_from_u64(scattered(scattered(seed) ^ subject as u64) ^ index)
}

pub(super) fn normal(rng: &mut Random) -> f32 {
    StandardNormal.sample(rng)
}

/// Chooses a stack's properties: the usual value of each, or if `varied` any within its range.
pub(super) struct Chooser {
    pub rng: Random,
    pub varied: bool,
}

impl Chooser {
    pub fn even(&mut self, usual: f32, low: f32, high: f32) -> f32 {
        if self.varied { self.rng.random_range(low..high) } else { usual }
    }

    /// Even in the logarithm.
    pub fn wide(&mut self, usual: f32, low: f32, high: f32) -> f32 {
        self.even(usual.ln(), low.ln(), high.ln()).exp()
    }

    /// With this chance, up to `most`. Otherwise 0.
    pub fn sometimes(&mut self, usual: f32, chance: f32, most: f32) -> f32 {
        let value = self.even(usual, 0.0, most);
        if self.varied && self.rng.random::<f32>() > chance { 0.0 } else { value }
    }

    pub fn flag(&mut self, usual: bool, chance: f32) -> bool {
        if self.varied { self.rng.random::<f32>() < chance } else { usual }
    }
}

/// Smooth noise in three dimensions, with a standard deviation near 1 and features about 1 across.
pub(super) struct SolidNoise(Vec<f32>);

impl SolidNoise {
    const KNOTS: usize = 1 << 14;

    pub fn new(seed: u64) -> Self {
        let rng = &mut stream(seed, Subject::Texture, 0);
        Self((0..Self::KNOTS).map(|_| 1.6 * normal(rng)).collect())
    }

    /// Each `layer` is a noise of its own.
    #[inline]
    pub fn at(&self, layer: usize, place: [f32; 3]) -> f32 {
        // Turned, so that its knots do not line up with the rows.
        let [x, y, z] =
            [0.8 * place[0] + 0.6 * place[1], 0.8 * place[1] - 0.6 * place[0], place[2]]
                .map(|at| at + 4096.0);
        let first = layer * 5419 + x as usize + 131 * y as usize + 7717 * z as usize;
        let [u, v, w] =
            [x, y, z].map(|at| at - (at as i32) as f32).map(|t| t * t * (3.0 - 2.0 * t));
        let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
        let row = |at: usize| mix(self.0[at % Self::KNOTS], self.0[(at + 1) % Self::KNOTS], u);
        let plane = |at: usize| mix(row(at), row(at + 131), v);
        mix(plane(first), plane(first + 7717), w)
    }
}
