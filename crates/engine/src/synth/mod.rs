//! Generated stacks with exact truth: serial sections of grains, tubes and particles, and movies of cells.
//!
//! A `Specimen` is cut into slices, and `Optics` photograph them. The default scene is the etched metal
//! of Waggoner et al. 2015, section 4.2.
//!
//! ```
//! use ringcut_engine::synth::{Settings, Volume};
//!
//! let volume = Volume::new(&Settings { width: 96, height: 64, ..Settings::default() });
//! let section = volume.slice(3);
//! assert_eq!(section.image.dim(), section.truth.dim());
//! ```

mod bodies;
mod chance;
mod grains;
mod micrograph;
mod movie;
mod optics;
mod packing;
mod settings;
mod specimen;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use ndarray::Array2;
pub use settings::{Lines, Scene, Settings};

use self::chance::{Subject, normal, stream};
use self::optics::Optics;
use self::specimen::Specimen;
use crate::sample::Random;
use crate::{Label, LabelMap};

/// The stage errs by at most this many standard deviations.
const MAX_DEVIATIONS: f32 = 3.0;

/// A stack. Any slice can be cut from it without the others.
pub struct Volume {
    settings: Settings,
    specimen: Specimen,
    /// None for the paper's own micrographs.
    optics: Option<Optics>,
}

pub struct Section {
    pub image: Array2<u8>,
    /// Ids start from 1, and a segment has the same one on every slice. 0 is the background.
    pub truth: LabelMap,
}

impl Volume {
    /// # Panics
    /// If [`Settings::check`] refuses the settings.
    pub fn new(settings: &Settings) -> Self {
        settings.check().expect("valid settings");
        let optics =
            (settings.varied || settings.scene != Scene::Grains).then(|| Optics::new(settings));
        Self { settings: *settings, specimen: Specimen::new(settings), optics }
    }

    /// No segment has an id above this.
    pub fn largest_id(&self) -> u64 {
        self.specimen.largest_id()
    }

    /// The mother of each cell that came from a division.
    pub fn parents(&self) -> BTreeMap<Label, Label> {
        self.specimen.parents()
    }

    pub fn slice(&self, slice: usize) -> Section {
        let mut rng = stream(self.settings.seed, Subject::Slice, slice as u64);
        let shift = [(); 2].map(|()| {
            self.settings.drift * normal(&mut rng).clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        });
        let Some(optics) = &self.optics else {
            let truth = self.specimen.truth(slice, shift);
            return Section {
                image: micrograph::photograph(&truth, &self.settings, &mut rng),
                truth,
            };
        };
        let cut = self.specimen.cut(slice, shift);
        Section {
            image: optics.photograph(&cut, &self.specimen.noise, slice, &mut rng),
            truth: cut.truth,
        }
    }
}
