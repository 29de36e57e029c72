//! Labels the slices between two templates. Each walks to the middle, and the two are given one numbering.

use std::sync::{Arc, Mutex, PoisonError};

use super::anchor::Anchor;
use super::events::{self, Census, Side};
use super::reconcile::{Half, Places, reconcile};
use super::run::{Assignment, Ledger};
use super::schedule::{Bridge, Route};
use super::step::Front;
use super::upheaval::Upheavals;
use super::walk::{Destination, Renaming};
use super::{Stack, Topology, look};
use crate::evidence::{PreparedSlice, Pyramid, outline};
use crate::labels::Runs;
use crate::motion::Motion;

impl<S: Stack> Assignment<'_, S> {
    /// The anchors are in the order of their slices. Gives the labels of the one that was not settled, under their final ids.
    pub(super) fn bridge(
        &self,
        leg: &Bridge,
        anchors: [&Anchor; 2],
        ledger: &mut Ledger,
    ) -> Result<Runs, S::Error> {
        let [from, to] = anchors;
        let alike = from.detector.has_background() == to.detector.has_background();
        let teachers = from.teacher.as_ref().zip(to.teacher.as_ref()).filter(|_| alike);
        let shared = teachers.map(|(first, second)| look::learn(&[first, second], self.settings));
        let [(forth, first), (back, last)] = anchors.map(|anchor| {
            let seen_anew =
                shared.as_ref().zip(anchor.teacher.as_ref()).map(|(shared, teacher)| {
                    Arc::new(PreparedSlice::trimmed(teacher.image.clone(), shared))
                });
            (
                self.propagator(anchor, shared.as_ref().unwrap_or(&anchor.detector), &anchor.ids),
                anchor.depart(
                    anchor.own_supply(),
                    &seen_anew.unwrap_or_else(|| anchor.prepared.clone()),
                ),
            )
        });
        let for_back = forth.opinions(first.clone(), &leg.forward)?;
        let for_forth = back.opinions(last.clone(), &leg.backward)?;
        let [forth, back] = [forth.heeding(&for_forth), back.heeding(&for_back)];

        // The numbering is known only once the walks have met. Walking twice keeps memory flat.
        let surveys = [&first, &last].map(|front| Mutex::new(Upheavals::new(&front.shown())));
        // A strict walk changes no id on its way.
        let [to_seam, from_seam] = surveys.each_ref().map(|survey| match self.settings.topology {
            Topology::Strict => Destination::Discard,
            Topology::Adaptive => Destination::Survey(survey),
        });
        let before = forth.walk(first.clone(), &leg.forward, to_seam)?;
        let after = back.walk(last.clone(), &leg.backward, from_seam)?;
        let onward = Route { labeled: 1, ..leg.forward.skip(leg.forward.labeled) };
        let beyond = forth.walk(before.clone(), &onward, to_seam)?;
        let [ours, theirs] =
            surveys.map(|one| one.into_inner().unwrap_or_else(PoisonError::into_inner));
        let half = |anchor: &Anchor, walked: &Front, seam: &Front, upheavals| Half {
            upheavals,
            template: Places::of(&anchor.drawn_marks()),
            born: anchor.made_up(&walked.tracks.ids),
            seam: anchor.reading.shown_marks(&seam.shown()),
        };
        let mut halves = [half(from, &before, &beyond, ours), half(to, &after, &after, theirs)];
        halves.rotate_left(leg.settled);
        let fresh = || ledger.ids.fresh(|id| !self.reserved.contains(&id));
        let mut numbering = reconcile(halves.each_ref(), leg.seam, &ledger.places, fresh);
        numbering.names.rotate_left(leg.settled);
        let renaming =
            |side: usize| Renaming { names: &numbering.names[side], ids: &ledger.ids, seam: None };

        let [ours, theirs] = [(0, &before), (1, &after)].map(|(side, front)| {
            renaming(side).apply(&front.shown(), front.at.as_ref().map(|seen| seen.number))
        });
        let [our_outline, their_outline] = [&ours, &theirs].map(outline);
        let census = |labels: &Runs, front: &Front, outline| {
            Census::of(
                labels,
                front.decided.as_ref().map_or(outline, |seen| seen.slice.full_strength()),
            )
        };
        let censuses =
            [census(&ours, &before, &our_outline), census(&theirs, &after, &their_outline)];
        let aligned = Motion::between(
            &Pyramid::new(our_outline.clone()),
            &Pyramid::new(their_outline.clone()),
        )
        .carry(&ours);
        let events = events::between(
            Side { census: &censuses[0], aligned: &aligned },
            Side { census: &censuses[1], aligned: &theirs },
            leg.seam,
            from.reading.nothing(),
        );
        // They are stored with the slice before the seam, which keeps all events in the order of their slices.
        let (with_walk, with_template) =
            if leg.forward.labeled > 0 { (events, Vec::new()) } else { (Vec::new(), events) };
        let seam = leg.seam.checked_sub(1).map(|slice| (slice, &with_walk[..]));
        forth.walk(first, &leg.forward, Destination::Rename(Renaming { seam, ..renaming(0) }))?;
        back.walk(last, &leg.backward, Destination::Rename(renaming(1)))?;

        let (anchor, renaming) = (anchors[1 - leg.settled], renaming(1 - leg.settled));
        let shown = renaming.apply(&anchor.shown(), None);
        self.finish_template(
            anchor,
            &shown,
            (with_template, numbering.renumbered.clone()),
            &ledger.ids,
        )?;
        Ok(renaming.apply(&anchor.labels, None))
    }
}
