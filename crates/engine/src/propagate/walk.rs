//! Takes steps along a route, while other threads read ahead and describe what is done.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::events::{self, Census, Side};
use super::model::Model;
use super::reconcile::Names;
use super::schedule::Route;
use super::step::{Front, Reasoning, step};
use super::tracks::IdSupply;
use super::{Finished, Flag, Origin, Settings, SliceReport, Stack, Topology, Tracks, resume};
use crate::evidence::{PreparedSlice, Pyramid, Strength, outline};
use crate::labels::Runs;
use crate::motion::{Motion, parallax};
use crate::{Cancel, Canceled, Image, Label};

/// Slices are read ahead in batches of at most this many pixels, or one at a time.
const BATCH_PIXELS: usize = 4 << 20;

/// What the walks of one job share.
pub struct Propagator<'a, S> {
    pub stack: &'a S,
    pub model: &'a Model,
    pub settings: Settings,
    pub cancel: &'a Cancel,
}

/// A labeled slice to go on from.
pub struct Departure {
    /// None for an unseen slice before the first.
    pub slice: Option<usize>,
    pub front: Front,
    /// That slice and the ones after it, where they are at hand.
    pub prepared: Vec<PreparedSlice>,
}

/// What becomes of a walk's results.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// Only the last slice is wanted.
    Discard,
    Keep,
    /// Kept under other ids, none of which the supply still has.
    Rename(&'a Names, IdSupply),
}

/// A slice that is ready to be labeled.
struct Ready {
    slice: usize,
    prepared: PreparedSlice,
    /// From the slice before it, unless that has no image to go by.
    motion: Option<Motion>,
    /// If the two are a stereo pair: the image before, and the range of disparities.
    stereo: Option<(Image, RangeInclusive<isize>)>,
}

/// What a step leaves to be described.
struct Stepped {
    labels: Runs,
    tracks: Tracks,
    motion: Motion,
    reasoning: Reasoning,
}

struct Labeled {
    slice: usize,
    strength: Strength,
    flag: Option<Flag>,
    stepped: Stepped,
}

/// The slice that was described last.
struct Last {
    slice: Option<usize>,
    labels: Runs,
    census: Census,
}

impl<S: Stack> Propagator<'_, S> {
    pub fn prepared(&self, slice: usize) -> Result<PreparedSlice, S::Error> {
        self.cancel.check()?;
        Ok(self.model.prepare(self.stack.image(slice)?))
    }

    /// Gives the last labeled slice, under the ids that it was propagated with.
    pub fn walk(
        &self,
        departure: Departure,
        route: &Route,
        destination: Destination<'_>,
    ) -> Result<Front, S::Error> {
        let Departure { slice, mut front, prepared } = departure;
        if route.labeled == 0 {
            return Ok(front);
        }
        let look_ahead = self.settings.look_ahead();
        let mut unread = &route.slices[..route.slices.len().min(route.labeled + look_ahead)];
        let pixels = front.labels.dim().0 * front.labels.dim().1;
        let batch = (rayon::current_num_threads() - 1).min(BATCH_PIXELS / pixels).max(1);

        let mut prepared = prepared.into_iter();
        let first = slice
            .map(|slice| prepared.next().map_or_else(|| self.prepared(slice), Ok))
            .transpose()?;
        let labels = destination.renamed(&front.labels);
        let mut last = Last {
            slice,
            census: self.census(&labels, first.as_ref().map(PreparedSlice::strength)),
            labels,
        };
        let mut ready =
            self.read(take(&mut unread, batch + look_ahead), prepared.collect(), first.as_ref())?;
        drop(first);
        let (mut labeled, mut left) = (Vec::new(), route.labeled);
        while left > 0 || !labeled.is_empty() {
            let now = left.min(batch);
            let coming = take(&mut unread, batch);
            let (steps, (saved, coming)) = rayon::join(
                || self.label(&ready, now, front),
                || {
                    let before = ready.last().map(|ready| &ready.prepared);
                    rayon::join(
                        || {
                            labeled
                                .drain(..)
                                .try_for_each(|one| self.describe(one, &mut last, destination))
                        },
                        || self.read(coming, Vec::new(), before),
                    )
                },
            );
            saved?;
            let (reached, steps) = steps?;
            front = reached;
            labeled.extend(ready.drain(..now).zip(steps).map(
                |(Ready { slice, prepared, .. }, stepped)| Labeled {
                    slice,
                    flag: prepared.flag,
                    strength: prepared.pyramid.into_strength(),
                    stepped,
                },
            ));
            ready.extend(coming?);
            left -= now;
        }
        Ok(front)
    }

    /// Empty where the topology is kept, since only events need it.
    fn census(&self, labels: &Runs, strength: Option<&Strength>) -> Census {
        match strength {
            _ if self.settings.topology == Topology::Strict => Census::default(),
            Some(strength) => Census::of(labels, strength),
            None => Census::of(labels, &outline(labels)),
        }
    }

    /// `prepared` has the first few of `slices`.
    fn read(
        &self,
        slices: &[usize],
        mut prepared: Vec<PreparedSlice>,
        before: Option<&PreparedSlice>,
    ) -> Result<Vec<Ready>, S::Error> {
        prepared.truncate(slices.len());
        let unread = slices[prepared.len()..].par_iter().map(|&slice| self.prepared(slice));
        prepared.extend(unread.collect::<Result<Vec<_>, _>>()?);
        let motions: Vec<_> = (0..prepared.len())
            .into_par_iter()
            .map(|i| {
                let before = i.checked_sub(1).map(|i| &prepared[i]).or(before);
                let Some(before) = before.filter(|before| !before.is_unreliable) else {
                    return (None, None);
                };
                match parallax(&before.image, &prepared[i].image) {
                    Some(range) => (None, Some((before.image.clone(), range))),
                    None => (Some(Motion::onto(&before.pyramid, &prepared[i])), None),
                }
            })
            .collect();
        let all = slices.iter().zip(prepared).zip(motions);
        Ok(all
            .map(|((&slice, prepared), (motion, stereo))| Ready { slice, prepared, motion, stereo })
            .collect())
    }

    /// Steps through the first `count` of `ready`.
    fn label(
        &self,
        ready: &[Ready],
        count: usize,
        mut front: Front,
    ) -> Result<(Front, Vec<Stepped>), Canceled> {
        let mut steps = Vec::new();
        for (i, Ready { prepared, motion, stereo, .. }) in ready[..count].iter().enumerate() {
            let motion = motion.clone().unwrap_or_else(|| match stereo {
                Some((before, range)) => {
                    Motion::stereo([before, &prepared.image], &front.labels, range.clone())
                }
                None => Motion::onto(&Pyramid::new(outline(&front.labels)), prepared),
            });
            let ahead = ready[i + 1..].iter().take(self.settings.look_ahead());
            let ahead = ahead.map_while(|next| Some((&next.prepared, next.motion.as_ref()?)));
            let window: Vec<_> = [(prepared, &motion)].into_iter().chain(ahead).collect();
            let reasoning;
            (front, reasoning) = step(front, &window, (self.model, self.settings), self.cancel)?;
            steps.push(Stepped {
                labels: front.labels.clone(),
                tracks: front.tracks.clone(),
                motion,
                reasoning,
            });
        }
        Ok((front, steps))
    }

    /// Finds a slice's events and its report, and saves it.
    fn describe(
        &self,
        labeled: Labeled,
        last: &mut Last,
        destination: Destination<'_>,
    ) -> Result<(), S::Error> {
        let Labeled { slice, strength, flag, stepped } = labeled;
        let Stepped { labels, tracks, motion, reasoning } = stepped;
        let tracks = match destination {
            Destination::Discard => return Ok(()),
            Destination::Keep => tracks,
            Destination::Rename(_, ids) => tracks.renamed(|id| destination.name(id), ids),
        };
        let labels = destination.renamed(&labels);
        let census = self.census(&labels, Some(&strength));
        let before = std::mem::replace(last, Last { slice: Some(slice), labels, census });
        resume::save(self.stack, slice, || {
            let is_backward = before.slice.is_some_and(|before| before > slice);
            let mut events = reasoning.predicted.map_or(Vec::new(), |predicted| {
                let before =
                    Side { census: &before.census, aligned: &destination.renamed(&predicted) };
                events::between(before, Side { census: &last.census, aligned: &last.labels }, slice)
            });
            if is_backward {
                events = events::reversed(events, slice + 1);
            }
            let plain = Finished::new(slice, &last.labels, strength, flag);
            let report = SliceReport {
                shift: motion.shift,
                max_shift: reasoning.fit.max_shift,
                energy: reasoning.fit.energy,
                provisional: !is_backward
                    && slice + self.settings.look_ahead() >= self.stack.slices(),
                next_id: tracks.ids.next,
                ..plain.report
            };
            let origin = Some(Origin { slice: before.slice, labels: before.labels, motion });
            Finished { report, events, tracks, origin, ..plain }
        })
    }
}

impl Destination<'_> {
    fn name(self, id: Label) -> Label {
        match self {
            Self::Rename(names, _) => *names.get(&id).unwrap_or(&id),
            Self::Discard | Self::Keep => id,
        }
    }

    pub fn renamed(self, labels: &Runs) -> Runs {
        match self {
            Self::Rename(..) => labels.map(|id| self.name(id)),
            Self::Discard | Self::Keep => labels.clone(),
        }
    }
}

fn take<'a>(slices: &mut &'a [usize], count: usize) -> &'a [usize] {
    let (taken, rest) = slices.split_at(count.min(slices.len()));
    *slices = rest;
    taken
}
