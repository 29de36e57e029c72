//! A template, made ready to walk from.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::appraisal::fault;
use super::ids::IdSupply;
use super::look::{self, Reading, Teacher};
use super::misfit::{Misfit, misfit};
use super::reader::Seen;
use super::step::{Front, Model, Window, segment};
use super::{Expertise, Flag, Settings, Stack, Template, Topology, Tracks};
use crate::agglomerate::Networks;
use crate::evidence::{Detector, PreparedSlice};
use crate::labels::{Background, Mark, Roles, Runs};
use crate::motion::Motion;
use crate::{Cancel, Canceled, Label};

/// Where the drawing and the segmentation disagree about a boundary, they leave slivers below this size.
const SLIVER: u32 = 20;
/// A slice has fewer false segments among its neighbors than alone, so a walk prunes only partly as its template teaches.
const ADAPTATION: f32 = 0.5;

#[derive(Clone)]
pub struct Anchor {
    pub slice: Option<usize>,
    /// With nothing unlabeled left, if its image is known.
    pub labels: Runs,
    /// Their ids, with the background's.
    pub ids: BTreeSet<Label>,
    /// The segments that were not drawn but found. Those of a partial template are never shown.
    found: BTreeSet<Label>,
    /// Their ids are final.
    is_settled: bool,
    /// Nothing at all was drawn.
    pub is_blank: bool,
    pub flag: Option<Flag>,
    pub misfit: Option<Misfit>,
    pub reading: Reading,
    pub teacher: Option<Teacher>,
    pub detector: Detector,
    networks: Networks,
    /// Its own slice, or else the first, as that detector sees it.
    pub prepared: Arc<PreparedSlice>,
}

impl Anchor {
    /// Learns from the template, unless `expertise` has a look already.
    pub fn new<S: Stack>(
        stack: &S,
        template: &Template,
        settings: Settings,
        expertise: Expertise<'_>,
        cancel: &Cancel,
    ) -> Result<Self, S::Error> {
        let (labels, image) =
            (Runs::from(&template.labels), stack.image(template.slice.unwrap_or(0))?);
        let is_strict = settings.topology == Topology::Strict;
        let mut reading = Reading::of(&labels, settings);
        let is_free =
            !is_strict && settings.background == Background::Auto && settings.unlabeled.is_none();
        let zero_is_margin = is_free && look::zero_is_margin(&labels, &image);
        if zero_is_margin {
            reading.roles = Roles { background: None, unlabeled: Some(Label(0)) };
        }
        // Strict topology keeps a background as it keeps any label.
        let taught = if is_strict && settings.unlabeled.is_none() {
            Roles::default()
        } else {
            reading.roles
        };
        let mut teacher = match template.slice {
            _ if expertise.look.is_some() => None,
            Some(_) => Some(Teacher { image: image.clone(), marks: taught.marks(&labels) }),
            None if is_strict => None,
            None => Some(Teacher::borrowed(image.clone(), &labels, taught, settings, cancel)?),
        };
        let learn = |teacher: &Option<Teacher>| {
            let detector = match (teacher, expertise.look) {
                (_, Some(look)) => look.clone(),
                // What is unlabeled has to be found, which takes the whole effort.
                (Some(teacher), _) if settings.unlabeled.is_some() => {
                    look::learn(&[teacher], Settings { topology: Topology::Adaptive, ..settings })
                }
                (Some(teacher), _) => look::learn(&[teacher], settings),
                (None, None) => Detector::plain(settings.boundary, &image),
            };
            cancel.check().map(|()| (PreparedSlice::trimmed(image.clone(), &detector), detector))
        };
        let (learned, misfit) = rayon::join(
            || learn(&teacher),
            || misfit(stack, (template.slice, &image), &reading.roles.marks(&labels)),
        );
        let ((mut prepared, mut detector), misfit) = (learned?, misfit?);
        let may_be_partial =
            settings.background == Background::Auto && settings.unlabeled.is_none();
        if may_be_partial
            && teacher.as_mut().is_some_and(|teacher| teacher.unmask_others(&prepared))
        {
            reading = Reading {
                roles: Roles { background: None, unlabeled: reading.roles.background },
                is_partial: true,
            };
            (prepared, detector) = learn(&teacher)?;
        }
        let shipped = expertise.weights.networks(detector.has_background());
        let networks = match teacher.as_ref().filter(|_| template.slice.is_some() && !is_strict) {
            Some(teacher) => shipped.adapted(
                &prepared,
                &teacher.marks.resized(prepared.strength().dim()),
                ADAPTATION,
                cancel,
            )?,
            None => shipped.clone(),
        };

        let is_blank = labels.ids().into_iter().all(|id| reading.roles.mark(id).label().is_none());
        if detector.has_background() {
            reading.roles.background = reading.roles.background.or(Some(Label(0)));
        }
        let mut anchor = Self {
            slice: template.slice,
            ids: labels.ids().into_iter().chain(reading.roles.background).collect(),
            labels,
            found: BTreeSet::new(),
            is_settled: false,
            is_blank,
            flag: fault(&prepared, &prepared).map(|fault| fault.0),
            misfit,
            reading,
            teacher,
            detector,
            networks,
            prepared: prepared.into(),
        };
        let has_gaps = reading.roles.unlabeled.is_some_and(|id| anchor.ids.contains(&id));
        if let Some(slice) = template.slice.filter(|_| has_gaps && !zero_is_margin) {
            anchor.complete(slice, settings, expertise, cancel)?;
        }
        // Margins get 0, unless a segment has that.
        let Roles { background, unlabeled } = &mut anchor.reading.roles;
        if background.is_none()
            && !is_strict
            && (reading.is_partial || !anchor.ids.contains(&Label(0)))
        {
            unlabeled.get_or_insert(Label(0));
        }
        Ok(anchor)
    }

    /// Segments the pixels that nobody drew.
    fn complete(
        &mut self,
        number: usize,
        settings: Settings,
        expertise: Expertise<'_>,
        cancel: &Cancel,
    ) -> Result<(), Canceled> {
        let mut tracks = self.depart(self.own_supply(), &self.prepared).tracks;
        let slice = &*self.prepared;
        let window = Window {
            number,
            slice,
            before: Some(slice),
            motion: &Motion::still(),
            ahead: Vec::new(),
        };
        let model = self.model(&self.detector, settings, expertise, &self.ids);
        let found = segment(Some(&self.labels), &mut tracks, &window, &model, cancel)?.0;
        let is_unknown = |label: Label| self.reading.roles.mark(label) == Mark::Unknown;
        let overlaid = |found: &Runs| {
            self.labels
                .combine(found, |(drawn, found)| if is_unknown(drawn) { found } else { drawn })
        };
        let labels = overlaid(&overlaid(&found).without_specks(SLIVER));
        self.found = labels.ids().into_iter().filter(|id| !self.ids.contains(id)).collect();
        self.ids = labels.ids().into_iter().chain(self.reading.roles.background).collect();
        (self.labels, self.reading.roles.unlabeled) = (labels, None);
        Ok(())
    }

    /// Takes the same labels under their final ids.
    pub fn settle(&mut self, labels: Runs) {
        let mut found = BTreeSet::new();
        self.labels.for_each_overlap(&labels, |(old, new), _| {
            found.extend(self.found.contains(&old).then_some(new))
        });
        self.ids = labels.ids().into_iter().chain(self.reading.roles.background).collect();
        (self.labels, self.found, self.is_settled) = (labels, found, true);
    }

    /// For a walk whose newborns are named later.
    pub fn own_supply(&self) -> IdSupply {
        IdSupply::beside(&self.ids)
    }

    /// The ids that are yet to be named: those that such a walk gave out, and those of segments that were found here.
    pub fn made_up(&self, supply: &IdSupply) -> BTreeSet<Label> {
        let born = supply.spent().filter(|id| !self.ids.contains(id));
        born.chain(self.found.iter().copied().filter(|_| !self.is_settled)).collect()
    }

    /// The labels as the user gets them.
    pub fn shown(&self) -> Runs {
        let is_hidden = |id: Label| self.reading.is_partial && self.found.contains(&id);
        self.labels.map(|id| if is_hidden(id) { Label(0) } else { id })
    }

    /// The segments whose ids mean something: those that were drawn, or are settled.
    pub fn drawn_marks(&self) -> Runs<Mark> {
        self.reading.shown_marks(&self.shown()).map(|mark| match mark {
            Mark::Segment(id) if !self.is_settled && self.found.contains(&id) => Mark::Unknown,
            mark => mark,
        })
    }

    pub fn model<'a>(
        &'a self,
        detector: &'a Detector,
        settings: Settings,
        expertise: Expertise<'a>,
        reserved: &'a BTreeSet<Label>,
    ) -> Model<'a> {
        Model {
            detector,
            reading: self.reading,
            settings,
            networks: &self.networks,
            observer: expertise.observer,
            opinions: None,
            on_serial: &|| {},
            reserved,
        }
    }

    /// `prepared` is [`Self::prepared`], or the same under the walk's own detector.
    pub fn depart(&self, ids: IdSupply, prepared: &Arc<PreparedSlice>) -> Front {
        let marks = self.reading.roles.marks(&self.labels).resized(prepared.strength().dim());
        let mut tracks = Tracks::drawn(ids, self.slice.map(|slice| (slice, &**prepared, &marks)));
        self.found.iter().filter(|_| self.reading.is_partial).for_each(|&id| tracks.hide(id));
        tracks.decided = tracks.decided.filter(|_| self.flag.is_none());
        let seen = Seen { number: self.slice.unwrap_or(0), slice: prepared.clone() };
        let recent = [self.slice, tracks.decided].map(|slice| slice.map(|_| seen.clone()));
        Front::new(self.labels.clone(), tracks, recent, seen)
    }
}
