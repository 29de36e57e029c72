//! Labels one slice, from a window of slices and the tracks so far. It reads and stores nothing.

use super::frame::ImageFrame;
use super::model::Model;
use super::{Flag, Settings, Tracks};
use crate::agglomerate::{BoundaryClassifier, FragmentGraph, TemporalPrior, identify};
use crate::cut::{self, BandWidth, Fit};
use crate::evidence::{PreparedSlice, fragments, outline};
use crate::labels::{Partition, Runs};
use crate::motion::Motion;
use crate::{Cancel, Canceled};

/// The weights of the predicted boundaries and of the next slice's in the watershed's relief. They
/// place a fragment's edge where the image has a gap.
const GUIDE: f32 = 0.15;
const HINT: f32 = 0.35;
/// A poor image misleads, so it may move a boundary only this far.
const UNRELIABLE_SHIFT: u32 = 2;

/// The slice to label and then those ahead of it, each with how it moved from the one before.
pub type Window<'a> = [(&'a PreparedSlice, &'a Motion)];

/// Where a walk has got to.
pub struct Front {
    pub labels: Runs,
    pub tracks: Tracks,
    /// The same labels, if the last step left them in this form.
    partition: Option<Partition>,
}

/// How a step came to its labels.
#[derive(Default)]
pub struct Reasoning {
    /// The labels of the slice before, moved with the image. Only if the topology may have changed.
    pub predicted: Option<Runs>,
    pub fit: Fit,
}

/// The ways of labeling a slice.
enum Method<'a> {
    /// The labels stay as they are.
    Copy,
    /// They move with the image.
    Carry,
    /// They move with the image and are cut, by at most this far, with their topology kept.
    Cut(Option<u32>),
    Agglomerate(&'a BoundaryClassifier),
}

impl Front {
    pub fn new(labels: Runs, tracks: Tracks) -> Self {
        Self { labels, tracks, partition: None }
    }
}

impl<'a> Method<'a> {
    fn choose(
        slice: &PreparedSlice,
        motion: &Motion,
        model: &'a Model,
        settings: Settings,
    ) -> Self {
        let caution = motion.precision().or(slice.is_unreliable.then_some(UNRELIABLE_SHIFT));
        match (&model.classifier, slice.is_unreliable, motion.precision()) {
            _ if slice.flag == Some(Flag::Blank) => Self::Copy,
            (None, ..) | (_, true, _) => Self::Cut(settings.max_shift.or(caution)),
            (Some(_), false, Some(_)) => Self::Carry,
            (Some(classifier), false, None) => Self::Agglomerate(classifier),
        }
    }
}

pub fn step(
    Front { labels: before, mut tracks, partition }: Front,
    window: &Window<'_>,
    (model, settings): (&Model, Settings),
    cancel: &Cancel,
) -> Result<(Front, Reasoning), Canceled> {
    let (slice, motion) = window[0];
    Ok(match Method::choose(slice, motion, model, settings) {
        Method::Copy => (Front { labels: before, tracks, partition }, Reasoning::default()),
        Method::Carry => {
            let predicted = motion.carry(&before);
            let front = Front::new(Motion::settle(&predicted), tracks);
            (front, Reasoning { predicted: Some(predicted), fit: Fit::default() })
        }
        Method::Cut(max_shift) => {
            let mut partition = partition.unwrap_or_else(|| Partition::from_runs(&before));
            cut::predict(&mut partition, motion, cancel)?;
            let fit = cut::fit(&mut partition, slice.strength(), max_shift, cancel)?;
            let front =
                Front { labels: partition.label_runs(), tracks, partition: Some(partition) };
            (front, Reasoning { predicted: None, fit })
        }
        Method::Agglomerate(classifier) => {
            let frame = ImageFrame::of(&before);
            let unframed = frame.as_ref().map(|frame| frame.removed_from(&before));
            let predicted = motion.carry(unframed.as_ref().unwrap_or(&before));
            let (mut labels, fit) = agglomerate(
                &predicted,
                window,
                classifier,
                settings.max_shift,
                &mut tracks,
                cancel,
            )?;
            if let Some(frame) = frame {
                labels = frame.around(&labels, &before);
            }
            tracks.keep(&labels);
            (Front::new(labels, tracks), Reasoning { predicted: Some(predicted), fit })
        }
    })
}

fn agglomerate(
    predicted: &Runs,
    window: &Window<'_>,
    classifier: &BoundaryClassifier,
    max_shift: Option<u32>,
    tracks: &mut Tracks,
    cancel: &Cancel,
) -> Result<(Runs, Fit), Canceled> {
    let (slice, drawn) = (window[0].0, outline(predicted));
    let ahead = window.get(1).filter(|(next, _)| !next.is_unreliable);
    let next_strength =
        ahead.map(|(next, motion)| motion.reversed().carry_partly(next.nearby(), [1.0; 2]));
    let guides: Vec<_> = [(&drawn, GUIDE)]
        .into_iter()
        .chain(next_strength.iter().map(|next| (next, HINT)))
        .collect();
    let (fragments, (width, prior, (predicted, labels))) = rayon::join(
        || fragments(slice.strength(), &guides),
        || {
            let band = BandWidth::new(&drawn, slice.strength(), max_shift, TemporalPrior::FAR);
            let prior = TemporalPrior::new(&drawn, &band, slice.nearby(), next_strength.as_ref());
            (band.width as u32, prior, predicted.pieces())
        },
    );
    cancel.check()?;
    let ages: Vec<f32> = labels.iter().map(|&label| tracks.age(label, labels.len())).collect();
    let mut graph = FragmentGraph::new(&fragments, slice.evidence(), &predicted, Some(&prior.map));
    cancel.check()?;
    classifier.agglomerate(&mut graph, &prior, &ages);
    cancel.check()?;

    let segments = graph.segmentation(&fragments);
    let found = identify(&graph, &segments, &predicted, (&labels, &ages));
    let found: Vec<_> = found.into_iter().map(|label| label.or_else(|| tracks.begin())).collect();
    let labels = segments
        .map
        .map(|segment| found[segment].unwrap_or_else(|| labels[graph.best_overlap(segment).0]));
    Ok((labels, Fit { max_shift: width, energy: Vec::new() }))
}
