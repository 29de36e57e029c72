//! Labels one slice from the one before it.

use super::model::Model;
use super::relabel::{Graph, Judge, Opinion, Segmentation, identify};
use super::strict::{self, Fit};
use super::view::{Pieces, View};
use super::{Flag, Settings, Topology};
use crate::evidence::Motion;
use crate::partition::{Partition, Runs};
use crate::{Cancel, Canceled, Label};

/// Relabeling leaves boundaries this near their best places.
const POLISH: f32 = 2.0;

/// The slice to label and the next one, each with how it moved from the slice before it.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub view: &'a View,
    pub motion: &'a Motion,
    pub ahead: Option<(&'a View, &'a Motion)>,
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
    pub next: u64,
}

impl Ids {
    /// None once they have run out.
    pub fn fresh(&mut self) -> Option<Label> {
        let id = Label::try_from(self.next).ok()?;
        self.next += 1;
        Some(id)
    }
}

pub fn step(
    before: &Runs,
    around: Surroundings<'_>,
    (model, settings): (&Model, Settings),
    ids: &mut Ids,
    cancel: &Cancel,
) -> Result<Stepped, Canceled> {
    let Surroundings { view, motion, .. } = around;
    if view.flag == Some(Flag::Blank) {
        return Ok(Stepped { labels: before.clone(), predicted: None, fit: Fit::default() });
    }
    let (mut partition, predicted, max_shift) = match (&model.judge, &view.pieces) {
        (Some(judge), Some(pieces)) if settings.topology == Topology::Adaptive => {
            let predicted = motion.carry(before);
            let labels = relabel(&predicted, pieces, around, judge, ids);
            if POLISH == 0.0 {
                return Ok(Stepped { labels, predicted: Some(predicted), fit: Fit::default() });
            }
            (
                Partition::from_runs(&labels),
                Some(predicted),
                settings.max_shift.or(Some(POLISH as u32)),
            )
        }
        _ => {
            let mut partition = Partition::from_runs(before);
            strict::predict(&mut partition, motion, cancel)?;
            (partition, None, settings.max_shift)
        }
    };
    let fit = strict::fit(&mut partition, view.strength(), max_shift, cancel)?;
    Ok(Stepped { labels: partition.label_runs(), predicted, fit })
}

fn relabel(
    predicted: &Runs,
    pieces: &Pieces,
    around: Surroundings<'_>,
    judge: &Judge,
    ids: &mut Ids,
) -> Runs {
    let (predicted, labels) = Segmentation::of_pieces(predicted);
    let fragments = pieces.fragments.cut_along(&predicted);
    let mut graph = Graph::new(&fragments, around.view.evidence());
    graph.opinions.push(Opinion::new(&fragments, &predicted));
    if let Some((View { pieces: Some(ahead), .. }, motion)) = around.ahead {
        graph.opinions.push(Opinion::new(&fragments.carried(motion), &ahead.segments));
    }
    judge.agglomerate(&mut graph);
    let segments = graph.segmentation(&fragments);
    let found = identify(&graph, &segments, &predicted, &labels);
    let found: Vec<Option<Label>> =
        found.into_iter().map(|label| label.or_else(|| ids.fresh())).collect();
    segments.regions.combine(&predicted.regions, |[segment, region]| {
        found[segment as usize].unwrap_or(labels[region as usize])
    })
}
