//! Carries a template's labels through a stack (Waggoner et al. 2015).
//!
//! [`arrays`] labels a stack that is in memory. [`propagate`] reads and stores through a [`Stack`], and
//! can go on from an earlier run. Both learn a `Model` from the first template, and follow a `schedule`
//! of walks. Each `step` of a walk takes a window of slices and the [`Tracks`] so far to new labels.
//!
//! ```
//! use ringcut_engine::propagate::{self, Settings, Template};
//! use ringcut_engine::synth::{self, Volume};
//! use ringcut_engine::{Image, confidence, measure};
//!
//! let volume = Volume::new(&synth::Settings { width: 240, height: 160, ..Default::default() });
//! let images = [0, 1, 2].map(|slice| Image::grey(volume.slice(slice).image.mapv(f32::from)));
//! let template = Template { slice: Some(0), labels: volume.slice(0).truth };
//!
//! let slices = propagate::arrays(&images, &[template], Settings::default())?.slices;
//! assert!(measure::score(&slices[2].labels, &volume.slice(2).truth, 3.0).f > 0.9);
//! assert!(confidence::of_slices(&slices)[2].confidence.mean() > Some(0.8));
//! # Ok::<(), propagate::InputError>(())
//! ```

mod anchor;
mod appraisal;
mod arrays;
mod bridge;
mod events;
mod ids;
mod input;
mod look;
mod misfit;
mod noise;
mod opinions;
mod quality;
mod reader;
mod reconcile;
mod report;
mod resume;
mod run;
mod schedule;
mod settings;
mod stack;
mod step;
#[cfg(test)]
mod tests;
mod tracks;
mod upheaval;
mod walk;

pub use arrays::{Propagated, arrays, arrays_with};
pub use ids::IdSupply;
pub use input::{InputError, check};
pub use look::zoom;
pub use misfit::{Misfit, Turn};
pub use opinions::OPINION_PIXELS;
pub use report::{Event, EventKind, Method, Renumbering, SliceReport, Summary, worth_checking};
pub use run::{Expertise, propagate, propagate_with};
pub use schedule::{leader, unchanged_slices};
pub use settings::{MotionKind, Settings, Template, Topology};
pub use stack::{Finished, Origin, Stack, Stored};
pub use step::Observer;
pub use tracks::Tracks;

pub use crate::evidence::{Boundary, Flag};
pub use crate::labels::Background;
