//! Labels one slice, from a window of slices and the tracks so far. It reads and stores nothing.

use super::look::Reading;
use super::opinions::Opinions;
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
}

/// The slice to label, among its neighbors. Motions are in the image's own pixels.
pub struct Window<'a> {
    pub number: usize,
    pub slice: &'a PreparedSlice,
    /// The slice that the labels are of, if its image can be trusted, and the motion from there.
    pub before: Option<&'a PreparedSlice>,
    pub motion: &'a Motion,
    /// The slices ahead, each with how it moved from the one before it.
    pub ahead: Vec<(&'a PreparedSlice, &'a Motion)>,
    /// It differs only by noise from the last slice whose labels were decided.
    pub is_unchanged: bool,
}

/// Where a walk has got to.
pub struct Front {
    pub labels: Runs,
    pub tracks: Tracks,
    /// The same labels, if the last step left them in this form.
    partition: Option<Partition>,
}

impl Front {
    pub fn new(labels: Runs, tracks: Tracks) -> Self {
        Self { labels, tracks, partition: None }
    }
}

impl Method {
    fn choose(window: &Window<'_>, settings: Settings) -> Self {
        if window.slice.flag == Some(Flag::Blank) || window.is_unchanged {
            Self::Copied
        } else if settings.topology == Topology::Strict || window.slice.is_unreliable {
            Self::Cut
        } else if window.motion.precision().is_some() {
            Self::Stereo
        } else {
            Self::Segmented
        }
    }
}

pub fn step(
    mut front: Front,
    window: &Window<'_>,
    model: &Model<'_>,
    cancel: &Cancel,
) -> Result<(Front, Method, Fit), Canceled> {
    let (Window { slice, motion, .. }, method) = (window, Method::choose(window, model.settings));
    let mut fit = Fit::default();
    match method {
        Method::Template | Method::Copied => {}
        Method::Stereo => {
            front = Front::new(Motion::settle(&motion.carry(&front.labels)), front.tracks)
        }
        Method::Cut => {
            let caution = motion.precision().or(slice.is_unreliable.then_some(UNRELIABLE_SHIFT));
            let partition =
                front.partition.get_or_insert_with(|| Partition::from_runs(&front.labels));
            cut::predict(partition, motion, cancel)?;
            fit = cut::fit(
                partition,
                slice.full_strength(),
                model.settings.max_shift.or(caution),
                cancel,
            )?;
            front.labels = partition.label_runs();
        }
        Method::Segmented => {
            (front.labels, fit.max_shift) =
                segment(&front.labels, &mut front.tracks, window, model, cancel)?;
            front.partition = None;
        }
    }
    if method != Method::Copied {
        (front.tracks.decided, front.tracks.is_drawn) = (Some(window.number), false);
    }
    if slice.flag.is_none() {
        front.tracks.last_good = Some(window.number);
    }
    Ok((front, method, fit))
}

/// The labels, and how far boundaries were expected to move.
pub fn segment(
    before: &Runs,
    tracks: &mut Tracks,
    window: &Window<'_>,
    model: &Model<'_>,
    cancel: &Cancel,
) -> Result<(Runs, u32), Canceled> {
    let (Reading { roles, is_partial }, zoom, slice) =
        (model.reading, model.detector.zoom(), window.slice);
    let motion = window.motion.zoomed(zoom);
    let ways_back: Vec<Motion> =
        window.ahead.iter().map(|(_, motion)| motion.zoomed(zoom).reversed()).collect();
    let (prediction, (earlier, ahead)) = rayon::join(
        || {
            tracks.predict(
                &roles.marks(before).resized(slice.strength().dim()),
                window.before,
                &motion,
            )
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
                window.before.map(|before| {
                    Aligned::of(before, |plane| motion.carry_partly(plane, [1.0; 2]))
                }),
                ahead.collect(),
            )
        },
    );
    let max_shift = model
        .settings
        .max_shift
        .map(|shift| ((shift as f32 * zoom).round() as u32).clamp(1, Settings::MAX_SHIFT_LIMIT));
    let context = Context {
        before: earlier.or_else(|| Some(Aligned::drawn(&prediction))),
        ahead,
        second_opinion: model.opinions.and_then(|all| all.get(&window.number)),
        max_shift,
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

    let marks =
        tracks.advance(&prediction, &found.ancestries, |parent| !is_partial || parent.is_some());
    let nothing = model.reading.nothing().unwrap_or(Label(0));
    let mut labels = found.regions.map.map(|region| match marks[region] {
        Mark::Segment(label) => label,
        Mark::Background | Mark::Unknown => nothing,
    });
    if labels.dim() != before.dim() {
        labels = labels.resized(before.dim()).without_specks(SPECK);
    }
    // On a reduced slice a pixel is too coarse to place a boundary, and a threshold places an outline poorly.
    if zoom < 1.0 || model.detector.has_background() {
        let mut partition = Partition::from_runs(&labels);
        cut::fit(
            &mut partition,
            &resized_bytes(&found.belief.boundary, before.dim()),
            Some(zoom.recip().ceil() as u32),
            cancel,
        )?;
        labels = partition.label_runs();
    }
    Ok((labels, model.settings.max_shift.unwrap_or((found.shift as f32 / zoom).round() as u32)))
}
