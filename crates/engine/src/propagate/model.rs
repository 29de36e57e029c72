//! What a job learns from its first template, and applies to every slice.

use super::relabel::{Graph, Judge, Segmentation};
use super::view::View;
use super::{Boundary, Settings, Topology, strict};
use crate::evidence::{Detector, Effort, Exposure, Flag, Motion, Pyramid, fragments, outline};
use crate::partition::{Partition, Runs};
use crate::{Cancel, Canceled, Image};

/// Bad light has done no harm if the mean strength stays within these multiples of the template's.
const USUAL_DENSITY: std::ops::Range<f32> = 0.8..1.25;

pub struct Model {
    pub detector: Detector,
    /// Only where the topology may change.
    pub judge: Option<Judge>,
    /// Of a slice that is taken to be good.
    exposure: Exposure,
    density: f32,
}

impl Model {
    /// `good` is the view of a slice that is taken to be good.
    pub fn new(detector: Detector, judge: Option<Judge>, good: &View) -> Self {
        Self { detector, judge, exposure: good.exposure.clone(), density: good.density() }
    }

    /// Starts from a plain term, for a template whose own image is unseen.
    pub fn from_image(image: Image, boundary: Boundary) -> (Self, View) {
        let exposure = Exposure::of(&image);
        let detector = Detector::plain(boundary, &image, &exposure);
        let view = View::new(image, exposure, &detector);
        (Self::new(detector, None, &view), view)
    }

    /// Learns what a boundary looks like from a template and its own image.
    pub fn learn_detector(
        image: &Image,
        labels: &Runs,
        settings: Settings,
    ) -> (Detector, Exposure) {
        let exposure = Exposure::of(image);
        let effort =
            if settings.topology == Topology::Strict { Effort::Quick } else { Effort::Full };
        let detector = match settings.boundary {
            Boundary::Auto => Detector::learn(image, &exposure, labels, effort),
            chosen => Detector::plain(chosen, image, &exposure),
        };
        (detector, exposure)
    }

    /// Fits a template of an unseen slice to the first image, so that there is something to learn from.
    pub fn borrow_labels(
        view: &View,
        template: &Runs,
        settings: Settings,
        cancel: &Cancel,
    ) -> Result<Runs, Canceled> {
        let motion = Motion::between(&Pyramid::new(outline(template)), &view.pyramid);
        let mut partition = Partition::from_runs(&motion.carry(template));
        strict::fit(&mut partition, view.strength(), settings.max_shift, cancel)?;
        Ok(partition.runs())
    }

    /// Learns which fragments belong together.
    pub fn learn_judge(view: &View, labels: &Runs) -> Judge {
        let fragments = Segmentation::from(fragments(view.strength(), &[]));
        let truth = Segmentation::of_pieces(labels).0;
        Judge::learn(Graph::new(&fragments, view.evidence(), &truth, None))
    }

    /// Reads a slice's image, and decides whether it can be trusted.
    pub fn view(&self, image: Image) -> View {
        self.appraised(View::of(image, &self.detector))
    }

    pub fn appraised(&self, view: View) -> View {
        let flag = view.exposure.fault(&self.exposure);
        let is_unreliable = match flag {
            None => false,
            Some(Flag::BadlyLit) => {
                view.exposure.is_patchy(&self.exposure)
                    || !USUAL_DENSITY.contains(&(view.density() / self.density))
            }
            Some(Flag::Blank | Flag::Blurred) => true,
        };
        View { flag, is_unreliable, ..view }
    }
}
