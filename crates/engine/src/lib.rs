//! The engines of ringcut. Arrays go in and come out, with no I/O.

mod cancel;
mod raster;
#[cfg(test)]
mod testing;

pub mod evidence;
pub mod grid;
pub mod measure;
pub mod partition;
pub mod propagate;
pub mod sample;
pub mod segment;
pub mod synth;

pub use cancel::{Cancel, Canceled};
pub use raster::{Image, Label, LabelMap};
