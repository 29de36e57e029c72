//! Reads slices ahead of a walk, and works out all about them that needs no labels.

use std::sync::Arc;

use rayon::prelude::*;

use super::Stack;
use super::walk::Propagator;
use crate::evidence::PreparedSlice;
use crate::motion::Matched;

/// A slice's number and image.
#[derive(Clone)]
pub struct Seen {
    pub number: usize,
    pub slice: Arc<PreparedSlice>,
}

/// A slice that is ready to be labeled.
pub struct Ready {
    pub seen: Seen,
    /// How it follows from the one that the walk met before it, if that was seen.
    pub link: Option<SliceLink>,
}

pub struct SliceLink {
    pub from: usize,
    /// At the detector's scale.
    pub matched: Matched,
    /// The two images are equal to the last bit.
    pub is_duplicate: bool,
}

impl<S: Stack> Propagator<'_, S> {
    pub fn prepare(&self, number: usize) -> Result<Seen, S::Error> {
        self.cancel.check()?;
        let slice = PreparedSlice::trimmed(self.stack.image(number)?, self.model.detector);
        Ok(Seen { number, slice: slice.into() })
    }

    /// `previous` is the slice before the first of these, and becomes their last.
    pub fn read(
        &self,
        previous: &mut Option<Seen>,
        numbers: &[usize],
    ) -> Result<Vec<Ready>, S::Error> {
        let all = numbers.par_iter().map(|&number| self.prepare(number));
        let all = all.collect::<Result<Vec<_>, _>>()?;
        let pairs =
            Vec::from_iter(all.into_iter().map(|seen| (previous.replace(seen.clone()), seen)));
        let ready = |(before, seen): (Option<Seen>, Seen)| {
            let link = before.map(|before| {
                let [ours, theirs] = [&seen, &before].map(|one| one.slice.full_image().planes());
                SliceLink {
                    from: before.number,
                    matched: Matched::nearby((&*before.slice).into(), &seen.slice),
                    is_duplicate: ours.iter().zip(theirs).all(|(a, b)| a.to_bits() == b.to_bits()),
                }
            });
            Ready { seen, link }
        };
        Ok(pairs.into_par_iter().map(ready).collect())
    }
}
