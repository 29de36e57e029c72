//! Propagation in one call, for a stack that is in memory.

use std::sync::{Mutex, PoisonError};

use super::{
    Expertise, Finished, InputError, Settings, Stack, Summary, Template, check, propagate_with,
};
use crate::grid::Size;
use crate::{Cancel, Canceled, Image};

pub struct Propagated {
    /// In the order of the images.
    pub slices: Vec<Finished>,
    pub summary: Summary,
}

struct InMemory<'a> {
    images: &'a [Image],
    finished: Mutex<Vec<Finished>>,
}

/// Labels every image from the templates, on the current rayon pool.
pub fn arrays(
    images: &[Image],
    templates: &[Template],
    settings: Settings,
) -> Result<Propagated, InputError> {
    arrays_with(images, templates, settings, Expertise::default())
}

/// As [`arrays`], from what an earlier job learned.
pub fn arrays_with(
    images: &[Image],
    templates: &[Template],
    settings: Settings,
    expertise: Expertise<'_>,
) -> Result<Propagated, InputError> {
    let size = images.first().map(|image| Size::from(image.dim())).unwrap_or_default();
    if let Some(slice) = images.iter().position(|image| image.dim() != size.dim()) {
        return Err(InputError::ImageSize { slice, found: images[slice].dim().into(), size });
    }
    if let Some(slice) = images.iter().position(|image| image.channels() != images[0].channels()) {
        return Err(InputError::MixedColor { slice });
    }
    match check(size, images.len(), templates, settings) {
        Err(InputError::NoTemplate) if expertise.look.is_some() => {}
        checked => checked?,
    }
    let stack = InMemory { images, finished: Mutex::default() };
    let summary = propagate_with(&stack, templates, settings, expertise, &Cancel::default())
        .expect("nobody can cancel it");
    let mut slices = stack.finished.into_inner().unwrap_or_else(PoisonError::into_inner);
    slices.sort_by_key(|finished| finished.report.slice);
    Ok(Propagated { slices, summary })
}

impl Stack for InMemory<'_> {
    type Error = Canceled;

    fn slices(&self) -> usize {
        self.images.len()
    }

    fn image(&self, slice: usize) -> Result<Image, Canceled> {
        Ok(self.images[slice].clone())
    }

    fn finish(&self, finished: Finished) -> Result<(), Canceled> {
        self.finished.lock().unwrap_or_else(PoisonError::into_inner).push(finished);
        Ok(())
    }
}
