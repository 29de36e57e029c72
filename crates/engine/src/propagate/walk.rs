//! Takes steps along a route, while other threads read ahead and describe what is done.

use std::sync::{Mutex, PoisonError};

use super::appraisal::{Appraiser, Verdict, fault};
use super::events::{self, Census, Side};
use super::ids::IdSupply;
use super::reader::{Ready, Seen};
use super::reconcile::Names;
use super::schedule::Route;
use super::step::{Front, Model, step};
use super::upheaval::Upheavals;
use super::{Event, Finished, Flag, Method, Origin, SliceReport, Stack, Topology, Tracks, resume};
use crate::cut::Fit;
use crate::evidence::{Strength, outline};
use crate::labels::Runs;
use crate::{Cancel, Canceled, Label};

/// Slices are read ahead in batches of at most this many pixels, or one at a time.
const BATCH_PIXELS: usize = 4 << 20;

/// One walk's means.
pub struct Propagator<'a, S> {
    pub stack: &'a S,
    pub model: Model<'a>,
    pub cancel: &'a Cancel,
}

/// What becomes of a walk's results.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// Only the last slice is wanted.
    Discard,
    /// The same, and where each segment changed most.
    Survey(&'a Mutex<Upheavals>),
    Keep,
    Rename(Renaming<'a>),
}

/// The final ids of a walk that ends at a seam.
#[derive(Clone, Copy)]
pub struct Renaming<'a> {
    pub names: &'a Names,
    /// It has spent them all.
    pub ids: &'a IdSupply,
    /// The slice before the seam, and the events that lead over it.
    pub seam: Option<(usize, &'a [Event])>,
}

/// What a step leaves to be described.
struct Stepped {
    seen: Seen,
    labels: Runs,
    tracks: Tracks,
    verdict: Verdict,
    fit: Fit,
}

/// The slice that was described last.
struct Last {
    slice: Option<usize>,
    labels: Runs,
    census: Census,
}

impl<S: Stack> Propagator<'_, S> {
    /// Gives the last labeled slice, under the ids that it was propagated with.
    pub fn walk(
        &self,
        mut front: Front,
        route: &Route,
        destination: Destination<'_>,
    ) -> Result<Front, S::Error> {
        if route.labeled == 0 {
            return Ok(front);
        }
        let look_ahead = self.model.settings.look_ahead();
        let mut unread = &route.slices[..route.slices.len().min(route.labeled + look_ahead)];
        let batch = (rayon::current_num_threads() - 1)
            .min(BATCH_PIXELS / front.last_good.slice.full_strength().len())
            .max(1);

        let (mut previous, labels) = (front.at.clone(), destination.renamed(&front.shown(), None));
        let mut last = Last {
            slice: previous.as_ref().map(|seen| seen.number),
            census: self.census(&labels, previous.as_ref().map(|seen| seen.slice.full_strength())),
            labels,
        };
        let mut ready = self.read(&mut previous, take(&mut unread, batch + look_ahead))?;
        let (mut labeled, mut left) = (Vec::new(), route.labeled);
        while left > 0 || !labeled.is_empty() {
            let (now, coming) = (left.min(batch), take(&mut unread, batch));
            let describe =
                || labeled.drain(..).try_for_each(|one| self.describe(one, &mut last, destination));
            let (steps, (saved, coming)) = join_when_told(
                |on_serial| self.label(&ready, now, &mut front, on_serial),
                || rayon::join(describe, || self.read(&mut previous, coming)),
            );
            saved?;
            labeled = steps?;
            ready.drain(..now);
            ready.extend(coming?);
            left -= now;
        }
        Ok(front)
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
    fn label(
        &self,
        ready: &[Ready],
        count: usize,
        front: &mut Front,
        on_serial: &(dyn Fn() + Sync),
    ) -> Result<Vec<Stepped>, Canceled> {
        let model = Model { on_serial, ..self.model };
        let (settings, zoom) = (self.model.settings, self.model.detector.zoom());
        let appraiser = Appraiser { settings, slices: self.stack.slices(), zoom };
        let one_step = |index: usize| {
            let (seen, rest) = (&ready[index].seen, &ready[index + 1..]);
            let is_usable =
                |next: &&Ready| fault(&next.seen.slice, &seen.slice).is_none_or(|fault| !fault.1);
            let ahead =
                &rest[..rest.iter().take(settings.look_ahead()).take_while(is_usable).count()];
            let verdict = appraiser.appraise(front, &ready[index], ahead);
            let trusted = ahead.iter().map_while(|next| {
                let matched = &next.link.as_ref()?.matched;
                (!verdict.is_lost(matched.agreement))
                    .then_some((&*next.seen.slice, &matched.motion))
            });
            let fit = step(front, (seen, trusted.collect()), &verdict, &model, self.cancel)?;
            let (labels, tracks) = (front.shown(), front.tracks.clone());
            Ok(Stepped { seen: seen.clone(), labels, tracks, verdict, fit })
        };
        (0..count).map(one_step).collect()
    }

    /// Finds a slice's events and its report, and saves it.
    fn describe(
        &self,
        Stepped { seen, labels, tracks, verdict, fit }: Stepped,
        last: &mut Last,
        destination: Destination<'_>,
    ) -> Result<(), S::Error> {
        let (slice, strength) = (seen.number, seen.slice.full_strength());
        let (tracks, seam) = match destination {
            Destination::Discard => return Ok(()),
            Destination::Survey(upheavals) => {
                upheavals.lock().unwrap_or_else(PoisonError::into_inner).add(slice, &labels);
                return Ok(());
            }
            Destination::Keep => (tracks, None),
            Destination::Rename(renaming) => (
                tracks.renamed(|id| renaming.names.of(id, Some(slice)), renaming.ids.clone()),
                renaming.seam,
            ),
        };
        let seam = seam.filter(|seam| seam.0 == slice).map_or(&[][..], |seam| seam.1);
        let labels = destination.renamed(&labels, Some(slice));
        let census = self.census(&labels, Some(strength));
        let before = std::mem::replace(last, Last { slice: Some(slice), labels, census });
        resume::save(self.stack, slice, || {
            let is_backward = before.slice.is_some_and(|before| before > slice);
            let mut events = Vec::new();
            if self.model.settings.topology == Topology::Adaptive
                && matches!(verdict.method, Method::Segmented | Method::Stereo)
            {
                // Across a break, nothing splits from or merges with what happens to lie in its place.
                let aligned = match verdict.flag {
                    Some(Flag::Break) => Runs::filled(last.labels.dim(), Label(0)),
                    _ => verdict.motion.carry(&before.labels),
                };
                events = events::between(
                    Side { census: &before.census, aligned: &aligned },
                    Side { census: &last.census, aligned: &last.labels },
                    slice,
                    self.model.reading.nothing(),
                );
            }
            if is_backward {
                events = events::reversed(events, slice + 1);
            }
            events.extend_from_slice(seam);
            let plain = Finished::new(slice, &last.labels, strength.clone(), verdict.flag);
            let pose = verdict.motion.pose();
            let report = SliceReport {
                method: Some(verdict.method),
                shift: verdict.motion.shift,
                turn: pose.map(|pose| pose.turn.to_degrees()),
                zoom: pose.map(|pose| pose.zoom),
                max_shift: fit.max_shift,
                energy: fit.energy,
                agreement: verdict.agreement,
                quality: plain.report.quality * verdict.continuity(),
                missing: seen.slice.missing(),
                seam_events: seam.len(),
                provisional: !is_backward
                    && slice + self.model.settings.look_ahead() >= self.stack.slices(),
                next_id: tracks.ids.ceiling(),
                ..plain.report
            };
            let origin =
                Origin { slice: before.slice, labels: before.labels, motion: verdict.motion };
            Finished { report, events, tracks, origin: Some(origin), ..plain }
        })
    }
}

impl Renaming<'_> {
    pub fn apply(self, labels: &Runs, slice: Option<usize>) -> Runs {
        labels.map(|id| self.names.of(id, slice))
    }
}

impl Destination<'_> {
    fn renamed(self, labels: &Runs, slice: Option<usize>) -> Runs {
        match self {
            Self::Rename(renaming) => renaming.apply(labels, slice),
            Self::Discard | Self::Survey(_) | Self::Keep => labels.clone(),
        }
    }
}

/// As `rayon::join`, but `second` starts only once `first` says so, or ends.
///
/// Started at once, reading would take a thread from a step's parallel part, and leave it idle in the serial one.
fn join_when_told<A: Send, B: Send>(
    first: impl FnOnce(&(dyn Fn() + Sync)) -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    let mut other = None;
    let waiting = Mutex::new(Some(|| other = Some(second())));
    let own = rayon::scope(|scope| {
        let start = || {
            if let Some(second) = waiting.lock().unwrap_or_else(PoisonError::into_inner).take() {
                scope.spawn(|_| second());
            }
        };
        let own = first(&start);
        start();
        own
    });
    drop(waiting);
    (own, other.expect("the scope waits for it"))
}

fn take<'a>(slices: &mut &'a [usize], count: usize) -> &'a [usize] {
    let (taken, rest) = slices.split_at(count.min(slices.len()));
    *slices = rest;
    taken
}
