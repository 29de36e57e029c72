//! Saving results, and going on from those of an earlier run. Nothing else knows what is stored.

use super::anchor::Anchor;
use super::schedule::{Bridge, Route};
use super::step::Front;
use super::walk::Propagator;
use super::{Finished, Stack, Stored};

/// Hands a result to the stack, unless it has it. `finished` is only made if so.
pub fn save<S: Stack>(
    stack: &S,
    slice: usize,
    finished: impl FnOnce() -> Finished,
) -> Result<(), S::Error> {
    if stack.is_stored(slice) { Ok(()) } else { stack.finish(finished()) }
}

impl<S: Stack> Propagator<'_, S> {
    /// What is left of a walk, from the last slice up to which an earlier run stored everything.
    ///
    /// The segments that a partial template leaves out are not stored, so its walks are always taken whole.
    pub fn remainder(&self, departure: Front, route: &Route) -> Result<(Front, Route), S::Error> {
        let is_stored =
            |slice: &&usize| !self.model.reading.is_partial && self.stack.is_stored(**slice);
        let done = route.slices[..route.labeled].iter().take_while(is_stored).count();
        let last = route.slices[..done].last().copied();
        let Some(Stored { labels, tracks }) =
            last.map_or(Ok(None), |last| self.stack.stored(last))?
        else {
            return Ok((departure, route.clone()));
        };
        let mut known = vec![departure.last_good];
        let mut see = |number: usize| {
            if !known.iter().any(|seen| seen.number == number) {
                known.push(self.prepare(number)?);
            }
            Ok::<_, S::Error>(
                known.iter().find(|seen| seen.number == number).expect("it is known now").clone(),
            )
        };
        let [at, decided] = [last, tracks.decided].map(|number| number.map(&mut see).transpose());
        let last_good = see(tracks.last_good.unwrap_or(0))?;
        let front = Front::new((&labels).into(), tracks, [at?, decided?], last_good);
        Ok((front, route.skip(done)))
    }
}

/// The result of the template that a bridge leads to, if an earlier run stored it and all slices on the way.
pub fn bridged<S: Stack>(stack: &S, leg: &Bridge, to: &Anchor) -> Result<Option<Stored>, S::Error> {
    let is_whole =
        !to.reading.is_partial && leg.forward.slices.iter().all(|&slice| stack.is_stored(slice));
    to.slice.filter(|_| is_whole).map_or(Ok(None), |slice| stack.stored(slice))
}
