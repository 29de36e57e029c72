//! Labels one slice, from a window of slices and the tracks so far. It reads and stores nothing.

use std::collections::BTreeSet;

use super::appraisal::Verdict;
use super::look::Reading;
use super::opinions::Opinions;
use super::reader::Seen;
use super::{Flag, Method, Settings, Topology, Tracks};
use crate::agglomerate::{self, Aligned, Context, Networks, Workings};
use crate::cut::{self, Fit};
use crate::evidence::{Detector, PreparedSlice, resized_bytes};
use crate::labels::{Mark, Partition, Runs};
use crate::motion::Motion;
use crate::{Cancel, Canceled, Label};

/// A poor image misleads, so it may move a boundary only this far.
const UNRELIABLE_SHIFT: u32 = 2;
/// A change of scale leaves specks smaller than this.
const SPECK: u32 = 4;

/// Is shown each slice's number and [`Workings`].
pub type Observer<'a> = &'a (dyn Fn(usize, Workings<'_>) + Sync);

/// What the steps of one walk share.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub detector: &'a Detector,
    pub reading: Reading,
    pub settings: Settings,
    pub networks: &'a Networks,
    pub observer: Option<Observer<'a>>,
    /// What a walk from the other side believed of some slices.
    pub opinions: Option<&'a Opinions>,
    /// Is called where a step stops keeping every thread busy.
    pub on_serial: &'a (dyn Fn() + Sync),
    /// No newborn gets one of these ids.
    pub reserved: &'a BTreeSet<Label>,
}

/// The slice to label, among its neighbors. Its motion is in the image's own pixels.
pub struct Window<'a> {
    pub number: usize,
    pub slice: &'a PreparedSlice,
    /// The slice that the labels are of, if its image can be trusted, and the motion from there.
    pub before: Option<&'a PreparedSlice>,
    pub motion: &'a Motion,
    /// The slices ahead, each with how it moved from the one before it at the detector's scale.
    pub ahead: Vec<(&'a PreparedSlice, &'a Motion)>,
}

/// Where a walk has got to.
#[derive(Clone)]
pub struct Front {
    pub labels: Runs,
    pub tracks: Tracks,
    /// The last slice, unless it is the unseen one. Then the slices that the tracks name.
    pub at: Option<Seen>,
    pub decided: Option<Seen>,
    pub last_good: Seen,
    /// The same labels, if the last step left them in this form.
    partition: Option<Partition>,
}

impl Front {
    pub fn new(
        labels: Runs,
        tracks: Tracks,
        [at, decided]: [Option<Seen>; 2],
        last_good: Seen,
    ) -> Self {
        Self { labels, tracks, at, decided, last_good, partition: None }
    }

    /// The labels as the user gets them.
    pub fn shown(&self) -> Runs {
        self.tracks.shown(&self.labels)
    }
}

/// Carries out the verdict on a slice, which has these trusted ones `ahead` of it.
pub fn step(
    front: &mut Front,
    (seen, ahead): (&Seen, Vec<(&PreparedSlice, &Motion)>),
    verdict: &Verdict,
    model: &Model<'_>,
    cancel: &Cancel,
) -> Result<Fit, Canceled> {
    let (slice, motion, mut fit) = (&*seen.slice, &verdict.motion, Fit::default());
    if verdict.method != Method::Segmented {
        (model.on_serial)();
    }
    match verdict.method {
        Method::Template | Method::Copied => {}
        Method::Stereo if model.settings.topology == Topology::Adaptive => {
            (front.labels, front.partition) = (Motion::settle(&motion.carry(&front.labels)), None)
        }
        Method::Cut | Method::Stereo => {
            let caution = motion.precision().or(verdict.is_poor.then_some(UNRELIABLE_SHIFT));
            let partition =
                front.partition.get_or_insert_with(|| Partition::from_runs(&front.labels));
            cut::predict(partition, motion, cancel)?;
            let max_shift = model.settings.max_shift.or(caution);
            fit = cut::fit(partition, slice.full_strength(), max_shift, cancel)?;
            front.labels = partition.label_runs();
        }
        Method::Segmented => {
            let is_continued = verdict.flag != Some(Flag::Break);
            let before = front.decided.as_ref().filter(|_| is_continued).map(|seen| &*seen.slice);
            let window = Window { number: seen.number, slice, before, motion, ahead };
            let labels = is_continued.then_some(&front.labels);
            (front.labels, fit.max_shift) =
                segment(labels, &mut front.tracks, &window, model, cancel)?;
            front.partition = None;
        }
    }
    let tracks = &mut front.tracks;
    if verdict.method != Method::Copied {
        let is_next =
            front.decided.as_ref().is_some_and(|one| one.number.abs_diff(seen.number) == 1);
        if let Some(now) = verdict.agreement.filter(|_| is_next && verdict.flag.is_none()) {
            tracks.agreement = Some(tracks.agreement.map_or(now, |usual| usual.midpoint(now)));
        }
        front.decided = (!verdict.is_poor).then(|| seen.clone());
        (tracks.decided, tracks.is_drawn) = (front.decided.as_ref().map(|seen| seen.number), false);
    }
    if matches!(verdict.flag, None | Some(Flag::Break)) {
        (tracks.last_good, front.last_good) = (Some(seen.number), seen.clone());
    }
    front.at = Some(seen.clone());
    Ok(fit)
}

/// The labels, and how far boundaries were expected to move. With no labels `before`, all segments are new.
pub fn segment(
    before: Option<&Runs>,
    tracks: &mut Tracks,
    window: &Window<'_>,
    model: &Model<'_>,
    cancel: &Cancel,
) -> Result<(Runs, u32), Canceled> {
    let (Reading { roles, is_partial }, zoom, slice) =
        (model.reading, model.detector.zoom(), window.slice);
    let (motion, dim) = (window.motion.zoomed(zoom), slice.full_strength().dim());
    let ways_back: Vec<Motion> = window.ahead.iter().map(|(_, motion)| motion.reversed()).collect();
    let (prediction, (earlier, ahead)) = rayon::join(
        || {
            let marks = before
                .map_or_else(|| Runs::filled(dim, Mark::Unknown), |labels| roles.marks(labels));
            tracks.predict(&marks.resized(slice.strength().dim()), window.before, &motion)
        },
        || {
            let back = |steps: usize, plane: &_| {
                let (last, rest) = ways_back[..=steps].split_last().expect("a step or more");
                rest.iter().rfold(last.carry_partly(plane, [1.0; 2]), |plane, motion| {
                    motion.carry_partly(&plane, [1.0; 2])
                })
            };
            let ahead = window
                .ahead
                .iter()
                .enumerate()
                .map(|(steps, (next, _))| Aligned::of(next, |plane| back(steps, plane)));
            (
                window
                    .before
                    .map(|before| Aligned::of(before, |plane| motion.carry_in_view(plane))),
                ahead.collect(),
            )
        },
    );
    let max_shift = model
        .settings
        .max_shift
        .map(|shift| ((shift as f32 * zoom).round() as u32).clamp(1, Settings::MAX_SHIFT_LIMIT));
    let context = Context {
        before: earlier.or_else(|| before.map(|_| Aligned::drawn(&prediction))),
        ahead,
        second_opinion: model
            .opinions
            .and_then(|all| all.get(&window.number))
            .filter(|belief| belief.suits(slice)),
        max_shift,
        on_serial: model.on_serial,
        ..Context::alone(slice, &prediction)
    };
    let observer = model
        .observer
        .map(|observer| move |workings: Workings<'_>| observer(window.number, workings));

    let found = agglomerate::segment(
        &context,
        model.networks,
        observer.as_ref().map(|observer| observer as _),
        cancel,
    )?;

    let marks = tracks.advance(&prediction, &found.ancestries, model.reserved, is_partial);
    let nothing = model.reading.nothing().unwrap_or(Label(0));
    let mut labels = found.regions.map.map(|region| match marks[region] {
        Mark::Segment(label) => label,
        Mark::Background | Mark::Unknown => nothing,
    });
    if labels.dim() != dim {
        labels = labels.resized(dim).without_specks(SPECK);
    }
    // On a reduced slice a pixel is too coarse to place a boundary, and a threshold places an outline poorly.
    if zoom < 1.0 || model.detector.has_background() {
        let mut partition = Partition::from_runs(&labels);
        cut::fit(
            &mut partition,
            &resized_bytes(&found.belief.boundary, dim),
            Some(zoom.recip().ceil() as u32),
            cancel,
        )?;
        labels = partition.label_runs();
    }
    if let Some((margins, nothing)) = slice.margins.as_ref().zip(model.reading.nothing()) {
        let trimmed =
            labels.combine(margins, |(id, is_margin)| if is_margin { nothing } else { id });
        labels = trimmed.without_specks(SPECK);
    }
    Ok((labels, model.settings.max_shift.unwrap_or((found.shift as f32 / zoom).round() as u32)))
}
