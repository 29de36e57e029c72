//! The account of how a stack was read.

use serde::{Deserialize, Serialize};

use super::Order;
use crate::read::{Format, ImageFile};
use crate::{Crop, Spacing};

/// How the images were read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct StackReading {
    pub slices: usize,
    /// In pixels, after any turn and crop.
    pub width: usize,
    pub height: usize,
    pub formats: Vec<Format>,
    /// As the first file stores it, such as `uint12` or `float32`.
    pub sample_type: String,
    /// As the first file stores it: `gray`, `white_is_zero`, `rgb`, `palette` or `channels`.
    pub color: String,
    /// What decided the order of the files; never `auto`.
    pub order: Order,
    /// In slice order. A file may hold many slices.
    pub files: Vec<String>,
    pub channel: Option<usize>,
    pub time: Option<usize>,
    /// The EXIF orientation that was applied to the first file; 1 is none.
    pub orientation: u8,
    /// The part of each image that was used. Results are of this part.
    pub crop: Crop,
    pub spacing: Option<Spacing>,
    /// `field`, `imagej`, `ome`, `fei` or `zeiss`.
    pub spacing_from: Option<String>,
}

/// What the files' own headers gave cause to say. Each thing is said once, of its first file.
pub(super) fn file_warnings(files: &[ImageFile]) -> Vec<String> {
    let first = &files[0];
    type Note<'a> = &'a dyn Fn(&ImageFile) -> Option<String>;
    let notes: [Note<'_>; 4] = [
        &|file| (!file.header.warnings.is_empty()).then(|| file.header.warnings.join("; ")),
        &|file| file.header.turn_warning(),
        &|file| {
            let (own, usual) = (file.header.layout.number, first.header.layout.number);
            (own != usual).then(|| format!("it holds {own} samples and the first file {usual}"))
        },
        &|file| {
            let ((own, _), (usual, _)) = file.header.spacing.zip(first.header.spacing)?;
            ((own.x / usual.x - 1.0).abs() > 0.01)
                .then(|| format!("its pixel size is {own}, and the first file's {usual} was used"))
        },
    ];
    let first_of = |note: &Note<'_>| {
        files.iter().find_map(|file| Some(format!("{}: {}", file.source.name(), note(file)?)))
    };
    notes.iter().filter_map(first_of).collect()
}
