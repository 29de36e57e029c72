//! Takes steps along a route, while other threads read ahead and describe what is done.

use std::sync::Arc;

use super::appraisal::appraise;
use super::events::{self, Census, Side};
use super::ids::IdSupply;
use super::reader::{Approach, Reader, Ready};
use super::reconcile::Names;
use super::schedule::Route;
use super::step::{Front, Model, Window, step};
use super::{Finished, Method, Origin, SliceReport, Stack, Topology, Tracks, resume};
use crate::cut::Fit;
use crate::evidence::{PreparedSlice, Pyramid, Strength, outline};
use crate::labels::Runs;
use crate::motion::Motion;
use crate::{Cancel, Canceled, Label};

/// Slices are read ahead in batches of at most this many pixels, or one at a time.
const BATCH_PIXELS: usize = 4 << 20;

/// One walk's means.
pub struct Propagator<'a, S> {
    pub stack: &'a S,
    pub model: Model<'a>,
    pub cancel: &'a Cancel,
}

/// A labeled slice to go on from.
pub struct Departure {
    /// None for an unseen slice before the first.
    pub slice: Option<usize>,
    pub front: Front,
    /// Slices that need not be prepared again.
    pub known: Vec<(usize, Arc<PreparedSlice>)>,
}

/// What becomes of a walk's results.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// Only the last slice is wanted.
    Discard,
    Keep,
    /// Kept under other ids, none of which the supply still has.
    Rename(&'a Names, &'a IdSupply),
}

/// What a step leaves to be described.
struct Stepped {
    slice: usize,
    prepared: Arc<PreparedSlice>,
    labels: Runs,
    tracks: Tracks,
    motion: Motion,
    method: Method,
    fit: Fit,
}

/// The slice that was described last.
struct Last {
    slice: Option<usize>,
    labels: Runs,
    census: Census,
}

impl<S: Stack> Propagator<'_, S> {
    pub fn prepare(&self, slice: usize) -> Result<PreparedSlice, S::Error> {
        self.cancel.check()?;
        Ok(PreparedSlice::new(self.stack.image(slice)?, self.model.detector))
    }

    /// Gives the last labeled slice, under the ids that it was propagated with.
    pub fn walk(
        &self,
        departure: Departure,
        route: &Route,
        destination: Destination<'_>,
    ) -> Result<Front, S::Error> {
        if route.labeled == 0 {
            return Ok(departure.front);
        }
        let mut reader = self.reader(&departure)?;
        let Departure { slice, mut front, .. } = departure;
        let look_ahead = self.model.settings.look_ahead();
        let mut unread = &route.slices[..route.slices.len().min(route.labeled + look_ahead)];
        let batch = (rayon::current_num_threads() - 1)
            .min(BATCH_PIXELS / reader.last_good.full_strength().len())
            .max(1);

        let mut before = reader.previous.as_ref().map(|(_, prepared)| prepared.clone());
        let labels = destination.renamed(&front.labels);
        let mut last = Last {
            slice,
            census: self.census(&labels, before.as_deref().map(PreparedSlice::full_strength)),
            labels,
        };
        let mut ready = reader.read(self, take(&mut unread, batch + look_ahead))?;
        let (mut labeled, mut left) = (Vec::new(), route.labeled);
        while left > 0 || !labeled.is_empty() {
            let (now, coming) = (left.min(batch), take(&mut unread, batch));
            let (steps, (saved, coming)) = rayon::join(
                || self.label(&ready, now, before.as_deref(), front),
                || {
                    rayon::join(
                        || {
                            labeled
                                .drain(..)
                                .try_for_each(|one| self.describe(one, &mut last, destination))
                        },
                        || reader.read(self, coming),
                    )
                },
            );
            saved?;
            (front, labeled) = steps?;
            before = ready.drain(..now).next_back().map(|ready| ready.prepared);
            ready.extend(coming?);
            left -= now;
        }
        Ok(front)
    }

    /// As the walk that led to `departure` would have left it.
    fn reader(&self, Departure { slice, front, known }: &Departure) -> Result<Reader, S::Error> {
        let mut known = known.clone();
        let mut fetch = |slice: usize, good: Option<&PreparedSlice>| -> Result<_, S::Error> {
            if !known.iter().any(|one| one.0 == slice) {
                let mut prepared = self.prepare(slice)?;
                good.inspect(|good| appraise(&mut prepared, good));
                known.push((slice, prepared.into()));
            }
            Ok(known.iter().find(|one| one.0 == slice).expect("it is known now").1.clone())
        };
        let last_good = fetch(front.tracks.last_good.unwrap_or(0), None)?;
        let previous = slice
            .map(|slice| Ok::<_, S::Error>((slice, fetch(slice, Some(&last_good))?)))
            .transpose()?;
        let decided = front.tracks.decided.map(|slice| fetch(slice, None)).transpose()?;
        Ok(Reader { previous, last_good, decided })
    }

    /// Empty where the topology is kept, since only events need it.
    fn census(&self, labels: &Runs, strength: Option<&Strength>) -> Census {
        match strength {
            _ if self.model.settings.topology == Topology::Strict => Census::default(),
            Some(strength) => Census::of(labels, strength),
            None => Census::of(labels, &outline(labels)),
        }
    }

    /// Steps through the first `count` of `ready`.
    fn label<'a>(
        &self,
        ready: &'a [Ready],
        count: usize,
        mut before: Option<&'a PreparedSlice>,
        mut front: Front,
    ) -> Result<(Front, Vec<Stepped>), Canceled> {
        let mut steps = Vec::new();
        for (i, Ready { slice, prepared, approach, is_unchanged }) in
            ready[..count].iter().enumerate()
        {
            let motion = match approach {
                Approach::Moved(motion) => motion.clone(),
                Approach::Stereo(pair, range) => {
                    Motion::stereo(pair.each_ref(), &front.labels, range.clone())
                }
                Approach::Unseen => {
                    let drawn =
                        Pyramid::new(outline(&front.labels.resized(prepared.strength().dim())));
                    Motion::onto(&drawn, prepared).zoomed(self.model.detector.zoom().recip())
                }
            };
            let ahead =
                ready[i + 1..].iter().take(self.model.settings.look_ahead()).map_while(|next| {
                    match &next.approach {
                        Approach::Moved(motion) if !next.prepared.is_unreliable => {
                            Some((&*next.prepared, motion))
                        }
                        _ => None,
                    }
                });
            let before = before.replace(prepared).filter(|before| !before.is_unreliable);
            let window = Window {
                number: *slice,
                slice: prepared,
                before,
                motion: &motion,
                ahead: ahead.collect(),
                is_unchanged: *is_unchanged,
            };
            let (method, fit);
            (front, method, fit) = step(front, &window, &self.model, self.cancel)?;
            let (labels, tracks) = (front.labels.clone(), front.tracks.clone());
            steps.push(Stepped {
                slice: *slice,
                prepared: prepared.clone(),
                labels,
                tracks,
                motion,
                method,
                fit,
            });
        }
        Ok((front, steps))
    }

    /// Finds a slice's events and its report, and saves it.
    fn describe(
        &self,
        stepped: Stepped,
        last: &mut Last,
        destination: Destination<'_>,
    ) -> Result<(), S::Error> {
        let Stepped { slice, prepared, labels, tracks, motion, method, fit } = stepped;
        let tracks = match destination {
            Destination::Discard => return Ok(()),
            Destination::Keep => tracks,
            Destination::Rename(_, ids) => tracks.renamed(|id| destination.name(id), ids.clone()),
        };
        let labels = destination.renamed(&labels);
        let census = self.census(&labels, Some(prepared.full_strength()));
        let before = std::mem::replace(last, Last { slice: Some(slice), labels, census });
        resume::save(self.stack, slice, || {
            let is_backward = before.slice.is_some_and(|before| before > slice);
            let mut events = Vec::new();
            if matches!(method, Method::Segmented | Method::Stereo) {
                let before =
                    Side { census: &before.census, aligned: &motion.carry(&before.labels) };
                events = events::between(
                    before,
                    Side { census: &last.census, aligned: &last.labels },
                    slice,
                    self.model.reading.nothing(),
                );
            }
            if is_backward {
                events = events::reversed(events, slice + 1);
            }
            let plain =
                Finished::new(slice, &last.labels, prepared.full_strength().clone(), prepared.flag);
            let report = SliceReport {
                method: Some(method),
                shift: motion.shift,
                max_shift: fit.max_shift,
                energy: fit.energy,
                provisional: !is_backward
                    && slice + self.model.settings.look_ahead() >= self.stack.slices(),
                next_id: tracks.ids.ceiling(),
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
