//! What templates teach: the look of a stack, and what their ids stand for.

use ndarray::Zip;

use super::{Settings, Topology};
use crate::evidence::{
    Detector, Effort, Lesson, PreparedSlice, Pyramid, girth, outline, quantile, squared_distances,
    zoom_for, zoomed, zoomed_dim,
};
use crate::labels::{Mark, Partition, Roles, Runs};
use crate::motion::Motion;
use crate::{Cancel, Canceled, Image, Label, cut};

/// A background hides more segments if it has this much that looks like them, for each pixel that was drawn.
const HIDDEN: f32 = 1.0;
/// Pixels at these squared distances from a drawn segment show what surrounds it.
const SURROUNDINGS: std::ops::Range<u16> = 9..49;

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
    /// Only a few of the segments were drawn. They are followed, and the rest stay `roles.unlabeled`.
    pub is_partial: bool,
}

impl Reading {
    /// The id of pixels that are in no segment.
    pub fn nothing(self) -> Option<Label> {
        self.roles.background.or(self.roles.unlabeled)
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
    let zoomed: Vec<_> = teachers
        .iter()
        .map(|one| (zoomed(&one.image, zoom), one.marks.resized(zoomed_dim(dim, zoom))))
        .collect();
    let lessons: Vec<_> = zoomed.iter().map(|(image, marks)| Lesson { image, marks }).collect();
    Detector::learn(
        &lessons,
        settings.boundary,
        if is_strict { Effort::Quick } else { Effort::Full },
        zoom,
    )
}
