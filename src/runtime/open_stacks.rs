//! The stacks that were used last.
//!
//! Opening a stack reads every header, after fetching its files if they are in an S3 store. A viewer
//! asks for one slice after another, and a microscope revises the same files every minute.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::{OpenImages, Result};
use crate::store::Local;

type Opening = Arc<Mutex<Option<Arc<OpenImages>>>>;

#[derive(Default)]
pub struct OpenStacks(Mutex<VecDeque<(String, Instant, Opening)>>);

impl OpenStacks {
    const KEPT: usize = 8;

    pub fn get(
        &self,
        job: &str,
        open: impl FnOnce() -> Result<OpenImages>,
    ) -> Result<Arc<OpenImages>> {
        let opening = {
            let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let place = recent.iter().position(|(id, ..)| id == job);
            let opening = place.and_then(|place| recent.remove(place)).map(|entry| entry.2);
            let opening = opening.unwrap_or_default();
            recent.push_front((job.to_owned(), Instant::now(), opening.clone()));
            recent.truncate(Self::KEPT);
            opening
        };
        let mut opened = opening.lock().unwrap_or_else(PoisonError::into_inner);
        let images = opened.take().map_or_else(|| open().map(Arc::new), Ok)?;
        Ok(opened.insert(images).clone())
    }

    /// A pack that some open stack has fetched already.
    pub fn pack(&self, pack: usize) -> Option<Local> {
        let recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        recent.iter().find_map(|(.., opening)| opening.try_lock().ok()?.as_ref()?.packs.get(pack))
    }

    pub fn close_idle(&self, idle: Duration) {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        recent.retain(|(_, used, _)| used.elapsed() < idle);
    }
}
