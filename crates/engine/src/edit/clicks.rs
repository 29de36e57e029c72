//! A whole segmentation from one or two clicks an object (section 4.3 of the paper), or from none.

use ndarray::Array2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::territory::territories;
use super::voronoi::voronoi;
use super::{Error, Proposal, inside};
use crate::agglomerate::{Belief, Context, FragmentGraph, Past, Prediction, Weights};
use crate::cut::{Band, cut};
use crate::evidence::{
    Boundary, Detector, PreparedSlice, Pyramid, girth, outline, resized_bytes, zoom_for,
};
use crate::grid::{Label, Point};
use crate::labels::{Mark, Partition, Runs};
use crate::propagate::{Finished, SliceReport};
use crate::{Cancel, Canceled, Image, LabelMap};

/// A change of scale leaves specks smaller than this.
const SPECK: u32 = 4;
/// How often the look of a boundary is learned again from the segmentation that the last look gave.
const LESSONS: usize = 2;
/// The weight in the watershed's relief of the borders between the clicks' territories.
const HALFWAY: f32 = 0.1;
/// In log-odds: against a boundary within one click's territory, and for one between two.
const SAME_TERRITORY: f32 = -1.0;
const OWN_TERRITORIES: f32 = 2.0;
/// A wrong join cannot be told from a right one later, so joins go in smaller rounds than usual.
const CARE: f32 = 5.0;
/// A start that was grown to the image's boundaries is within this many pixels of them.
const CLOSE: u32 = 2;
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
    /// What was learned of the image. If it has a background, that is id 0.
    pub look: Detector,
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

/// Each clicked pixel keeps its label. With no points, segments are numbered from 1, and a background gets 0.
///
/// # Panics
/// If [`check_points`] refuses the points.
pub fn segment(
    image: Image,
    points: &[Click],
    settings: Settings,
    cancel: &Cancel,
) -> Result<Segmented, Canceled> {
    let (weights, dim) = (Weights::shipped(), image.dim());
    let (start, proposal) = if points.is_empty() {
        let proposal = Proposal::find(&image, settings.boundary, weights, cancel)?;
        (numbered(&proposal.marks.resized(dim)), proposal)
    } else {
        let cells = Runs::from(&voronoi(points, dim));
        let (grown, proposal) = grow_clicks(&image, points, &cells, settings.boundary, cancel)?;
        (if settings.start == Start::Voronoi { cells } else { grown }, proposal)
    };
    let strength = resized_bytes(&proposal.belief.boundary, dim);
    let spacing = (strength.len() as f32 / points.len() as f32).sqrt();
    let width = if points.is_empty() || settings.start == Start::Watershed {
        CLOSE
    } else {
        (spacing / 2.0).clamp(3.0, 40.0) as u32
    };
    let mut partition = Partition::from_runs(&start);
    let mut energy = Vec::new();
    for _ in 0..ROUNDS {
        let mut band = Band::new(&partition, &strength, Some(width));
        band.pin(points.iter().map(|point| partition.pixel(point.point())));
        energy = cut(&mut partition, &band, cancel)?;
    }
    let plain = Finished::new(0, &partition.label_runs(), strength, None);
    let next_id = partition.region_labels().iter().max().map_or(0, |&id| u64::from(id) + 1);
    let report = SliceReport { max_shift: width, energy, next_id, ..plain.report };
    let finished = Finished { report, ..plain };
    Ok(Segmented {
        start: start.to_array(),
        finished,
        boundary: proposal.detector.boundary(),
        look: proposal.detector,
    })
}

/// The background as 0, and the segments from 1 in raster order.
fn numbered(marks: &Runs<Mark>) -> Runs {
    let mut numbers = FxHashMap::default();
    marks.without_specks(SPECK).map(|mark| {
        let next = Label(numbers.len() as u32 + 1);
        mark.label().map_or(Label(0), |label| *numbers.entry(label).or_insert(next))
    })
}

/// Grows the clicks by the unaided belief, and then by the looks that the results teach.
fn grow_clicks(
    image: &Image,
    points: &[Click],
    cells: &Runs,
    boundary: Boundary,
    cancel: &Cancel,
) -> Result<(Runs, Proposal), Canceled> {
    let (weights, marked) = (Weights::shipped(), |labels: &Runs| labels.map(Mark::Segment));
    let zoom = girth(&marked(cells)).map_or(1.0, |girth| zoom_for(girth, image.dim()));
    let mut proposal = Proposal::unaided(image, zoom, weights, cancel)?;
    let (mut slice, mut belief) =
        (PreparedSlice::plain(image.clone(), boundary).0, proposal.belief.as_tiling(image.dim()));
    // The belief leaves out lines that it takes for texture, and a click may prove one a boundary.
    blend(&mut belief.boundary, slice.strength());
    let mut grown = grow(&slice, &belief, points, cells);
    for _ in 0..LESSONS {
        proposal = Proposal::taught(image, &marked(&grown), boundary, weights, cancel)?;
        // Each look is a little off in its own way, and several together less so.
        let taught = proposal.belief.as_tiling(image.dim());
        slice.pyramid = Pyramid::new(proposal.slice.full_strength().clone());
        blend(&mut belief.depth, &taught.depth);
        blend(&mut belief.boundary, &taught.boundary);
        blend(&mut belief.boundary, slice.strength());
        grown = grow(&slice, &belief, points, &territories(points, &grown, &belief.boundary));
    }
    Ok((grown, Proposal { belief, ..proposal }))
}

fn blend(plane: &mut Array2<u8>, other: &Array2<u8>) {
    plane.zip_mut_with(other, |old, &new| *old = old.midpoint(new));
}

/// Joins the image's fragments until each has a click.
fn grow(slice: &PreparedSlice, belief: &Belief, points: &[Click], territories: &Runs) -> Runs {
    let whole = belief.fragments(Some((&outline(territories), HALFWAY))).0;
    let mut is_clicked = vec![false; whole.count];
    points.iter().for_each(|point| is_clicked[whole.map.at(point.point())] = true);
    // A click starts with only as much of its fragment as lies in its territory.
    let regions = territories.pieces().0;
    let parts = whole.map.combine(&regions.map, |(fragment, territory)| {
        (fragment, is_clicked[fragment].then_some(territory))
    });
    let prediction = Prediction {
        pasts: vec![Past::default(); regions.count],
        regions,
        ..Prediction::unknown((1, 1))
    };
    let (fragments, input) = (parts.pieces().0, Context::alone(slice, &prediction).input());
    let mut graph = FragmentGraph::new(
        (&fragments, &vec![false; fragments.count]),
        (slice, belief),
        &prediction,
        &input,
    );
    points.iter().for_each(|point| graph.seed(fragments.map.at(point.point()), point.label));
    graph.grow_seeds(&fragments, |graph| {
        let verdict = |(edge, log_odds): (_, f32)| {
            let [together, apart] = graph.predicted(edge);
            CARE * (log_odds + SAME_TERRITORY * together + OWN_TERRITORIES * apart)
        };
        // The classifier was fitted to images without clicks, and does worse here than the plain rule.
        graph.edges().iter().zip(graph.log_odds(None)).map(verdict).collect()
    })
}
