//! A whole segmentation from one or two clicks an object (section 4.3 of the paper), or from none.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::territory::territories;
use super::voronoi::voronoi;
use super::{Error, check_inside};
use crate::evidence::{Boundary, Detector, Effort, Exposure, Pyramid, fragments, outline};
use crate::partition::{Partition, Runs};
use crate::propagate::cut::{Band, cut};
use crate::propagate::relabel::{Graph, Judge, Segmentation};
use crate::propagate::{Finished, SliceReport, View, appraise};
use crate::{Cancel, Canceled, Image, LabelMap};

/// How often the look of a boundary is learned again from the segmentation that the last look gave.
const LESSONS: usize = 2;
/// The weight in the watershed's relief of the borders between the clicks' territories.
const HALFWAY: f32 = 0.1;
/// In log-odds: against a boundary within one click's territory, and for one between two.
const SAME_TERRITORY: f32 = -1.0;
const OWN_TERRITORIES: f32 = 4.0;
/// A wrong join cannot be told from a right one later, so joins go in smaller rounds than usual.
const CARE: f32 = 2.0;
/// A band is laid around the start's boundaries this many times, and cut.
const ROUNDS: usize = 3;

/// A click. Points with one label form one segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Point {
    /// The column, from 0.
    pub x: u32,
    /// The row, from 0.
    pub y: u32,
    pub label: u32,
}

/// The tessellation whose topology the segmentation keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// Grown from the points up to the image's boundaries. The more accurate.
    #[default]
    Watershed,
    /// Each pixel goes to the nearest point, as in the paper.
    Voronoi,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub start: Start,
    pub boundary: Boundary,
}

pub struct Segmented {
    pub start: LabelMap,
    pub finished: Finished,
    /// Never `Auto`.
    pub boundary: Boundary,
}

/// Refuses points outside an image of `(height, width)`, and a pixel with two labels.
pub fn check_points(points: &[Point], dim: (usize, usize)) -> Result<(), Error> {
    let mut labels = FxHashMap::default();
    for &Point { x, y, label } in points {
        check_inside([x, y], dim)?;
        if let Some(first) = labels.insert((x, y), label).filter(|&first| first != label) {
            return Err(Error::TwoLabels { x, y, first, second: label });
        }
    }
    Ok(())
}

/// Each clicked pixel keeps its label. With no points, segments are numbered from 1.
///
/// # Panics
/// If [`check_points`] refuses the points.
pub fn segment(
    image: Image,
    points: &[Point],
    settings: Settings,
    cancel: &Cancel,
) -> Result<Segmented, Canceled> {
    let cells = (!points.is_empty()).then(|| Runs::new(voronoi(points, image.dim()).view()));
    let exposure = Exposure::of(&image);
    let mut detector = Detector::plain(settings.boundary, &image, &exposure);
    let mut view = View::new(image, exposure, &detector);
    let mut grown = grow(&view, points, cells.as_ref());
    for lesson in 0..=LESSONS {
        cancel.check()?;
        if lesson > 0 && settings.boundary == Boundary::Auto {
            detector = Detector::learn(&view.image, &view.exposure, &grown, Effort::Full);
            let mut strength = detector.strength(&view.image, &view.exposure);
            // Each learned look is a little off in its own way, and two together less so.
            if lesson > 1 {
                strength.zip_mut_with(view.strength(), |new, &old| *new = new.midpoint(old));
            }
            view.pyramid = Pyramid::new(strength);
        }
        let claimed = cells.is_some().then(|| territories(points, &grown, view.strength()));
        grown = grow(&view, points, claimed.as_ref());
    }

    let spacing = (view.strength().len() as f32 / points.len() as f32).sqrt();
    let width = if points.is_empty() { 3 } else { (spacing / 2.0).clamp(3.0, 40.0) as u32 };
    let start = cells.filter(|_| settings.start == Start::Voronoi).unwrap_or(grown);
    let mut partition = Partition::from_runs(&start);
    let mut energy = Vec::new();
    for _ in 0..ROUNDS {
        let mut band = Band::new(&partition, view.strength(), Some(width));
        band.pin(points.iter().map(|point| partition.pixel(point.x as usize, point.y as usize)));
        energy = cut(&mut partition, &band, cancel)?;
    }
    let (report, labels) = appraise(0, &partition.label_runs(), view.strength(), None);
    let next_id = partition.region_labels().iter().max().map_or(0, |&id| u64::from(id) + 1);
    let report = SliceReport { max_shift: width, energy, next_id, ..report };
    let strength = view.pyramid.into_strength();
    let finished = Finished { labels, report, events: Vec::new(), strength, origin: None };
    Ok(Segmented { start: start.to_array(), finished, boundary: detector.boundary() })
}

/// Joins the image's fragments until each has a click or, with no clicks, until only boundaries are left.
fn grow(view: &View, points: &[Point], territories: Option<&Runs>) -> Runs {
    let judge = Judge::default();
    let Some(territories) = territories else {
        let fragments = Segmentation::from(fragments(view.strength(), &[]));
        let mut graph = Graph::new(&fragments, view.evidence(), &fragments, None);
        graph.agglomerate(|graph, edge| judge.look(graph, edge));
        return graph.segmentation(&fragments).regions.map(|node| node + 1);
    };
    let at = |map: &Runs, point: &Point| map.at(point.x as usize, point.y as usize);
    let (whole, count) = fragments(view.strength(), &[(&outline(territories), HALFWAY)]);
    let mut is_clicked = vec![false; count];
    points.iter().for_each(|point| is_clicked[at(&whole, point) as usize] = true);
    // A click starts with only as much of its fragment as lies in its territory.
    let (territories, mut names) = (Segmentation::of_pieces(territories).0, FxHashMap::default());
    let parts = whole.combine(&territories.regions, |[fragment, territory]| {
        let next = (count + names.len()) as u32;
        if is_clicked[fragment as usize] {
            *names.entry((fragment, territory)).or_insert(next)
        } else {
            fragment
        }
    });
    let fragments = Segmentation::of_pieces(&parts).0;
    let mut graph = Graph::new(&fragments, view.evidence(), &territories, None);
    points.iter().for_each(|point| graph.seed(at(&fragments.regions, point), point.label));
    graph.grow_seeds(&fragments, |graph, edge| {
        let relation = graph.relation(edge);
        let claimed = SAME_TERRITORY * relation.together + OWN_TERRITORIES * relation.apart;
        CARE * (judge.look(graph, edge) + claimed)
    })
}
