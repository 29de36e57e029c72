//! Goes through a job's schedule.

use std::collections::BTreeSet;

use super::events::{self, Census, Side};
use super::model::Model;
use super::reconcile::{Half, reconcile};
use super::schedule::{Bridge, Leg, in_order, schedule};
use super::step::Front;
use super::tracks::IdSupply;
use super::walk::{Departure, Destination, Propagator};
use super::{
    Event, Finished, Renumbering, Settings, SliceReport, Stack, Summary, Template, Tracks, resume,
};
use crate::evidence::{PreparedSlice, Pyramid, outline};
use crate::labels::Runs;
use crate::motion::Motion;
use crate::{Cancel, Label};

/// A template, under the ids that the results use.
struct Anchor {
    slice: Option<usize>,
    labels: Runs,
    ids: BTreeSet<Label>,
}

impl Anchor {
    fn new(slice: Option<usize>, labels: Runs) -> Self {
        Self { slice, ids: labels.ids().into_iter().collect(), labels }
    }

    fn free_ids(&self) -> IdSupply {
        IdSupply { next: self.ids.last().map_or(0, |&id| u64::from(id) + 1) }
    }

    fn depart(&self, ids: IdSupply, prepared: Vec<PreparedSlice>) -> Departure {
        Departure {
            slice: self.slice,
            front: Front::new(self.labels.clone(), Tracks::new(ids)),
            prepared,
        }
    }
}

/// Labels every slice of `stack`, on the current rayon pool, with only a few in memory at a time.
///
/// # Panics
/// If [`check`](super::check) refuses the input. [`arrays`](super::arrays) gives an error instead.
pub fn propagate<S: Stack>(
    stack: &S,
    templates: &[Template],
    settings: Settings,
    cancel: &Cancel,
) -> Result<Summary, S::Error> {
    let templates = in_order(templates);
    let legs = schedule(&Vec::from_iter(templates.iter().map(|one| one.slice)), stack.slices());
    let mut anchors = templates.iter().map(|one| Anchor::new(one.slice, (&one.labels).into()));
    let mut anchor = anchors.next().expect("a template");
    let upcoming = match legs.first() {
        Some(Leg::Outward(route)) => &route.slices[..],
        _ => &[],
    };
    let (model, mut prepared) =
        Model::learn(stack, (anchor.slice, &anchor.labels), upcoming, settings, cancel)?;
    let propagator = Propagator { stack, model: &model, settings, cancel };

    let mut ids = anchor.free_ids();
    let (first_born, mut named) = (ids.next, anchor.ids.clone());
    finish_template(stack, &anchor, &prepared[0], Default::default(), ids)?;
    for leg in &legs {
        let prepared = std::mem::take(&mut prepared);
        match leg {
            Leg::Outward(route) => {
                let (departure, rest) =
                    resume::remainder(stack, anchor.depart(ids, prepared), route)?;
                ids = propagator.walk(departure, &rest, Destination::Keep)?.tracks.ids;
            }
            Leg::Bridge(leg) => {
                let next = anchors.next().expect("a template for each bridge");
                let was_used =
                    |id: Label| (first_born..ids.next).contains(&id.into()) || named.contains(&id);
                (anchor, ids) = match resume::reached(stack, &leg.forward.slices)? {
                    Some((_, front)) => (Anchor::new(next.slice, front.labels), front.tracks.ids),
                    None => bridge(&propagator, leg, [&anchor, &next], ids, was_used)?,
                };
                named.extend(&anchor.ids);
            }
        }
    }
    Ok(Summary { boundary: model.detector.boundary(), learned: model.detector.is_learned() })
}

/// Labels the slices after one template up to the next, which it gives back under its final ids.
fn bridge<S: Stack>(
    propagator: &Propagator<'_, S>,
    leg: &Bridge,
    [from, to]: [&Anchor; 2],
    ids: IdSupply,
    was_used: impl Fn(Label) -> bool,
) -> Result<(Anchor, IdSupply), S::Error> {
    let (seam, later_ids) = (leg.seam, to.free_ids());
    let forward = |into| propagator.walk(from.depart(ids, Vec::new()), &leg.forward, into);
    let backward = |into| propagator.walk(to.depart(later_ids, Vec::new()), &leg.backward, into);

    // The numbering is known only once the walks have met. Walking twice keeps memory flat.
    let (before, after) = (forward(Destination::Discard)?, backward(Destination::Discard)?);
    let [outline_before, outline_after] =
        [&before, &after].map(|front| Pyramid::new(outline(&front.labels)));
    let carried = Motion::between(&outline_before, &outline_after).carry(&before.labels);
    let numbering = reconcile(
        &Half { template: &from.ids, born: ids.next..before.tracks.ids.next, seam: &carried },
        &Half {
            template: &to.ids,
            born: later_ids.next..after.tracks.ids.next,
            seam: &after.labels,
        },
        was_used,
    );
    let [ahead, back] = [&numbering.forward, &numbering.backward]
        .map(|names| Destination::Rename(names, numbering.ids));
    forward(ahead)?;
    backward(back)?;

    let census = |labels: &Runs, slice: Option<usize>| -> Result<Census, S::Error> {
        Ok(match slice {
            Some(slice) => Census::of(labels, propagator.prepared(slice)?.strength()),
            None => Census::of(labels, &outline(labels)),
        })
    };
    let after = back.renamed(&after.labels);
    let events = events::between(
        Side {
            census: &census(&ahead.renamed(&before.labels), seam.checked_sub(1))?,
            aligned: &ahead.renamed(&carried),
        },
        Side { census: &census(&after, Some(seam))?, aligned: &after },
        seam,
    );
    let anchor = Anchor::new(to.slice, back.renamed(&to.labels));
    let prepared = propagator.prepared(to.slice.expect("only the first template may be unseen"))?;
    finish_template(
        propagator.stack,
        &anchor,
        &prepared,
        (events, numbering.renumbered),
        numbering.ids,
    )?;
    Ok((anchor, numbering.ids))
}

fn finish_template<S: Stack>(
    stack: &S,
    anchor: &Anchor,
    prepared: &PreparedSlice,
    (events, renumbered): (Vec<Event>, Vec<Renumbering>),
    ids: IdSupply,
) -> Result<(), S::Error> {
    let Some(slice) = anchor.slice else { return Ok(()) };
    resume::save(stack, slice, || {
        let plain =
            Finished::new(slice, &anchor.labels, prepared.strength().clone(), prepared.flag);
        let report = SliceReport { template: true, renumbered, next_id: ids.next, ..plain.report };
        Finished { report, events, tracks: Tracks::new(ids), ..plain }
    })
}
