//! Corrections by hand. Each makes a rough change, which is then cut along the image.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::grow::enclosed;
use super::patch::Patch;
use super::stroke::{line, split};
use super::{Error, inside};
use crate::agglomerate::Prediction;

use crate::grid::{Id, Image, Label, LabelMap, Point, Rect, Region, Size};
use crate::labels::{Partition, Reshaped, Runs};

/// How far around an edit the image is looked at.
const MARGIN: usize = 80;
/// A rough change ends up within this many pixels of where it was made.
const SNAP: usize = 4;
/// A segment added where the image shows none is a disc of this radius.
const DISC: usize = 6;
/// Scraps below this size that a new segment cuts off from their region go to it.
const CRUMB: u32 = 16;
/// A boundary further than this from the point is not pulled.
const LONGEST_PULL: usize = 100;

/// Points are in pixels: x is the column, and both count from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    /// Makes a segment around the point.
    Add { x: u32, y: u32 },
    /// Shares the segment at the point out among its neighbors.
    Remove { x: u32, y: u32 },
    /// Gives the label at the second `[x, y]` the id of the one at the first.
    Merge { points: [[u32; 2]; 2] },
    /// Cuts a segment along a line through these `[x, y]`. The smaller part gets a new id.
    Split { stroke: Vec<[u32; 2]> },
    /// Moves the nearest boundary so that it passes through the point.
    Pull { x: u32, y: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edited {
    /// The labels that took part. A new one is last.
    pub ids: Vec<Label>,
    pub next_id: u64,
}

/// Changes `labels`, which have the size of `image`, or leaves them as they were and says why.
/// No id from `next_id` on has been used.
pub fn apply(
    labels: &mut LabelMap,
    image: &Image,
    edit: &Edit,
    next_id: u64,
) -> Result<Edited, Error> {
    let size = Size::from(labels.dim());
    let spot = |point: [u32; 2]| inside(point, size);
    let fresh = || u32::try_from(next_id).map(Label).map_err(|_| Error::NoIdsLeft);
    let ids = match edit {
        &Edit::Add { x, y } => add(labels, image, spot([x, y])?, fresh()?)?,
        &Edit::Remove { x, y } => remove(labels, image, spot([x, y])?)?,
        &Edit::Merge { points: [first, second] } => merge(labels, [spot(first)?, spot(second)?])?,
        Edit::Split { stroke } => {
            let stroke: Vec<Point> =
                stroke.iter().map(|&point| spot(point)).collect::<Result<_, _>>()?;
            divide(labels, image, &stroke, fresh()?)?
        }
        &Edit::Pull { x, y } => pull(labels, image, spot([x, y])?)?,
    };
    let is_new = matches!(edit, Edit::Add { .. } | Edit::Split { .. });
    Ok(Edited { ids, next_id: next_id + u64::from(is_new) })
}

fn add(labels: &mut LabelMap, image: &Image, spot: Point, id: Label) -> Result<Vec<Label>, Error> {
    let patch = Patch::around(&[spot], 3 * MARGIN / 2, labels, image);
    let spot = patch.rect.inner(spot);
    let (old, host) = (Runs::from(&patch.labels), patch.labels[spot.index()]);
    let regions = old.pieces().0.map;
    let disc = |radius: usize| {
        let host = regions.at(spot);
        let is_near = |at| spot.squared_distance(Point::from(at)) <= radius * radius;
        let disc = Runs::from(&Array2::from_shape_fn(patch.labels.dim(), is_near));
        let disc = disc.combine(&regions, |(inside, region)| inside && region == host);
        let mut is_all = true;
        disc.for_each_overlap(&regions, |(inside, region), _| is_all &= inside || region != host);
        (!is_all).then_some(disc)
    };
    let shape =
        enclosed(&patch, spot).or_else(|| (0..=DISC).rev().find_map(disc)).ok_or(Error::NoRoom)?;

    let edited = old.combine(&shape, |(label, inside)| if inside { id } else { label });
    let edited = without_new_crumbs(&edited, &old, id);
    patch.commit(&edited.to_array(), [2, 2], &[spot], labels);
    Ok(vec![host, id])
}

fn remove(labels: &mut LabelMap, image: &Image, spot: Point) -> Result<Vec<Label>, Error> {
    let (regions, ids) = Runs::new(labels.view()).pieces();
    if ids.len() == 1 {
        return Err(Error::OnlySegment);
    }
    let gone = regions.map.at(spot);
    let patch = Patch::around(&ends(&regions.map, gone), MARGIN, labels, image);
    let (old, old_labels) = Runs::from(&patch.labels).pieces();
    let (belief, unknown) = (patch.belief(), Prediction::unknown(patch.labels.dim()));
    let (local, basins) = (old.map.at(patch.rect.inner(spot)), belief.fragments(None).0);
    // The segment falls into its basins, and every other region stays whole.
    let parts = basins
        .map
        .combine(&old.map, |(basin, region)| (region, (region == local).then_some(basin)));
    let (parts, origins) = parts.pieces();
    let mut graph = patch.graph(&parts, &belief, &unknown);
    for (part, (region, _)) in
        Region::all(parts.count).zip(origins).filter(|(_, origin)| origin.0 != local)
    {
        graph.seed(part, old_labels[region]);
    }

    let edited = graph.grow_seeds(&parts, |graph| graph.log_odds(None));
    patch.commit(&edited.to_array(), [SNAP, 2], &[], labels);
    Ok(vec![ids[gone]])
}

fn merge(labels: &mut LabelMap, spots: [Point; 2]) -> Result<Vec<Label>, Error> {
    let [kept, gone] = spots.map(|spot| labels[spot.index()]);
    if kept == gone {
        return Err(Error::SameSegment(kept));
    }
    labels.mapv_inplace(|label| if label == gone { kept } else { label });
    Ok(vec![kept, gone])
}

fn divide(
    labels: &mut LabelMap,
    image: &Image,
    stroke: &[Point],
    id: Label,
) -> Result<Vec<Label>, Error> {
    let old = Runs::new(labels.view());
    let sides = split(&old.pieces().0.map.to_array(), stroke).ok_or(Error::NothingCut)?;
    let mut cut = Vec::new();
    sides.for_each_border(|border| {
        if border.ids[0] + border.ids[1] == 3 {
            cut.extend(border.span.ends());
        }
    });
    let parent = labels[ends(&sides, 1)[0].index()];
    *labels = old.combine(&sides, |(label, side)| if side == 2 { id } else { label }).to_array();
    let mut patch = Patch::around(&cut, MARGIN, labels, image);
    let edited = patch.labels.clone();
    // Marks the cut as the only change, so that the part's old boundaries stay.
    for at in cut.into_iter().map(|spot| patch.rect.inner(spot).index()) {
        patch.labels[at] = Label(!edited[at].0);
    }
    patch.commit(&edited, [SNAP, SNAP], &[], labels);
    Ok(vec![parent, id])
}

fn pull(labels: &mut LabelMap, image: &Image, spot: Point) -> Result<Vec<Label>, Error> {
    let host = labels[spot.index()];
    let window = Rect::around(&[spot], LONGEST_PULL, labels.dim().into());
    let others = window.points().filter(|point| labels[point.index()] != host);
    let foot =
        others.min_by_key(|other| other.squared_distance(spot)).ok_or(Error::NothingToPull)?;
    let (guest, distance) = (labels[foot.index()], foot.squared_distance(spot).isqrt());

    let mut patch = Patch::around(&[spot], 2 * distance + MARGIN, labels, image);
    let [spot, foot] = [spot, foot].map(|point| patch.rect.inner(point));
    let mut partition = Partition::new(patch.labels.view());
    let [from, to] = [spot, foot].map(|point| partition.cells()[partition.pixel(point)]);
    // A cone from the point to the boundary, with the old boundary's evidence wiped from under it.
    let way = spot.toward(foot);
    let length = way[0].hypot(way[1]);
    let mut wanted = Vec::new();
    for (at, strength) in patch.strength.indexed_iter_mut() {
        let [dx, dy] = spot.toward(at.into());
        let (along, across) =
            ((dx * way[0] + dy * way[1]) / length, (dx * way[1] - dy * way[0]).abs() / length);
        if along >= 0.0 && along <= length + 3.0 && across <= 1.0 + 1.5 * along {
            let pixel = partition.pixel(at.into());
            wanted.extend((partition.cells()[pixel] == from).then_some((pixel, to)));
            *strength = if along > 3.0 { 0 } else { *strength };
        }
    }
    partition.reshape(&mut wanted, |_, _| 0, &mut Reshaped::default());
    if partition.cells()[partition.pixel(spot)] != to {
        return Err(Error::NothingToPull);
    }
    let tip = Rect::around(&[spot], 1, patch.rect.size);
    let pins: Vec<Point> = line(foot, spot).chain(tip.points()).collect();
    let width = (distance + SNAP).min(40);
    patch.commit(&partition.to_labels(), [width, width + 20], &pins, labels);
    Ok(vec![host, guest])
}

/// Both ends of every run of `id`.
fn ends<T: Id>(map: &Runs<T>, id: T) -> Vec<Point> {
    let mut spots = Vec::new();
    map.for_each(|other, span| {
        if other == id {
            spots.extend(span.ends());
        }
    });
    spots
}

/// Only next to segment `id`, since a speck elsewhere is the user's own.
fn without_new_crumbs(edited: &Runs, old: &Runs, id: Label) -> Runs {
    let (regions, labels) = old.pieces();
    let mut is_touched = vec![false; labels.len()];
    regions.map.for_each_overlap(edited, |(region, label), _| is_touched[region] |= label == id);
    let [edited, cleaned] = [edited.to_array(), edited.without_specks(CRUMB).to_array()];
    let regions = regions.map.to_array();
    let choose = |at| if is_touched[regions[at]] && cleaned[at] == id { id } else { edited[at] };
    Runs::new(Array2::from_shape_fn(edited.dim(), choose).view())
}
