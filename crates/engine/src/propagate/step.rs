//! Labels one slice from the one before it.

use super::frame::Frame;
use super::model::Model;
use super::relabel::{Advice, Graph, Judge, Segmentation, identify};
use super::strict::{self, Fit};
use super::view::View;
use super::{Flag, Settings};
use crate::evidence::{Motion, Reach, fragments, outline};
use crate::partition::{Partition, Runs};
use crate::{Cancel, Canceled, Label};

/// The weights of the predicted boundaries and of the next slice's in the watershed's relief. They
/// place a fragment's edge where the image has a gap.
const GUIDE: f32 = 0.15;
const HINT: f32 = 0.35;
/// Matching leaves specks smaller than this along boundaries.
const SPECK: u32 = 12;
/// A region is old once this share of the slice's regions have been born after it.
const TURNOVER: f32 = 0.3;

/// The age of an old newborn, beside 1 for a region of the template.
const ELDEST: f32 = 0.5;

/// The slice to label and the next one, each with how it moved from the slice before it.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub view: &'a View,
    pub motion: &'a Motion,
    pub ahead: Option<(&'a View, &'a Motion)>,
}

/// Where a walk has got to.
pub struct Front {
    pub labels: Runs,
    pub ids: Ids,
    /// The same labels, if the last step left them in this form.
    pub partition: Option<Partition>,
}

pub struct Stepped {
    pub labels: Runs,
    /// The labels of the slice before, moved with the image. Only if the topology may have changed.
    pub predicted: Option<Runs>,
    pub fit: Fit,
}

/// Gives out ids that have not been used.
#[derive(Clone, Copy, Debug)]
pub struct Ids {
    /// The first that this walk gave out, or will. Lower ones are the template's.
    pub first: u64,
    pub next: u64,
}

impl Ids {
    pub fn from(first: u64) -> Self {
        Self { first, next: first }
    }

    /// None once they have run out.
    pub fn fresh(&mut self) -> Option<Label> {
        let id = Label::try_from(self.next).ok()?;
        self.next += 1;
        Some(id)
    }

    /// From 0 for the latest to 1 for a template's. Ids are given out in order, so no history is needed.
    fn age(self, id: Label, regions: usize) -> f32 {
        if u64::from(id) < self.first {
            return 1.0;
        }
        ELDEST * ((self.next - u64::from(id)) as f32 / (TURNOVER * regions as f32)).min(1.0)
    }
}

pub fn step(
    Front { labels: before, ids, partition: kept }: &mut Front,
    around: Surroundings<'_>,
    (model, settings): (&Model, Settings),
    cancel: &Cancel,
) -> Result<Stepped, Canceled> {
    let Surroundings { view, motion, .. } = around;
    if view.flag == Some(Flag::Blank) {
        return Ok(Stepped { labels: before.clone(), predicted: None, fit: Fit::default() });
    }
    let Some(judge) = model.judge.as_ref().filter(|_| !view.is_unreliable) else {
        let partition = kept.get_or_insert_with(|| Partition::from_runs(before));
        strict::predict(partition, motion, cancel)?;
        // Matching places a boundary better than the image's edges do, and a poor image misleads.
        let max_shift = (settings.max_shift.or(motion.is_stereo().then_some(1)))
            .or(view.is_unreliable.then_some(2));
        let fit = strict::fit(partition, view.strength(), max_shift, cancel)?;
        return Ok(Stepped { labels: partition.label_runs(), predicted: None, fit });
    };
    *kept = None;
    if motion.is_stereo() {
        let predicted = motion.carry(before);
        let labels = predicted.without_specks(SPECK);
        return Ok(Stepped { predicted: Some(predicted), labels, fit: Fit::default() });
    }
    let frame = Frame::of(before);
    let unframed = frame.as_ref().map(|frame| frame.removed_from(before));
    let predicted = motion.carry(unframed.as_ref().unwrap_or(before));
    let (mut labels, fit) = relabel(&predicted, around, judge, settings.max_shift, ids, cancel)?;
    if let Some(frame) = frame {
        labels = frame.around(&labels, before);
    }
    Ok(Stepped { labels, predicted: Some(predicted), fit })
}

fn relabel(
    predicted: &Runs,
    around: Surroundings<'_>,
    judge: &Judge,
    max_shift: Option<u32>,
    ids: &mut Ids,
    cancel: &Cancel,
) -> Result<(Runs, Fit), Canceled> {
    let Surroundings { view, ahead, .. } = around;
    let drawn = outline(predicted);
    let ahead = ahead.filter(|(next, _)| !next.is_unreliable);
    let echo = ahead.map(|(next, motion)| motion.reversed().carry_partly(next.nearby(), [1.0; 2]));
    let guides: Vec<_> =
        [(&drawn, GUIDE)].into_iter().chain(echo.iter().map(|echo| (echo, HINT))).collect();
    let ((regions, count), (width, advice, (predicted, labels))) = rayon::join(
        || fragments(view.strength(), &guides),
        || {
            let reach = Reach::new(&drawn, view.strength(), max_shift, Advice::FAR);
            let advice = Advice::new(&drawn, &reach, view.nearby(), echo.as_ref());
            (reach.width as u32, advice, Segmentation::of_pieces(predicted))
        },
    );
    cancel.check()?;
    let fragments = Segmentation { regions, count };
    let ages: Vec<f32> = labels.iter().map(|&label| ids.age(label, labels.len())).collect();
    let mut graph = Graph::new(&fragments, view.evidence(), &predicted, Some(&advice.map));
    cancel.check()?;
    judge.agglomerate(&mut graph, &advice, &ages);
    cancel.check()?;

    let segments = graph.segmentation(&fragments);
    let found = identify(&graph, &segments, &predicted, (&labels, &ages));
    let found: Vec<_> = found.into_iter().map(|label| label.or_else(|| ids.fresh())).collect();
    let labels = segments.regions.map(|segment| {
        found[segment as usize].unwrap_or_else(|| labels[graph.best_overlap(segment).0 as usize])
    });
    Ok((labels, Fit { max_shift: width, energy: Vec::new() }))
}
