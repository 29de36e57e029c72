//! Carries labels along a run of slices, while other threads read ahead and store what is done.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::events::{self, Census, Side};
use super::model::Model;
use super::quality::appraise;
use super::step::{Front, Ids, Stepped, Surroundings, step};
use super::view::View;
use super::{Finished, Flag, Origin, Settings, SliceReport, Stack};
use crate::evidence::{Motion, Pyramid, Strength, outline, parallax};
use crate::partition::Runs;
use crate::{Cancel, Image, Label};

/// Slices are read ahead in batches of at most this many pixels, or one at a time.
const BATCH_PIXELS: usize = 4 << 20;

pub struct Job<'a, S> {
    pub stack: &'a S,
    pub model: &'a Model,
    pub settings: Settings,
    pub cancel: &'a Cancel,
}

/// A labeled slice to go on from.
pub struct Start {
    /// None for an unseen slice before the first.
    pub slice: Option<usize>,
    pub labels: Runs,
    pub ids: Ids,
    /// The views of that slice and the ones after it, where they are at hand.
    pub views: Vec<View>,
}

/// What becomes of a walk's results.
#[derive(Clone, Copy)]
pub enum Output<'a> {
    /// Only the last slice is wanted.
    Discard,
    Keep,
    /// Kept under other ids, all below the number given.
    Rename(&'a FxHashMap<Label, Label>, u64),
}

/// A slice that is ready to be labeled.
struct Ready {
    slice: usize,
    view: View,
    /// From the slice before it, unless that has no image to go by.
    motion: Option<Motion>,
    /// If the two are a stereo pair: the image before, and the range of disparities.
    stereo: Option<(Image, RangeInclusive<isize>)>,
}

struct Labeled {
    slice: usize,
    strength: Strength,
    flag: Option<Flag>,
    motion: Motion,
    stepped: Stepped,
    next_id: u64,
}

/// The slice that was stored last.
struct Last {
    slice: Option<usize>,
    labels: Runs,
    census: Census,
}

impl<S: Stack> Job<'_, S> {
    pub fn view(&self, slice: usize) -> Result<View, S::Error> {
        self.cancel.check()?;
        Ok(self.model.view(self.stack.image(slice)?))
    }

    /// Labels the first `count` slices of `route`. One more there is looked ahead to.
    /// Gives the last slice's labels, under the ids that it was propagated with.
    pub fn walk(
        &self,
        start: Start,
        route: &[usize],
        count: usize,
        output: Output<'_>,
    ) -> Result<(Runs, Ids), S::Error> {
        let Start { slice, labels, ids, views } = start;
        if count == 0 {
            return Ok((labels, ids));
        }
        let looks_ahead = usize::from(self.model.judge.is_some());
        let route = &route[..route.len().min(count + looks_ahead)];
        let pixels = labels.dim().0 * labels.dim().1;
        let batch = (rayon::current_num_threads() - 1).min(BATCH_PIXELS / pixels).max(1);

        let mut views = views.into_iter();
        let first =
            slice.map(|slice| views.next().map_or_else(|| self.view(slice), Ok)).transpose()?;
        let mut last = self.begin(slice, &labels, first.as_ref(), output);
        let mut front = Front { labels, ids, partition: None };
        let mut unread = route;
        let mut ready =
            self.prepare(take(&mut unread, batch + looks_ahead), views.collect(), first.as_ref())?;
        drop(first);
        let (mut labeled, mut left) = (Vec::new(), count);
        while left > 0 || !labeled.is_empty() {
            let now = left.min(batch);
            let coming = take(&mut unread, batch);
            let (steps, (stored, coming)) = rayon::join(
                || self.label(&ready, now, &mut front),
                || {
                    let before = ready.last().map(|ready| &ready.view);
                    rayon::join(
                        || labeled.drain(..).try_for_each(|one| self.store(one, &mut last, output)),
                        || self.prepare(coming, Vec::new(), before),
                    )
                },
            );
            stored?;
            labeled.extend(ready.drain(..now).zip(steps?).map(
                |(ready, (stepped, motion, next_id))| Labeled {
                    slice: ready.slice,
                    flag: ready.view.flag,
                    strength: ready.view.pyramid.into_strength(),
                    motion,
                    stepped,
                    next_id,
                },
            ));
            ready.extend(coming?);
            left -= now;
        }
        Ok((front.labels, front.ids))
    }

    fn begin(
        &self,
        slice: Option<usize>,
        labels: &Runs,
        view: Option<&View>,
        output: Output<'_>,
    ) -> Last {
        let labels = output.renamed(labels);
        Last { slice, census: self.census(&labels, view.map(View::strength)), labels }
    }

    /// Empty where the topology is kept, since only events need it.
    fn census(&self, labels: &Runs, strength: Option<&Strength>) -> Census {
        match strength {
            _ if self.model.judge.is_none() => Census::default(),
            Some(strength) => Census::of(labels, strength),
            None => Census::of(labels, &outline(labels)),
        }
    }

    fn prepare(
        &self,
        slices: &[usize],
        mut views: Vec<View>,
        before: Option<&View>,
    ) -> Result<Vec<Ready>, S::Error> {
        views.truncate(slices.len());
        let unread = slices[views.len()..].par_iter().map(|&slice| self.view(slice));
        views.extend(unread.collect::<Result<Vec<_>, _>>()?);
        let motions: Vec<_> = (0..views.len())
            .into_par_iter()
            .map(|i| {
                let before = i.checked_sub(1).map(|i| &views[i]).or(before);
                let Some(before) = before.filter(|before| !before.is_unreliable) else {
                    return (None, None);
                };
                match parallax(&before.image, &views[i].image) {
                    Some(range) => (None, Some((before.image.clone(), range))),
                    None => (Some(views[i].motion_from(before)), None),
                }
            })
            .collect();
        let all = slices.iter().zip(views).zip(motions);
        Ok(all
            .map(|((&slice, view), (motion, stereo))| Ready { slice, view, motion, stereo })
            .collect())
    }

    fn label(
        &self,
        ready: &[Ready],
        count: usize,
        front: &mut Front,
    ) -> Result<Vec<(Stepped, Motion, u64)>, S::Error> {
        let steps =
            ready[..count].iter().enumerate().map(|(i, Ready { view, motion, stereo, .. })| {
                let labels = &front.labels;
                let from_labels = || match stereo {
                    Some((before, range)) => {
                        Motion::stereo([before, &view.image], labels, range.clone())
                    }
                    None => view.motion_from_outline(&Pyramid::new(outline(labels))),
                };
                let motion = motion.clone().unwrap_or_else(from_labels);
                let ahead =
                    ready.get(i + 1).and_then(|next| Some((&next.view, next.motion.as_ref()?)));
                let around = Surroundings { view, motion: &motion, ahead };
                let stepped = step(front, around, (self.model, self.settings), self.cancel)?;
                front.labels.clone_from(&stepped.labels);
                Ok((stepped, motion, front.ids.next))
            });
        steps.collect()
    }

    fn store(&self, labeled: Labeled, last: &mut Last, output: Output<'_>) -> Result<(), S::Error> {
        let Labeled { slice, strength, flag, motion, stepped, next_id } = labeled;
        let next_id = match output {
            Output::Discard => return Ok(()),
            Output::Keep => next_id,
            Output::Rename(_, next_id) => next_id,
        };
        let labels = output.renamed(&stepped.labels);
        let (report, map) = appraise(slice, &labels, &strength, flag);
        let census = self.census(&labels, Some(&strength));
        let is_backward = last.slice.is_some_and(|last| last > slice);
        let mut events = stepped.predicted.map_or(Vec::new(), |predicted| {
            let before = Side { census: &last.census, aligned: &output.renamed(&predicted) };
            events::between(before, Side { census: &census, aligned: &labels }, slice)
        });
        if is_backward {
            events = events::reversed(events, slice + 1);
        }
        let report = SliceReport {
            shift: motion.shift,
            max_shift: stepped.fit.max_shift,
            energy: stepped.fit.energy,
            provisional: self.model.judge.is_some()
                && !is_backward
                && slice + 1 == self.stack.slices(),
            next_id,
            ..report
        };
        let before = std::mem::replace(last, Last { slice: Some(slice), labels, census });
        if self.stack.is_stored(slice) {
            return Ok(());
        }

        let origin = Some(Origin { slice: before.slice, labels: before.labels, motion });
        self.stack.finish(Finished { labels: map, report, events, strength, origin })
    }
}

impl Output<'_> {
    pub fn renamed(self, labels: &Runs) -> Runs {
        match self {
            Self::Rename(names, _) => labels.map(|id| *names.get(&id).unwrap_or(&id)),
            _ => labels.clone(),
        }
    }
}

fn take<'a>(slices: &mut &'a [usize], count: usize) -> &'a [usize] {
    let (taken, rest) = slices.split_at(count.min(slices.len()));
    *slices = rest;
    taken
}
