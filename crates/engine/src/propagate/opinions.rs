//! Between two templates, each walk first goes on past the middle, and leaves its beliefs for the other.
//!
//! A segment that is born is hard to see at first, and the same one dying is easy to follow to its end.
//! So the two directions make different mistakes, and a network that sees both makes fewer.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::schedule::Route;
use super::step::{Front, Model};
use super::walk::{Destination, Propagator};
use super::{Stack, Topology};
use crate::agglomerate::{Belief, Workings};

/// A walk goes only as far past the middle as this many pixels of beliefs allow.
pub const OPINION_PIXELS: usize = 16 << 20;

pub type Opinions = BTreeMap<usize, Belief>;

impl<'a, S: Stack> Propagator<'a, S> {
    /// Its beliefs about the slices of `route` that it leaves to the other side.
    pub fn opinions(&self, departure: Front, route: &Route) -> Result<Opinions, S::Error> {
        let beyond = route.slices[route.labeled..]
            .iter()
            .take(OPINION_PIXELS / departure.last_good.slice.strength().len());
        let wanted: Vec<usize> = beyond.copied().collect();
        if wanted.is_empty() || self.model.settings.topology == Topology::Strict {
            return Ok(Opinions::new());
        }
        let opinions = Mutex::new(Opinions::new());
        let keep = |slice: usize, workings: Workings<'_>| {
            if wanted.contains(&slice) {
                opinions
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(slice, workings.found.belief.clone());
            }
        };
        let further = Route { slices: route.slices.clone(), labeled: route.labeled + wanted.len() };
        Propagator { model: Model { observer: Some(&keep), ..self.model }, ..*self }.walk(
            departure,
            &further,
            Destination::Discard,
        )?;
        Ok(opinions.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn heeding(self, opinions: &'a Opinions) -> Self {
        Self { model: Model { opinions: Some(opinions), ..self.model }, ..self }
    }
}
