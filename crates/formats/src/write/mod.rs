//! One slice as the bytes of a file.

mod deflate;
pub(super) mod npy;
mod packed;
mod picture;
mod png;
pub(super) mod tiff;

pub use self::npy::{float_npy, labels_npy};
pub use self::packed::{pack_labels, unpack_labels, unpack_runs};
pub use self::picture::{display_png, heat_png, overlay_png};
pub use self::png::{grey_png, labels_png, mask_png, unit_png};
pub use self::tiff::{float_tiff, labels_tiff};
