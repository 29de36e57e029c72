//! Carries a template's labels through a stack (Waggoner et al. 2015).
//!
//! [`propagate`] learns a `Model` from the first template and plans walks away from each one. A walk
//! reads every slice into a `View` and labels it in one `step`: predict from the motion, `relabel`
//! where the topology may change, then `cut`.

pub(crate) mod cut;
mod events;
mod frame;
mod model;
mod plan;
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

pub(crate) use view::View;

pub use crate::evidence::{Boundary, Flag};
