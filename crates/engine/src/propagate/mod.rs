//! Carries a template's labels through a stack (Waggoner et al. 2015).
//!
//! [`propagate`] learns a `Model` from the first template and plans walks away from each one. A walk
//! reads every slice into a `View` and labels it in one `step`: predict from the motion, then `cut`
//! where the topology is kept, or `relabel` where it may change.
//!
//! ```
//! use std::sync::Mutex;
//!
//! use ringcut_engine::propagate::{Finished, Settings, Stack, Template, propagate};
//! use ringcut_engine::synth::{self, Volume};
//! use ringcut_engine::{Cancel, Canceled, Image, measure};
//!
//! struct Sections(Volume, Mutex<Vec<Finished>>);
//!
//! impl Stack for Sections {
//!     type Error = Canceled;
//!
//!     fn slices(&self) -> usize {
//!         3
//!     }
//!
//!     fn image(&self, slice: usize) -> Result<Image, Canceled> {
//!         Ok(Image::grey(self.0.slice(slice).image.mapv(f32::from)))
//!     }
//!
//!     fn finish(&self, finished: Finished) -> Result<(), Canceled> {
//!         self.1.lock().unwrap().push(finished);
//!         Ok(())
//!     }
//! }
//!
//! let volume = Volume::new(&synth::Settings { width: 240, height: 160, ..Default::default() });
//! let template = Template { slice: Some(0), labels: volume.slice(0).truth };
//! let stack = Sections(volume, Mutex::default());
//! propagate(&stack, &[template], Settings::default(), &Cancel::default())?;
//!
//! for Finished { labels, report, .. } in stack.1.lock().unwrap().iter() {
//!     assert!(measure::score(labels, &stack.0.slice(report.slice).truth, 3.0).f > 0.9);
//! }
//! # Ok::<(), Canceled>(())
//! ```

pub(crate) mod cut;
mod events;
mod frame;
mod model;
mod plan;
mod quality;
mod reconcile;
pub(crate) mod relabel;
mod report;
mod settings;
mod stack;
mod step;
mod strict;
#[cfg(test)]
mod tests;
mod view;
mod walk;

pub use plan::{propagate, unchanged_slices};
pub use report::{Event, EventKind, Renumbering, SliceReport, Summary, worth_checking};
pub use settings::{Settings, Template, Topology};
pub use stack::{Finished, Origin, Stack, Stored};

pub(crate) use quality::appraise;
pub(crate) use view::View;

pub use crate::evidence::{Boundary, Flag};
