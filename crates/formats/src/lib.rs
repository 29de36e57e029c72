//! Bytes to arrays and back.
//!
//! A [`Source`] is a named file. [`ImageStack`] reads the headers of many, puts their planes in
//! order and, as a [`SliceSource`], gives any part of a slice. [`read_template`] turns a file into
//! labels that fit the stack's [`Frame`]. The writers encode one slice, and [`Export`] streams a
//! whole [`LabelStack`].

mod coco_runs;
mod crop;
mod error;
mod export;
mod frame;
mod input_file;
mod limits;
mod read;
#[cfg(feature = "interface")]
mod schemas;
mod source;
mod spacing;
mod stack;
mod template;
mod tiff_directory;
mod write;

pub use crop::Crop;
pub use error::{Error, ErrorKind, Result};
pub use export::{Export, LabelStack, regions_geojson};
pub use frame::Frame;
pub use input_file::Source;
pub use limits::{MAX_PIXELS, MAX_SIDE, MAX_SLICES};
pub use read::Format;
pub use source::SliceSource;
pub use spacing::Spacing;
pub use stack::{ImageStack, Order, Planes, StackOptions, StackReading, slice_order};
pub use template::{TemplateKind, TemplateReading, read_scribbles, read_shape, read_template};
pub use write::{
    display_png, float_npy, float_tiff, grey_png, heat_png, labels_npy, labels_png, labels_tiff,
    mask_png, overlay_png, pack_labels, unit_png, unpack_labels, unpack_runs,
};
