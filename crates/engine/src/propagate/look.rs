//! What templates teach: the look of a stack, and what their ids stand for.

use ndarray::Zip;

use super::{Settings, Topology};
use crate::evidence::{
    Detector, Effort, Lesson, PreparedSlice, Pyramid, girth, margins, outline, quantile,
    sample_points, squared_distances, without_margins, zoom_for, zoomed, zoomed_dim,
};
use crate::labels::{Mark, Partition, Roles, Runs};
use crate::motion::Motion;
use crate::{Cancel, Canceled, Image, Label, cut};

/// A background hides more segments if it has this much that looks like them, for each pixel that was drawn.
const HIDDEN: f32 = 1.0;
/// Pixels at these squared distances from a drawn segment show what surrounds it.
const SURROUNDINGS: std::ops::Range<u16> = 9..49;
const FEW_SEGMENTS: usize = 8;

/// A template with the image that it labels.
#[derive(Clone)]
pub struct Teacher {
    pub image: Image,
    pub marks: Runs<Mark>,
}

/// How a template is to be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub roles: Roles,
    /// Only a few of the segments were drawn. The rest are found and followed too, but shown as 0.
    pub is_partial: bool,
}

impl Reading {
    /// The id of pixels that are in no segment.
    pub fn nothing(self) -> Option<Label> {
        self.roles.background.or(self.roles.unlabeled)
    }

    /// Of labels as the user gets them.
    pub fn shown_marks(self, labels: &Runs) -> Runs<Mark> {
        let background = if self.is_partial { Some(Label(0)) } else { self.roles.background };
        Roles { background, ..self.roles }.marks(labels)
    }

    /// As far as the labels alone tell.
    pub fn of(labels: &Runs, settings: Settings) -> Self {
        let background =
            settings.background.resolve(labels).filter(|&id| Some(id) != settings.unlabeled);
        Self { roles: Roles { background, unlabeled: settings.unlabeled }, is_partial: false }
    }
}

impl Teacher {
    /// Fits a template of an unseen slice to the first image, so that there is something to learn from.
    pub fn borrowed(
        image: Image,
        template: &Runs,
        roles: Roles,
        settings: Settings,
        cancel: &Cancel,
    ) -> Result<Self, Canceled> {
        let first = PreparedSlice::plain(image, settings.boundary).0;
        let motion = Motion::between(&Pyramid::new(outline(template)), &first.pyramid);
        let mut partition = Partition::from_runs(&motion.carry(template));
        cut::fit(&mut partition, first.strength(), settings.max_shift, cancel)?;
        Ok(Self { image: first.image, marks: roles.marks(&partition.label_runs()) })
    }

    /// A background that is black cannot be told from a margin, and need not be.
    fn has_black_background(&self) -> bool {
        let points = sample_points(self.image.dim());
        let behind = points.filter(|&at| self.marks.at(at.into()) == Mark::Background);
        let blacks = Vec::from_iter(behind.map(|at| self.image.plane(0)[at] == 0.0));
        2 * blacks.iter().filter(|&&is_black| is_black).count() > blacks.len()
    }

    /// With nothing to learn from its margins.
    fn trimmed(&self) -> Option<Self> {
        let margins = margins(&self.image)?;
        let unknown = |(mark, is_margin)| if is_margin { Mark::Unknown } else { mark };
        let marks = self.marks.combine(&margins, unknown);
        Some(Self { image: without_margins(&self.image, &margins), marks })
    }

    /// Whether the background is full of things like the drawn segments. If so, those parts of it become
    /// unknown, or all of it unless a true background surrounds the segments.
    pub fn unmask_others(&mut self, prepared: &PreparedSlice) -> bool {
        let Some(background) = &prepared.background else { return false };
        let marks = self.marks.resized(background.dim());
        let (distances, marks) = (squared_distances(&outline(&marks), 7), marks.to_array());
        let of = |wanted: fn(Mark) -> bool, at: std::ops::Range<u16>| -> Vec<f32> {
            let pixels = marks.iter().zip(&distances).zip(background);
            pixels
                .filter(|((mark, squared), _)| wanted(**mark) && at.contains(squared))
                .map(|(_, &odds)| f32::from(odds))
                .collect()
        };
        let (is_drawn, is_background) =
            (|mark: Mark| mark.label().is_some(), |mark| mark == Mark::Background);
        let mut drawn = of(is_drawn, 0..u16::MAX);
        // Half of the drawn pixels look at least this much like a segment, and so would half of any others.
        let usual = quantile(&mut drawn, 0.5);
        let others = 2 * of(is_background, SURROUNDINGS.start..u16::MAX)
            .into_iter()
            .filter(|&odds| odds <= usual)
            .count();
        if (others as f32) < HIDDEN * drawn.len() as f32 {
            return false;
        }
        let is_surrounded = quantile(&mut of(is_background, SURROUNDINGS), 0.4) > 230.0;
        let unmasked = Zip::from(&marks).and(background).map_collect(|&mark, &odds| {
            if is_background(mark) && (odds < 200 || !is_surrounded) { Mark::Unknown } else { mark }
        });
        let unmasked = Runs::from(&unmasked).resized(self.marks.dim());
        self.marks = self.marks.combine(&unmasked, |(drawn, now)| match now {
            _ if !is_background(drawn) => drawn,
            Mark::Segment(_) if is_surrounded => Mark::Background,
            Mark::Segment(_) => Mark::Unknown,
            other => other,
        });
        true
    }
}

/// Whether a template has 0 only on its image's margins. Around a few segments, that is a black background.
pub fn zero_is_margin(template: &Runs, image: &Image) -> bool {
    let Some(margins) = margins(image) else { return false };
    let mut areas = [0; 2];
    template.for_each_overlap(&margins, |(id, is_margin), span| {
        areas[usize::from(is_margin)] += span.x.len() * usize::from(id == Label(0))
    });
    areas[1] > 4 * areas[0] && template.ids().len() > FEW_SEGMENTS
}

/// The factor by which the images will be resized for this template.
pub fn zoom(template: &Runs, settings: Settings) -> f32 {
    zoom_of(&[&Reading::of(template, settings).roles.marks(template)], settings)
}

fn zoom_of(templates: &[&Runs<Mark>], settings: Settings) -> f32 {
    let girths: Vec<f32> = templates.iter().filter_map(|marks| girth(marks)).collect();
    if girths.is_empty() || settings.topology == Topology::Strict {
        return 1.0;
    }
    zoom_for(girths.iter().product::<f32>().powf(1.0 / girths.len() as f32), templates[0].dim())
}

/// Strict topology only places boundaries, which it does on the image as it is.
pub fn learn(teachers: &[&Teacher], settings: Settings) -> Detector {
    let (dim, is_strict) = (teachers[0].image.dim(), settings.topology == Topology::Strict);
    let zoom = zoom_of(&Vec::from_iter(teachers.iter().map(|teacher| &teacher.marks)), settings);
    let keeps_black = teachers.iter().any(|teacher| teacher.has_black_background());
    let trimmed =
        Vec::from_iter(teachers.iter().map(|one| (!keeps_black).then(|| one.trimmed()).flatten()));
    let zoomed: Vec<_> = teachers
        .iter()
        .zip(&trimmed)
        .map(|(whole, trimmed)| trimmed.as_ref().unwrap_or(whole))
        .map(|one| (zoomed(&one.image, zoom), one.marks.resized(zoomed_dim(dim, zoom))))
        .collect();
    let lessons: Vec<_> = zoomed.iter().map(|(image, marks)| Lesson { image, marks }).collect();
    Detector::learn(
        &lessons,
        settings.boundary,
        if is_strict { Effort::Quick } else { Effort::Full },
        zoom,
    )
    .keeping_black(keeps_black)
}
