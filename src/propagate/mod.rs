//! Carries a template's labels through a stack (Waggoner et al. 2015).

mod report;
mod settings;
mod stack;

pub use report::{Event, EventKind, Flag, Renumbering, SliceReport, Summary, worth_checking};
pub use settings::{Boundary, Settings, Template, Topology};
pub use stack::{Finished, Stack, Stored, propagate, unchanged_slices};
