//! The engines of ringcut. Arrays go in and come out, with no I/O.
//!
//! A module imports only from those listed before it:
//!
//! 1. [`grid`]: points, sizes, labels, regions and images.
//! 2. [`labels`]: label maps, their overlaps and region graphs, and changes that keep topology.
//! 3. [`evidence`]: from an image to boundary strength.
//! 4. [`motion`]: where each pixel was on the slice before.
//! 5. [`cut`]: moves boundaries onto the image's, with the topology fixed.
//! 6. [`agglomerate`]: joins watershed fragments into segments, which may change the topology.
//! 7. [`propagate`]: carries templates through a stack.
//! 8. [`edit`]: labels one image from clicks, and corrects a labeled one.
//! 9. [`sample`]: draws shapes, for marginal probabilities.
//! 10. [`confidence`]: how sure each propagated pixel is of its label.
//! 11. [`measure`]: sizes, shapes, and scores against the truth.
//! 12. [`synth`]: generated stacks with exact truth.

mod cancel;
#[cfg(test)]
mod testing;

pub mod agglomerate;
pub mod confidence;
pub mod cut;
pub mod edit;
pub mod evidence;
pub mod grid;
pub mod labels;
pub mod measure;
pub mod motion;
pub mod propagate;
pub mod sample;
pub mod synth;

pub use cancel::{Cancel, Canceled};
pub use grid::{Image, Label, LabelMap};
