//! What a job learns from its first template, and applies to every slice.

use super::relabel::{Graph, Judge, Opinion, Segmentation};
use super::view::{Pieces, View};
use super::{Boundary, Settings, strict};
use crate::evidence::{Detector, Exposure, Flag, Motion, Pyramid, outline};
use crate::partition::{Partition, Runs};
use crate::{Cancel, Canceled, Image};

/// Bad light has done no harm if the mean strength stays within these multiples of the template's.
const USUAL_DENSITY: std::ops::Range<f32> = 0.8..1.25;

pub struct Model {
    pub detector: Detector,
    /// Only where the topology may change.
    pub judge: Option<Judge>,
    /// Of a slice that is taken to be good.
    pub exposure: Exposure,
    pub density: f32,
}

impl Model {
    /// Learns from a template and its own image, of which it also gives the view.
    pub fn from_template(image: Image, labels: &Runs, settings: Settings) -> (Self, View) {
        let exposure = Exposure::of(&image);
        let detector = match settings.boundary {
            Boundary::Auto => Detector::learn(&image, &exposure, labels),
            chosen => Detector::plain(chosen, &image, &exposure),
        };
        Self::around(detector, image, exposure)
    }

    /// Starts from a plain term, for a template whose own image is unseen.
    pub fn from_image(image: Image, boundary: Boundary) -> (Self, View) {
        let exposure = Exposure::of(&image);
        Self::around(Detector::plain(boundary, &image, &exposure), image, exposure)
    }

    fn around(detector: Detector, image: Image, exposure: Exposure) -> (Self, View) {
        let strength = detector.strength(&image, &exposure);
        let view = View::bare(image, exposure.clone(), strength);
        (Self { detector, judge: None, exposure, density: view.density() }, view)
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

    /// Learns when fragments belong together, and how far a neighboring slice is to be believed.
    pub fn learn_judge(&mut self, view: &View, labels: &Runs, neighbor: Option<&mut View>) {
        let neighbor = neighbor.filter(|neighbor| !neighbor.is_unreliable);
        let ((mut judge, fragments, mut graph), theirs) = rayon::join(
            || {
                let (fragments, mut graph) = fragment(view);
                graph.opinions.push(Opinion::new(&fragments, &Segmentation::of_pieces(labels).0));
                let mut judge = Judge::default();
                judge.learn_alone(graph.clone());
                (judge, fragments, graph)
            },
            || neighbor.map(|neighbor| (fragment(neighbor), neighbor.motion_from(view), neighbor)),
        );
        if let Some((theirs, motion, neighbor)) = theirs {
            let pieces = neighbor.pieces.insert(segment(theirs, &judge));
            graph.opinions.push(Opinion::new(&fragments.carried(&motion), &pieces.segments));
            judge.learn_advised(graph);
        }
        self.judge = Some(judge);
    }

    /// Decides whether a slice's image can be trusted and, if so, what segments it suggests.
    pub fn appraise(&self, view: &mut View) {
        view.flag = view.exposure.fault(&self.exposure);
        view.is_unreliable = match view.flag {
            None => false,
            Some(Flag::BadlyLit) => !USUAL_DENSITY.contains(&(view.density() / self.density)),
            Some(Flag::Blank | Flag::Blurred) => true,
        };
        let judge = self.judge.as_ref().filter(|_| !view.is_unreliable);
        view.pieces = judge.map(|judge| segment(fragment(view), judge));
    }
}

fn fragment(view: &View) -> (Segmentation, Graph) {
    let fragments = view.fragments();
    let graph = Graph::new(&fragments, view.evidence());
    (fragments, graph)
}

fn segment((fragments, mut graph): (Segmentation, Graph), judge: &Judge) -> Pieces {
    judge.agglomerate(&mut graph);
    Pieces { segments: graph.segmentation(&fragments), fragments }
}
