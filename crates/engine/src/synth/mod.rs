//! Synthetic serial sections of etched metal, with exact truth (Waggoner et al. 2015, section 4.2).
//!
//! ```
//! use ringcut_engine::synth::{Settings, Volume};
//!
//! let volume = Volume::new(&Settings { width: 96, height: 64, ..Settings::default() });
//! let section = volume.slice(3);
//! assert_eq!(section.image.dim(), section.truth.dim());
//! ```

mod grains;
mod micrograph;
mod settings;
#[cfg(test)]
mod tests;

use ndarray::Array2;
use rand::SeedableRng;

use rand_distr::{Distribution, StandardNormal};
pub use settings::{Lines, Settings};

use self::grains::{Lattice, PowerDiagram};
use crate::LabelMap;
use crate::sample::Random;

/// A block of grains. Any slice can be cut from it without the others.
pub struct Volume {
    settings: Settings,
    grains: PowerDiagram,
}

pub struct Section {
    pub image: Array2<u8>,
    /// Ids start from 1, and a grain has the same one on every slice.
    pub truth: LabelMap,
}

impl Volume {
    /// # Panics
    /// If [`Settings::check`] refuses the settings.
    pub fn new(settings: &Settings) -> Self {
        settings.check().expect("valid settings");
        Self { settings: *settings, grains: PowerDiagram::new(settings) }
    }

    /// No grain has an id above this.
    pub fn largest_id(&self) -> u64 {
        Lattice::new(&self.settings).cells()
    }

    pub fn slice(&self, slice: usize) -> Section {
        let Settings { seed, spacing, drift, .. } = self.settings;
        let mut rng = stream(seed, Subject::Slice, slice as u64);
        let shift =
            [(); 2].map(|()| drift * normal(&mut rng).clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS));
        let truth = self.grains.section(slice as f32 * spacing, shift);
        Section { image: micrograph::photograph(&truth, &self.settings, &mut rng), truth }
    }
}

/// The stage errs by at most this many standard deviations.
const MAX_DEVIATIONS: f32 = 3.0;

#[derive(Clone, Copy)]
enum Subject {
    Warp,
    Slice,
    Center,
    Surface,
    Face,
}

/// The random numbers that belong to one thing, the same whenever they are asked for.
fn stream(seed: u64, subject: Subject, index: u64) -> Random {
    let scattered = |number: u64| rand::Rng::next_u64(&mut Random::seed_from_u64(number));
    Random::seed_from_u64(scattered(scattered(seed) ^ subject as u64) ^ index)
}

fn normal(rng: &mut Random) -> f32 {
    StandardNormal.sample(rng)
}
