//! Confidence for the slices of a propagation, with each label's past handed from one to the next.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{History, Lineages, Uncertainty, assess};
use crate::propagate::Finished;
use crate::{Cancel, Canceled};

/// Assesses slices in the order in which they are finished.
#[derive(Default)]
pub struct Assessor {
    /// Of the slices that none has been propagated from yet.
    latest: Mutex<BTreeMap<usize, Lineages>>,
}

impl Assessor {
    /// `stored` gives the [`Uncertainty::lineages`] of a slice that an earlier run assessed.
    pub fn assess<E: From<Canceled>>(
        &self,
        finished: &Finished,
        stored: impl FnOnce(usize) -> Result<Option<Lineages>, E>,
        cancel: &Cancel,
    ) -> Result<Uncertainty, E> {
        let Finished { labels, report, strength, origin, .. } = finished;
        let lineages = match origin.as_ref().and_then(|origin| origin.slice) {
            Some(slice) => stored(slice)?.or_else(|| self.latest().remove(&slice)),
            None => None,
        };
        let lineages = &lineages.unwrap_or_default();
        let predicted = origin.as_ref().map(|origin| origin.motion.carry(&origin.labels));
        let history = predicted.as_ref().map(|predicted| History { predicted, lineages });
        let found = assess(&labels.into(), strength, history, cancel)?;
        if !report.template {
            self.latest().insert(report.slice, found.lineages.clone());
        }
        Ok(found)
    }

    fn latest(&self) -> MutexGuard<'_, BTreeMap<usize, Lineages>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The uncertainty of each of the slices that [`arrays`](crate::propagate::arrays) gave.
pub fn of_slices(slices: &[Finished]) -> Vec<Uncertainty> {
    let is_backward = |one: &&Finished| {
        one.origin.as_ref().is_some_and(|origin| origin.slice > Some(one.report.slice))
    };
    let (backward, forward): (Vec<_>, Vec<_>) = slices.iter().partition(is_backward);
    let assessor = Assessor::default();
    let found = forward.into_iter().chain(backward.into_iter().rev()).map(|one| {
        let found = assessor.assess::<Canceled>(one, |_| Ok(None), &Cancel::default());
        (one.report.slice, found.expect("nobody can cancel it"))
    });
    BTreeMap::from_iter(found).into_values().collect()
}
