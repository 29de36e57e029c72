//! Saving results, and going on from those of an earlier run. Nothing else knows what is stored.

use super::schedule::Route;
use super::step::Front;
use super::walk::Departure;
use super::{Finished, Stack, Stored};

/// Hands a result to the stack, unless it has it. `finished` is only made if so.
pub fn save<S: Stack>(
    stack: &S,
    slice: usize,
    finished: impl FnOnce() -> Finished,
) -> Result<(), S::Error> {
    if stack.is_stored(slice) { Ok(()) } else { stack.finish(finished()) }
}

/// What is left of a walk, from the last slice up to which an earlier run stored everything.
pub fn remainder<S: Stack>(
    stack: &S,
    departure: Departure,
    route: &Route,
) -> Result<(Departure, Route), S::Error> {
    let done =
        route.slices[..route.labeled].iter().take_while(|&&slice| stack.is_stored(slice)).count();
    Ok(match reached(stack, &route.slices[..done])? {
        Some((slice, front)) => {
            (Departure { slice: Some(slice), front, known: Vec::new() }, route.skip(done))
        }
        None => (departure, route.clone()),
    })
}

/// The last of these slices and its result, if an earlier run stored them all.
pub fn reached<S: Stack>(stack: &S, slices: &[usize]) -> Result<Option<(usize, Front)>, S::Error> {
    let last = slices.last().filter(|_| slices.iter().all(|&slice| stack.is_stored(slice)));
    let Some(&slice) = last else { return Ok(None) };
    Ok(stack
        .stored(slice)?
        .map(|Stored { labels, tracks }| (slice, Front::new((&labels).into(), tracks))))
}
