//! What propagation needs of its input.

use std::collections::BTreeSet;

use super::{Settings, Template};
use crate::grid::Size;

/// Coordinates along a boundary are kept in 16 bits.
const LONGEST_SIDE: usize = u16::MAX as usize;

/// Why images, templates or settings cannot be propagated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InputError {
    #[error("there is no image, or it has no pixels")]
    NoImage,
    #[error("the images are {0}; no side may be longer than {LONGEST_SIDE}")]
    TooLarge(Size),
    #[error("image {slice} is {found}, and the first is {size}")]
    ImageSize { slice: usize, found: Size, size: Size },
    #[error("of image {slice} and the first, one is grey and the other in color")]
    MixedColor { slice: usize },
    #[error("there is no template")]
    NoTemplate,
    #[error("a template is {found}, and the images are {size}")]
    TemplateSize { found: Size, size: Size },
    #[error("a template is of slice {slice}, and the stack has {slices}, counted from 0")]
    NoSuchSlice { slice: usize, slices: usize },
    #[error("two templates are of the same slice")]
    SameSlice,
    #[error("max_shift is {0}; choose from 1 to {limit}", limit = Settings::MAX_SHIFT_LIMIT)]
    MaxShift(u32),
}

/// Says whether these templates and settings suit a stack of that many slices of that size.
pub fn check(
    size: Size,
    slices: usize,
    templates: &[Template],
    settings: Settings,
) -> Result<(), InputError> {
    if slices * size.pixels() == 0 {
        return Err(InputError::NoImage);
    }
    if size.width.max(size.height) > LONGEST_SIDE {
        return Err(InputError::TooLarge(size));
    }
    if let Some(shift) =
        settings.max_shift.filter(|shift| !(1..=Settings::MAX_SHIFT_LIMIT).contains(shift))
    {
        return Err(InputError::MaxShift(shift));
    }
    let mut labeled = BTreeSet::new();
    for Template { slice, labels } in templates {
        if labels.dim() != size.dim() {
            return Err(InputError::TemplateSize { found: labels.dim().into(), size });
        }
        if let Some(slice) = slice.filter(|&slice| slice >= slices) {
            return Err(InputError::NoSuchSlice { slice, slices });
        }
        if !labeled.insert(slice) {
            return Err(InputError::SameSlice);
        }
    }
    if labeled.is_empty() { Err(InputError::NoTemplate) } else { Ok(()) }
}
