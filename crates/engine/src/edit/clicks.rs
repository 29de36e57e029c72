//! A whole segmentation from one or two clicks an object (section 4.3 of the paper), or from none.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::territory::territories;
use super::voronoi::voronoi;
use super::{Error, inside};
use crate::agglomerate::{BoundaryClassifier, FragmentGraph};
use crate::cut::{Band, cut};
use crate::evidence::{Boundary, Detector, Effort, PreparedSlice, Pyramid, fragments, outline};
use crate::grid::{Label, Point, Region};
use crate::labels::{Partition, Regions, Runs};
use crate::propagate::{Finished, SliceReport};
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
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema), schema(as = Point))]
#[serde(deny_unknown_fields)]
pub struct Click {
    /// The column, from 0.
    pub x: u32,
    /// The row, from 0.
    pub y: u32,
    #[cfg_attr(feature = "interface", schema(value_type = u32))]
    pub label: Label,
}

impl Click {
    pub(super) fn point(&self) -> Point {
        Point::new(self.x as usize, self.y as usize)
    }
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
pub fn check_points(points: &[Click], dim: (usize, usize)) -> Result<(), Error> {
    let mut labels = FxHashMap::default();
    for &Click { x, y, label } in points {
        inside([x, y], dim.into())?;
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
    points: &[Click],
    settings: Settings,
    cancel: &Cancel,
) -> Result<Segmented, Canceled> {
    let cells = (!points.is_empty()).then(|| Runs::new(voronoi(points, image.dim()).view()));
    let (mut slice, mut detector) = PreparedSlice::plain(image, settings.boundary);
    let mut grown = grow(&slice, points, cells.as_ref());
    for lesson in 0..=LESSONS {
        cancel.check()?;
        if lesson > 0 && settings.boundary == Boundary::Auto {
            detector = Detector::learn(&slice.image, &slice.statistics, &grown, Effort::Full);
            let mut strength = detector.strength(&slice.image, &slice.statistics);
            // Each learned look is a little off in its own way, and two together less so.
            if lesson > 1 {
                strength.zip_mut_with(slice.strength(), |new, &old| *new = new.midpoint(old));
            }
            slice.pyramid = Pyramid::new(strength);
        }
        let claimed = cells.is_some().then(|| territories(points, &grown, slice.strength()));
        grown = grow(&slice, points, claimed.as_ref());
    }

    let spacing = (slice.strength().len() as f32 / points.len() as f32).sqrt();
    let width = if points.is_empty() { 3 } else { (spacing / 2.0).clamp(3.0, 40.0) as u32 };
    let start = cells.filter(|_| settings.start == Start::Voronoi).unwrap_or(grown);
    let mut partition = Partition::from_runs(&start);
    let mut energy = Vec::new();
    for _ in 0..ROUNDS {
        let mut band = Band::new(&partition, slice.strength(), Some(width));
        band.pin(points.iter().map(|point| partition.pixel(point.point())));
        energy = cut(&mut partition, &band, cancel)?;
    }
    let plain = Finished::new(0, &partition.label_runs(), slice.pyramid.into_strength(), None);
    let next_id = partition.region_labels().iter().max().map_or(0, |&id| u64::from(id) + 1);
    let report = SliceReport { max_shift: width, energy, next_id, ..plain.report };
    let finished = Finished { report, ..plain };
    Ok(Segmented { start: start.to_array(), finished, boundary: detector.boundary() })
}

/// Joins the image's fragments until each has a click or, with no clicks, until only boundaries are left.
fn grow(slice: &PreparedSlice, points: &[Click], territories: Option<&Runs>) -> Runs {
    let classifier = BoundaryClassifier::default();
    let Some(territories) = territories else {
        let fragments = fragments(slice.strength(), &[]);
        let mut graph = FragmentGraph::new(&fragments, slice.evidence(), &fragments, None);
        graph.agglomerate(|graph, edge| classifier.image_log_odds(graph, edge));
        return graph.segmentation(&fragments).map.map(|node| Label(node.0 + 1));
    };
    let Regions { map: whole, count } =
        fragments(slice.strength(), &[(&outline(territories), HALFWAY)]);
    let mut is_clicked = vec![false; count];
    points.iter().for_each(|point| is_clicked[whole.at(point.point())] = true);
    // A click starts with only as much of its fragment as lies in its territory.
    let (territories, mut names) = (territories.pieces().0, FxHashMap::default());
    let parts = whole.combine(&territories.map, |(fragment, territory)| {
        let next = Region((count + names.len()) as u32);
        if is_clicked[fragment] {
            *names.entry((fragment, territory)).or_insert(next)
        } else {
            fragment
        }
    });
    let fragments = parts.pieces().0;
    let mut graph = FragmentGraph::new(&fragments, slice.evidence(), &territories, None);
    points.iter().for_each(|point| graph.seed(fragments.map.at(point.point()), point.label));
    graph.grow_seeds(&fragments, |graph, edge| {
        let relation = graph.relation(edge);
        let claimed = SAME_TERRITORY * relation.together + OWN_TERRITORIES * relation.apart;
        CARE * (classifier.image_log_odds(graph, edge) + claimed)
    })
}
