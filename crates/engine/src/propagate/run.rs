//! Goes through a job's schedule.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::anchor::Anchor;
use super::events::{self, Census, Side};
use super::ids::IdSupply;
use super::reconcile::{Half, reconcile};
use super::schedule::{Bridge, Leg, in_order, schedule};
use super::step::Observer;
use super::walk::{Destination, Propagator};
use super::{
    Event, Finished, Method, Renumbering, Settings, SliceReport, Stack, Summary, Template, look,
    resume,
};
use crate::agglomerate::Weights;
use crate::evidence::{Detector, PreparedSlice, Pyramid, outline};
use crate::labels::Runs;
use crate::motion::Motion;
use crate::{Cancel, Label, LabelMap};

/// What is known before a job starts.
#[derive(Clone, Copy)]
pub struct Expertise<'a> {
    /// An earlier job's [`Summary::look`]. Templates then teach nothing, and none is needed.
    pub look: Option<&'a Detector>,
    /// These two are for fitting the weights.
    pub weights: &'a Weights,
    pub observer: Option<Observer<'a>>,
}

impl Default for Expertise<'_> {
    fn default() -> Self {
        Self { look: None, weights: Weights::shipped(), observer: None }
    }
}

struct Assignment<'a, S> {
    stack: &'a S,
    settings: Settings,
    expertise: Expertise<'a>,
    cancel: &'a Cancel,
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
    propagate_with(stack, templates, settings, Expertise::default(), cancel)
}

/// As [`propagate`], from what an earlier job learned.
pub fn propagate_with<S: Stack>(
    stack: &S,
    templates: &[Template],
    settings: Settings,
    expertise: Expertise<'_>,
    cancel: &Cancel,
) -> Result<Summary, S::Error> {
    if templates.is_empty() && expertise.look.is_some() {
        // The first slice is a template of which nothing is drawn.
        let labels = LabelMap::from_elem(stack.image(0)?.dim(), Label::MAX);
        let settings = Settings { unlabeled: Some(Label::MAX), ..settings };
        return propagate_with(
            stack,
            &[Template { slice: Some(0), labels }],
            settings,
            expertise,
            cancel,
        );
    }
    let (job, templates) = (Assignment { stack, settings, expertise, cancel }, in_order(templates));
    let legs = schedule(&Vec::from_iter(templates.iter().map(|one| one.slice)), stack.slices());
    let mut anchors =
        templates.iter().map(|template| Anchor::new(stack, template, settings, expertise, cancel));
    let mut anchor = anchors.next().expect("a template")?;
    let summary = Summary {
        boundary: anchor.detector.boundary(),
        learned: anchor.detector.is_learned(),
        background: anchor.reading.roles.background,
        partial: anchor.reading.is_partial,
        look: anchor.detector.clone(),
    };
    let mut ids = anchor.supplies[1].clone();
    let mut used: BTreeSet<Label> = &anchor.drawn | &ids.given_since(&anchor.supplies[0]);
    job.finish_template(&anchor, &anchor.labels, Default::default(), &ids)?;
    for leg in &legs {
        let before = ids.clone();
        match leg {
            Leg::Outward(route) => {
                let (departure, rest) =
                    resume::remainder(stack, anchor.depart(ids, &anchor.prepared), route)?;
                ids = job
                    .propagator(&anchor, &anchor.detector)
                    .walk(departure, &rest, Destination::Keep)?
                    .tracks
                    .ids;
            }
            Leg::Bridge(leg) => {
                let mut next = anchors.next().expect("a template for each bridge")?;
                (next.labels, ids) = match resume::reached(stack, &leg.forward.slices)? {
                    Some((_, front)) => (front.labels, front.tracks.ids),
                    None => job.bridge(leg, [&anchor, &next], ids, |id| used.contains(&id))?,
                };
                next.drawn = next
                    .reading
                    .roles
                    .marks(&next.labels)
                    .ids()
                    .into_iter()
                    .filter_map(|mark| mark.label())
                    .collect();
                used.extend(&next.drawn);
                anchor = next;
            }
        }
        used.extend(ids.given_since(&before));
    }
    Ok(summary)
}

impl<S: Stack> Assignment<'_, S> {
    fn propagator<'a>(&'a self, anchor: &'a Anchor, detector: &'a Detector) -> Propagator<'a, S> {
        Propagator {
            stack: self.stack,
            model: anchor.model(detector, self.settings, self.expertise),
            cancel: self.cancel,
        }
    }

    /// Labels the slices after one template up to the next, whose labels it gives under their final ids.
    fn bridge(
        &self,
        leg: &Bridge,
        [from, to]: [&Anchor; 2],
        ids: IdSupply,
        was_used: impl Fn(Label) -> bool,
    ) -> Result<(Runs, IdSupply), S::Error> {
        let alike = from.detector.has_background() == to.detector.has_background();
        let teachers = from.teacher.as_ref().zip(to.teacher.as_ref()).filter(|_| alike);
        let shared = teachers.map(|(first, second)| look::learn(&[first, second], self.settings));
        let [(forth, first), (back, last)] = [from, to].map(|anchor| {
            let seen_anew =
                shared.as_ref().zip(anchor.teacher.as_ref()).map(|(shared, teacher)| {
                    Arc::new(PreparedSlice::new(teacher.image.clone(), shared))
                });
            (
                self.propagator(anchor, shared.as_ref().unwrap_or(&anchor.detector)),
                seen_anew.unwrap_or_else(|| anchor.prepared.clone()),
            )
        });
        let for_back = forth.opinions(from.depart(ids.clone(), &first), &leg.forward)?;
        let for_forth = back.opinions(to.depart(to.supplies[1].clone(), &last), &leg.backward)?;
        let [forth, back] =
            [(forth, &for_forth), (back, &for_back)].map(|(side, opinions)| side.heeding(opinions));
        let forward = |into| forth.walk(from.depart(ids.clone(), &first), &leg.forward, into);
        let backward =
            |into| back.walk(to.depart(to.supplies[1].clone(), &last), &leg.backward, into);

        // The numbering is known only once the walks have met. Walking twice keeps memory flat.
        let (before, after) = (forward(Destination::Discard)?, backward(Destination::Discard)?);
        let [outline_before, outline_after] =
            [&before, &after].map(|front| Pyramid::new(outline(&front.labels)));
        let carried = Motion::between(&outline_before, &outline_after).carry(&before.labels);
        let numbering = reconcile(
            &Half {
                template: &from.drawn,
                born: before.tracks.ids.given_since(&ids),
                seam: from.reading.roles.marks(&carried),
            },
            &Half {
                template: &to.drawn,
                born: after.tracks.ids.given_since(&to.supplies[0]),
                seam: to.reading.roles.marks(&after.labels),
            },
            before.tracks.ids.clone(),
            was_used,
        );
        let [ahead, behind] = [&numbering.forward, &numbering.backward]
            .map(|names| Destination::Rename(names, &numbering.ids));
        forward(ahead)?;
        backward(behind)?;

        let census = |labels: &Runs, slice: Option<usize>| -> Result<Census, S::Error> {
            Ok(match slice {
                Some(slice) => Census::of(labels, forth.prepare(slice)?.full_strength()),
                None => Census::of(labels, &outline(labels)),
            })
        };
        let after = behind.renamed(&after.labels);
        let events = events::between(
            Side {
                census: &census(&ahead.renamed(&before.labels), leg.seam.checked_sub(1))?,
                aligned: &ahead.renamed(&carried),
            },
            Side { census: &census(&after, Some(leg.seam))?, aligned: &after },
            leg.seam,
            from.reading.nothing(),
        );
        let labels = behind.renamed(&to.labels);
        self.finish_template(to, &labels, (events, numbering.renumbered), &numbering.ids)?;
        Ok((labels, numbering.ids))
    }

    fn finish_template(
        &self,
        anchor: &Anchor,
        labels: &Runs,
        (events, renumbered): (Vec<Event>, Vec<Renumbering>),
        ids: &IdSupply,
    ) -> Result<(), S::Error> {
        let Some(slice) = anchor.slice else { return Ok(()) };
        resume::save(self.stack, slice, || {
            let plain = Finished::new(
                slice,
                labels,
                anchor.prepared.full_strength().clone(),
                anchor.prepared.flag,
            );
            let template = !anchor.drawn.is_empty() || self.expertise.look.is_none();
            let method = Some(if template { Method::Template } else { Method::Segmented });
            let report = SliceReport {
                template,
                method,
                renumbered,
                next_id: ids.ceiling(),
                ..plain.report
            };
            Finished { report, events, tracks: super::Tracks::drawn(ids.clone(), None), ..plain }
        })
    }
}
