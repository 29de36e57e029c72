//! Goes through a job's schedule.

use std::collections::BTreeSet;

use super::anchor::Anchor;
use super::ids::IdSupply;
use super::reconcile::{Names, Places};
use super::schedule::{Leg, in_order, leader, schedule};
use super::step::Observer;
use super::walk::{Destination, Propagator, Renaming};
use super::{
    Event, Finished, Method, Misfit, Renumbering, Settings, SliceReport, Stack, Summary, Template,
    Tracks, resume,
};
use crate::agglomerate::Weights;
use crate::evidence::Detector;
use crate::labels::Runs;
use crate::{Cancel, Label, LabelMap};

/// What is known before a job starts.
#[derive(Clone, Copy)]
pub struct Expertise<'a> {
    /// An earlier job's [`Summary::look`]. Templates then teach nothing, and none is needed.
    pub look: Option<&'a Detector>,
    /// The slices of the templates whose ids ringcut made up. They give way to those that a person chose.
    pub generated: &'a [Option<usize>],
    /// The rest is for fitting the weights.
    pub weights: &'a Weights,
    pub observer: Option<Observer<'a>>,
}

impl Default for Expertise<'_> {
    fn default() -> Self {
        Self { look: None, generated: &[], weights: Weights::shipped(), observer: None }
    }
}

pub(super) struct Assignment<'a, S> {
    pub stack: &'a S,
    pub settings: Settings,
    expertise: Expertise<'a>,
    cancel: &'a Cancel,
    /// The ids of all templates. No newborn gets one.
    pub reserved: BTreeSet<Label>,
}

/// The ids that are settled.
pub(super) struct Ledger {
    pub ids: IdSupply,
    pub places: Places,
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
    let templates = in_order(templates);
    let slices = Vec::from_iter(templates.iter().map(|one| one.slice));
    let reserved = templates.iter().flat_map(|one| Runs::from(&one.labels).ids()).collect();
    let job = Assignment { stack, settings, expertise, cancel, reserved };
    job.run(&templates, leader(&slices, expertise.generated), &slices)
}

impl<S: Stack> Assignment<'_, S> {
    fn run(
        &self,
        templates: &[&Template],
        leader: usize,
        slices: &[Option<usize>],
    ) -> Result<Summary, S::Error> {
        let (mut misfits, mut leading) = (Vec::new(), None);
        let mut anchor_of = |index: usize| {
            let anchor = Anchor::new(
                self.stack,
                templates[index],
                self.settings,
                self.expertise,
                self.cancel,
            )?;
            let kind = (anchor.detector.has_background(), anchor.reading.is_partial);
            let unlike = (*leading.get_or_insert(kind) != kind).then_some(Misfit::Unlike);
            misfits.extend(anchor.misfit.or(unlike).map(|misfit| (anchor.slice, misfit)));
            Ok::<_, S::Error>(anchor)
        };
        let mut first = anchor_of(leader)?;
        let mut ledger = self.settle(&mut first)?;
        let summary = Summary {
            boundary: first.detector.boundary(),
            learned: first.detector.is_learned(),
            background: first.reading.roles.background.filter(|_| !first.reading.is_partial),
            partial: first.reading.is_partial,
            look: first.detector.clone(),
            misfits: Vec::new(),
        };
        let [earlier, later] = schedule(slices, leader, self.stack.slices());
        for (mut anchor, legs) in [(first.clone(), earlier), (first, later)] {
            for leg in legs {
                match leg {
                    Leg::Outward(route) => {
                        ledger.ids.begin_leg(&anchor.ids, route.lowest());
                        let departure = anchor.depart(ledger.ids.clone(), &anchor.prepared);
                        let walker = self.propagator(&anchor, &anchor.detector, &self.reserved);
                        let (departure, rest) = walker.remainder(departure, &route)?;
                        ledger.ids = walker.walk(departure, &rest, Destination::Keep)?.tracks.ids;
                    }
                    Leg::Bridge(leg) => {
                        let mut next = anchor_of(leg.template)?;
                        let mut anchors = [&anchor, &next];
                        anchors.rotate_left(leg.settled);
                        ledger.ids.begin_leg(&anchors[0].ids, leg.forward.lowest());
                        let labels = match resume::bridged(self.stack, &leg, &next)? {
                            Some(stored) => {
                                ledger.ids = stored.tracks.ids;
                                Runs::from(&stored.labels)
                            }
                            None => self.bridge(&leg, anchors, &mut ledger)?,
                        };
                        next.settle(labels);
                        ledger.places.update(Places::of(&next.drawn_marks()));
                        anchor = next;
                    }
                }
            }
        }
        misfits.sort_by_key(|(slice, _)| *slice);
        Ok(Summary { misfits, ..summary })
    }

    /// Finishes the template whose numbering leads.
    fn settle(&self, anchor: &mut Anchor) -> Result<Ledger, S::Error> {
        let mut ids = IdSupply::beside(&anchor.ids);
        let name = |id: Label| (id, ids.fresh(|id| !self.reserved.contains(&id)).unwrap_or(id));
        let mut names = Names::default();
        names.always.extend(anchor.made_up(&IdSupply::default()).into_iter().map(name));
        anchor
            .settle(Renaming { names: &names, ids: &ids, seam: None }.apply(&anchor.labels, None));
        self.finish_template(anchor, &anchor.shown(), Default::default(), &ids)?;
        Ok(Ledger { ids, places: Places::of(&anchor.drawn_marks()) })
    }

    /// Its newborns get no id that is `reserved`.
    pub fn propagator<'a>(
        &'a self,
        anchor: &'a Anchor,
        detector: &'a Detector,
        reserved: &'a BTreeSet<Label>,
    ) -> Propagator<'a, S> {
        let model = anchor.model(detector, self.settings, self.expertise, reserved);
        Propagator { stack: self.stack, model, cancel: self.cancel }
    }

    pub fn finish_template(
        &self,
        anchor: &Anchor,
        labels: &Runs,
        (events, renumbered): (Vec<Event>, Vec<Renumbering>),
        ids: &IdSupply,
    ) -> Result<(), S::Error> {
        let Some(slice) = anchor.slice else { return Ok(()) };
        resume::save(self.stack, slice, || {
            let plain =
                Finished::new(slice, labels, anchor.prepared.full_strength().clone(), anchor.flag);
            let template = !anchor.is_blank || self.expertise.look.is_none();
            let report = SliceReport {
                template,
                method: Some(if template { Method::Template } else { Method::Segmented }),
                renumbered,
                seam_events: events.len(),
                missing: anchor.prepared.missing(),
                next_id: ids
                    .ceiling()
                    .max(IdSupply::beside(&labels.ids().into_iter().collect()).ceiling()),
                ..plain.report
            };
            Finished { report, events, tracks: Tracks::drawn(ids.clone(), None), ..plain }
        })
    }
}
