//! Reads slices ahead of a walk, and works out all about them that needs no labels.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rayon::prelude::*;

use super::appraisal::{appraise, differ_only_by_noise};
use super::walk::Propagator;
use super::{Flag, Stack};
use crate::Image;
use crate::evidence::PreparedSlice;
use crate::motion::{Motion, parallax};

/// A slice that is ready to be labeled.
pub struct Ready {
    pub slice: usize,
    pub prepared: Arc<PreparedSlice>,
    pub approach: Approach,
    /// It differs only by noise from the last slice whose labels were decided.
    pub is_unchanged: bool,
}

/// How to get to a slice from the one before it.
pub enum Approach {
    /// In the image's own pixels.
    Moved(Motion),
    /// The two are a stereo pair, with this range of disparities.
    Stereo(Box<[Image; 2]>, RangeInclusive<isize>),
    /// That has no image to go by, so its labels must serve.
    Unseen,
}

/// The slices that the next one is compared with.
pub struct Reader {
    pub previous: Option<(usize, Arc<PreparedSlice>)>,
    pub last_good: Arc<PreparedSlice>,
    pub decided: Option<Arc<PreparedSlice>>,
}

impl Reader {
    pub fn read<S: Stack>(
        &mut self,
        propagator: &Propagator<'_, S>,
        slices: &[usize],
    ) -> Result<Vec<Ready>, S::Error> {
        let prepared = slices
            .par_iter()
            .map(|&slice| propagator.prepare(slice))
            .collect::<Result<Vec<_>, _>>()?;
        let mut pairs = Vec::new();
        for (&slice, mut prepared) in slices.iter().zip(prepared) {
            appraise(&mut prepared, &self.last_good);
            let prepared = Arc::new(prepared);
            let is_unchanged = self.decided.as_ref().is_some_and(|decided| {
                differ_only_by_noise(decided.full_image(), prepared.full_image())
            });
            if prepared.flag.is_none() {
                self.last_good = prepared.clone();
            }
            if !is_unchanged && prepared.flag != Some(Flag::Blank) {
                self.decided = Some(prepared.clone());
            }
            pairs.push((
                self.previous.replace((slice, prepared.clone())),
                Ready { slice, prepared, approach: Approach::Unseen, is_unchanged },
            ));
        }
        let approached = pairs.into_par_iter().map(|(previous, ready)| {
            let Some((number, before)) = previous.filter(|(_, before)| !before.is_unreliable)
            else {
                return Ok(ready);
            };
            if ready.is_unchanged {
                return Ok(Ready { approach: Approach::Moved(Motion::still()), ..ready });
            }
            if propagator.stack.slices() == 2 {
                let pair = [propagator.stack.image(number)?, propagator.stack.image(ready.slice)?];
                if let Some(range) = parallax(&pair[0], &pair[1]) {
                    return Ok(Ready { approach: Approach::Stereo(pair.into(), range), ..ready });
                }
            }
            let motion = Motion::onto(&before.pyramid, &ready.prepared)
                .zoomed(propagator.model.detector.zoom().recip());
            Ok(Ready { approach: Approach::Moved(motion), ..ready })
        });
        approached.collect()
    }
}
