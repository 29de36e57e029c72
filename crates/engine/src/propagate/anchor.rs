//! A template, made ready to walk from.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::ids::IdSupply;
use super::look::{self, Reading, Teacher};
use super::step::{Front, Model, Window, segment};
use super::walk::Departure;
use super::{Expertise, Settings, Stack, Template, Topology, Tracks};
use crate::agglomerate::Networks;
use crate::evidence::{Detector, PreparedSlice};
use crate::labels::{Background, Mark, Roles, Runs};
use crate::motion::Motion;
use crate::{Cancel, Label};

/// Where the drawing and the segmentation disagree about a boundary, they leave slivers below this size.
const SLIVER: u32 = 20;

pub struct Anchor {
    pub slice: Option<usize>,
    /// With nothing unlabeled left, if its image is known.
    pub labels: Runs,
    /// The segments that the user drew.
    pub drawn: BTreeSet<Label>,
    /// The ids that are free beside the template's own, and those that are left after completing it.
    pub supplies: [IdSupply; 2],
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
            cancel.check().map(|()| (PreparedSlice::new(image.clone(), &detector), detector))
        };
        let (mut prepared, mut detector) = learn(&teacher)?;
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
        if detector.has_background() && !reading.is_partial {
            reading.roles.background = reading.roles.background.or(Some(Label(0)));
        }
        prepared.flag = prepared.statistics.fault(&prepared.statistics);
        prepared.is_unreliable = prepared.flag.is_some();

        let shipped = expertise.weights.networks(detector.has_background());
        let networks = match teacher.as_ref().filter(|_| template.slice.is_some() && !is_strict) {
            Some(teacher) => shipped.adapted(
                &prepared,
                &teacher.marks.resized(prepared.strength().dim()),
                cancel,
            )?,
            None => shipped.clone(),
        };

        let ids: BTreeSet<Label> =
            labels.ids().into_iter().chain(reading.roles.background).collect();
        let drawn = ids.iter().filter_map(|&id| reading.roles.mark(id).label()).collect();
        let supplies = [(); 2].map(|()| IdSupply::beside(&ids));
        let mut anchor = Self {
            slice: template.slice,
            labels,
            drawn,
            supplies,
            reading,
            teacher,
            detector,
            networks,
            prepared: prepared.into(),
        };
        if let Some(slice) =
            template.slice.filter(|_| settings.unlabeled.is_some_and(|id| ids.contains(&id)))
        {
            anchor.complete(slice, settings, expertise, cancel)?;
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
    ) -> Result<(), crate::Canceled> {
        let mut tracks = self.depart(self.supplies[0].clone(), &self.prepared).front.tracks;
        let slice = &*self.prepared;
        let window = Window {
            number,
            slice,
            before: Some(slice),
            motion: &Motion::still(),
            ahead: Vec::new(),
            is_unchanged: false,
        };
        let found = segment(
            &self.labels,
            &mut tracks,
            &window,
            &self.model(&self.detector, settings, expertise),
            cancel,
        )?
        .0;
        let is_unknown = |label: Label| self.reading.roles.mark(label) == Mark::Unknown;
        let overlaid = |found: &Runs| {
            self.labels
                .combine(found, |(drawn, found)| if is_unknown(drawn) { found } else { drawn })
        };
        self.labels = overlaid(&overlaid(&found).without_specks(SLIVER));
        self.supplies[1] = tracks.ids;
        self.reading.roles.unlabeled = None;
        Ok(())
    }

    pub fn model<'a>(
        &'a self,
        detector: &'a Detector,
        settings: Settings,
        expertise: Expertise<'a>,
    ) -> Model<'a> {
        Model {
            detector,
            reading: self.reading,
            settings,
            networks: &self.networks,
            observer: expertise.observer,
            opinions: None,
        }
    }

    /// `prepared` is [`Self::prepared`], or the same under the walk's own detector.
    pub fn depart(&self, ids: IdSupply, prepared: &Arc<PreparedSlice>) -> Departure {
        let marks = self.reading.roles.marks(&self.labels).resized(prepared.strength().dim());
        let tracks = Tracks::drawn(ids, self.slice.map(|slice| (slice, &**prepared, &marks)));
        let known = vec![(self.slice.unwrap_or(0), prepared.clone())];
        Departure { slice: self.slice, front: Front::new(self.labels.clone(), tracks), known }
    }
}
