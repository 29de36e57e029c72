//! Which slices are labeled from which template, and which of them an earlier run settled.
//!
//! The slices before the first template are walked backward and those after the last one forward.
//! Between two templates, each walks to the middle.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::events::{self, Census, Side};
use super::model::Model;
use super::quality::appraise;
use super::reconcile::{Half, reconcile};
use super::step::Ids;
use super::view::View;
use super::walk::{Job, Output, Start};
use super::{
    Event, Finished, Renumbering, Settings, SliceReport, Stack, Summary, Template, Topology,
};
use crate::evidence::{Motion, Pyramid, outline};
use crate::partition::Runs;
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

    fn next_slice(&self) -> usize {
        self.slice.map_or(0, |slice| slice + 1)
    }

    fn next_id(&self) -> u64 {
        self.ids.last().map_or(0, |&id| u64::from(id) + 1)
    }

    fn start(&self, ids: Ids, views: Vec<View>) -> Start {
        Start { slice: self.slice, labels: self.labels.clone(), ids: Ids::from(ids.next), views }
    }
}

/// Labels every slice of `stack`, on the current rayon pool.
///
/// # Panics
/// If there is no template or no slice, or if a template's slice or size does not fit the stack.
pub fn propagate<S: Stack>(
    stack: &S,
    templates: &[Template],
    settings: Settings,
    cancel: &Cancel,
) -> Result<Summary, S::Error> {
    let anchor =
        |template: &Template| Anchor::new(template.slice, Runs::new(template.labels.view()));
    let mut anchors = in_order(templates).into_iter().map(anchor);
    let mut anchor = anchors.next().expect("a template");
    let (model, mut views) = learn(stack, &anchor, settings, cancel)?;
    let job = Job { stack, model: &model, settings, cancel };

    let first_born = anchor.next_id();
    let mut ids = Ids::from(first_born);
    let mut named = anchor.ids.clone();
    if let Some(slice) = anchor.slice {
        finish_template(&job, &anchor, &views[0], (Vec::new(), Vec::new()), ids)?;
        if slice > 0 {
            let route: Vec<usize> = (0..slice).rev().collect();
            ids = resume(&job, anchor.start(ids, std::mem::take(&mut views)), &route)?;
        }
    }
    for next in anchors {
        let was_used =
            |id: Label| (first_born..ids.next).contains(&u64::from(id)) || named.contains(&id);
        (anchor, ids) = bridge(&job, [&anchor, &next], ids, was_used)?;
        named.extend(&anchor.ids);
        views.clear();
    }
    let route: Vec<usize> = (anchor.next_slice()..stack.slices()).collect();
    resume(&job, anchor.start(ids, views), &route)?;
    Ok(Summary { boundary: model.detector.boundary(), learned: model.detector.is_learned() })
}

/// The slices whose results stay the same when a job's templates change or images are appended.
pub fn unchanged_slices(
    settings: Settings,
    (old_templates, old_slices): (&[Template], usize),
    (new_templates, new_slices): (&[Template], usize),
) -> Vec<usize> {
    let (old, new) = (in_order(old_templates), in_order(new_templates));
    let end = if old == new {
        let is_provisional = settings.topology == Topology::Adaptive
            && new_slices > old_slices
            && old.last().is_some_and(|last| last.slice.map_or(0, |slice| slice + 1) < old_slices);
        old_slices - usize::from(is_provisional)
    } else {
        let shared = old.iter().zip(&new).take_while(|(old, new)| old == new);
        shared.last().and_then(|(template, _)| template.slice).map_or(0, |slice| slice + 1)
    };
    (0..end.min(new_slices)).collect()
}

fn in_order(templates: &[Template]) -> Vec<&Template> {
    let mut sorted: Vec<&Template> = templates.iter().collect();
    sorted.sort_by_key(|template| template.slice);
    sorted
}

/// The model, and the views that it made on the way, in the order that the first walk needs them.
fn learn<S: Stack>(
    stack: &S,
    anchor: &Anchor,
    settings: Settings,
    cancel: &Cancel,
) -> Result<(Model, Vec<View>), S::Error> {
    let slice = anchor.slice.unwrap_or(0);
    let mut image = stack.image(slice)?;
    let mut borrowed = None;
    if anchor.slice.is_none() {
        let (model, view) = Model::from_image(image, settings.boundary);
        if settings.topology == Topology::Strict {
            let view = model.appraised(view);
            return Ok((model, vec![view]));
        }
        borrowed = Some(Model::borrow_labels(&view, &anchor.labels, settings, cancel)?);
        image = view.image;
    }
    let labels = borrowed.as_ref().unwrap_or(&anchor.labels);
    let is_adaptive = settings.topology == Topology::Adaptive;
    // While one thread learns, the others start on the slices that the first step needs.
    let needed = usize::from(is_adaptive) + usize::from(anchor.slice.is_some());
    let next: Vec<usize> = match slice {
        0 => (1..stack.slices()).take(needed).collect(),
        _ => (0..slice).rev().take(needed).collect(),
    };
    let ((detector, exposure), next) = rayon::join(
        || Model::learn_detector(&image, labels, settings),
        || next.iter().map(|&slice| stack.image(slice)).collect::<Result<Vec<_>, _>>(),
    );
    let next = next?;
    cancel.check()?;
    let ((view, judge), next) = rayon::join(
        || {
            let view = View::new(image, exposure, &detector);
            let judge = is_adaptive.then(|| Model::learn_judge(&view, labels));
            (view, judge)
        },
        || next.into_par_iter().map(|image| View::of(image, &detector)).collect::<Vec<_>>(),
    );
    let model = Model::new(detector, judge, &view);
    let views = [view].into_iter().chain(next).map(|view| model.appraised(view)).collect();
    Ok((model, views))
}

/// Walks all of `route`, from the last slice up to which an earlier run stored everything.
fn resume<S: Stack>(
    job: &Job<'_, S>,
    mut start: Start,
    mut route: &[usize],
) -> Result<Ids, S::Error> {
    let done = route.iter().take_while(|&&slice| job.stack.is_stored(slice)).count();
    if let Some(&slice) = route[..done].last()
        && let Some(stored) = job.stack.stored(slice)?
    {
        let (labels, ids) =
            (Runs::new(stored.labels.view()), Ids { next: stored.report.next_id, ..start.ids });
        start = Start { slice: Some(slice), labels, ids, views: Vec::new() };
        route = &route[done..];
    }
    Ok(job.walk(start, route, route.len(), Output::Keep)?.1)
}

/// Labels the slices after one template up to the next, which it gives back under its final ids.
fn bridge<S: Stack>(
    job: &Job<'_, S>,
    [from, to]: [&Anchor; 2],
    ids: Ids,
    was_used: impl Fn(Label) -> bool,
) -> Result<(Anchor, Ids), S::Error> {
    let (first, last) =
        (from.next_slice(), to.slice.expect("only the first template may be unseen"));
    if (first..=last).all(|slice| job.stack.is_stored(slice))
        && let Some(stored) = job.stack.stored(last)?
    {
        let anchor = Anchor::new(to.slice, Runs::new(stored.labels.view()));
        return Ok((anchor, Ids::from(stored.report.next_id)));
    }
    let seam = first + (last - first).div_ceil(2);
    let (up, down): (Vec<usize>, Vec<usize>) =
        ((first..=last).collect(), (first..last).rev().collect());
    let later_ids = Ids::from(to.next_id());
    let forward = |output| job.walk(from.start(ids, Vec::new()), &up, seam - first, output);
    let backward = |output| job.walk(to.start(later_ids, Vec::new()), &down, last - seam, output);

    // The numbering is known only once the walks have met. Walking twice keeps memory flat.
    let ((before, ids_before), (after, ids_after)) =
        (forward(Output::Discard)?, backward(Output::Discard)?);
    let [outline_before, outline_after] =
        [&before, &after].map(|labels| Pyramid::new(outline(labels)));
    let carried = Motion::between(&outline_before, &outline_after).carry(&before);
    let numbering = reconcile(
        &Half { template: &from.ids, born: ids.next..ids_before.next, seam: &carried },
        &Half { template: &to.ids, born: later_ids.next..ids_after.next, seam: &after },
        was_used,
    );
    let [ahead, back] = [&numbering.forward, &numbering.backward]
        .map(|names| Output::Rename(names, numbering.ids.next));
    forward(ahead)?;
    backward(back)?;

    let census = |labels: &Runs, slice: Option<usize>| -> Result<Census, S::Error> {
        Ok(match slice {
            Some(slice) => Census::of(labels, job.view(slice)?.strength()),
            None => Census::of(labels, &outline(labels)),
        })
    };
    let after = back.renamed(&after);
    let events = events::between(
        Side {
            census: &census(&ahead.renamed(&before), seam.checked_sub(1))?,
            aligned: &ahead.renamed(&carried),
        },
        Side { census: &census(&after, Some(seam))?, aligned: &after },
        seam,
    );
    let anchor = Anchor::new(to.slice, back.renamed(&to.labels));
    finish_template(job, &anchor, &job.view(last)?, (events, numbering.renumbered), numbering.ids)?;
    Ok((anchor, numbering.ids))
}

fn finish_template<S: Stack>(
    job: &Job<'_, S>,
    anchor: &Anchor,
    view: &View,
    (events, renumbered): (Vec<Event>, Vec<Renumbering>),
    ids: Ids,
) -> Result<(), S::Error> {
    let Some(slice) = anchor.slice.filter(|&slice| !job.stack.is_stored(slice)) else {
        return Ok(());
    };
    let (report, labels) = appraise(slice, &anchor.labels, view.strength(), view.flag);
    let report = SliceReport { template: true, renumbered, next_id: ids.next, ..report };
    let strength = view.strength().clone();
    job.stack.finish(Finished { labels, report, events, strength, origin: None })
}
