//! What a job learns from its first template, and applies to every slice.

use rayon::prelude::*;

use super::{Boundary, Settings, Stack, Topology};
use crate::agglomerate::{BoundaryClassifier, FragmentGraph};
use crate::evidence::{
    Detector, Effort, Flag, ImageStatistics, PreparedSlice, Pyramid, fragments, outline,
};
use crate::labels::{Partition, Runs};
use crate::motion::Motion;
use crate::{Cancel, Canceled, Image, Label, cut};

/// Bad light has done no harm if the mean strength stays within these multiples of the template's.
const USUAL_DENSITY: std::ops::Range<f32> = 0.8..1.25;

pub struct Model {
    pub detector: Detector,
    /// Only where the topology may change.
    pub classifier: Option<BoundaryClassifier>,
    /// Of a slice that is taken to be good.
    statistics: ImageStatistics,
    density: f32,
}

impl Model {
    /// The model, and the slices that it prepared on the way: the first image that it learned from,
    /// and then some of `upcoming`, the slices that the first walk labels.
    pub fn learn<S: Stack>(
        stack: &S,
        (slice, template): (Option<usize>, &Runs),
        upcoming: &[usize],
        settings: Settings,
        cancel: &Cancel,
    ) -> Result<(Self, Vec<PreparedSlice>), S::Error> {
        let is_adaptive = settings.topology == Topology::Adaptive;
        let mut image = stack.image(slice.unwrap_or(0))?;
        let mut borrowed = None;
        if slice.is_none() {
            let (first, detector) = PreparedSlice::plain(image, settings.boundary);
            if !is_adaptive {
                return Ok(Self::new(detector, None, vec![first]));
            }
            borrowed = Some(borrow_labels(&first, template, settings, cancel)?);
            image = first.image;
        }
        let labels = borrowed.as_ref().unwrap_or(template);
        // While one thread learns, the others start on the slices that the first step needs.
        let window =
            upcoming.iter().take(1 + settings.look_ahead()).skip(usize::from(slice.is_none()));
        let ((detector, statistics), next) = rayon::join(
            || learn_detector(&image, labels, settings),
            || window.map(|&slice| stack.image(slice)).collect::<Result<Vec<_>, _>>(),
        );
        let next = next?;
        cancel.check()?;
        let ((first, classifier), next) = rayon::join(
            || {
                let first = PreparedSlice::new(image, statistics, &detector);
                let classifier = is_adaptive.then(|| learn_classifier(&first, labels));
                (first, classifier)
            },
            || {
                next.into_par_iter()
                    .map(|image| PreparedSlice::of(image, &detector))
                    .collect::<Vec<_>>()
            },
        );
        Ok(Self::new(detector, classifier, [first].into_iter().chain(next).collect()))
    }

    /// The first of `slices` is taken to be good. They come back appraised.
    fn new(
        detector: Detector,
        classifier: Option<BoundaryClassifier>,
        slices: Vec<PreparedSlice>,
    ) -> (Self, Vec<PreparedSlice>) {
        let (statistics, density) = (slices[0].statistics.clone(), slices[0].density());
        let model = Self { detector, classifier, statistics, density };
        let slices = slices.into_iter().map(|slice| model.appraised(slice)).collect();
        (model, slices)
    }

    /// Reads a slice's image, and decides whether it can be trusted.
    pub fn prepare(&self, image: Image) -> PreparedSlice {
        self.appraised(PreparedSlice::of(image, &self.detector))
    }

    fn appraised(&self, slice: PreparedSlice) -> PreparedSlice {
        let flag = slice.statistics.fault(&self.statistics);
        let is_unreliable = match flag {
            None => false,
            Some(Flag::BadlyLit) => {
                slice.statistics.is_patchy(&self.statistics)
                    || !USUAL_DENSITY.contains(&(slice.density() / self.density))
            }
            Some(Flag::Blank | Flag::Blurred) => true,
        };
        slice.flagged(flag, is_unreliable)
    }
}

/// Learns what a boundary looks like from a template and its own image.
fn learn_detector(image: &Image, labels: &Runs, settings: Settings) -> (Detector, ImageStatistics) {
    let statistics = ImageStatistics::of(image);
    let effort = if settings.topology == Topology::Strict { Effort::Quick } else { Effort::Full };
    let detector = match settings.boundary {
        Boundary::Auto => Detector::learn(image, &statistics, labels, effort),
        chosen => Detector::plain(chosen, image, &statistics),
    };
    (detector, statistics)
}

/// Learns which fragments belong together.
fn learn_classifier(slice: &PreparedSlice, labels: &Runs) -> BoundaryClassifier {
    let fragments = fragments(slice.strength(), &[]);
    BoundaryClassifier::learn(FragmentGraph::new(
        &fragments,
        slice.evidence(),
        &labels.pieces().0,
        None,
    ))
}

/// Fits a template of an unseen slice to the first image, so that there is something to learn from.
fn borrow_labels(
    first: &PreparedSlice,
    template: &Runs,
    settings: Settings,
    cancel: &Cancel,
) -> Result<Runs, Canceled> {
    let motion = Motion::between(&Pyramid::new(outline(template)), &first.pyramid);
    let mut partition = Partition::from_runs(&motion.carry(template));
    cut::fit(&mut partition, first.strength(), settings.max_shift, cancel)?;
    Ok(partition.runs().map.map(|region| Label(region.0)))
}
