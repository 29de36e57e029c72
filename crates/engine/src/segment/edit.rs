//! Corrections by hand. Each makes a rough change, which is then cut along the image.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::grow::enclosed;
use super::patch::{Patch, Spot};
use super::stroke::{line, split};
use super::{Error, check_inside};
use crate::evidence::fragments;
use crate::partition::{Partition, Reshaped, Runs};
use crate::propagate::relabel::{Graph, Judge, Segmentation};
use crate::{Image, Label, LabelMap};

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
    let dim = labels.dim();
    let spot = |point: [u32; 2]| check_inside(point, dim).map(|()| point.map(|at| at as usize));
    let fresh = || Label::try_from(next_id).map_err(|_| Error::NoIdsLeft);
    let ids = match edit {
        &Edit::Add { x, y } => add(labels, image, spot([x, y])?, fresh()?)?,
        &Edit::Remove { x, y } => remove(labels, image, spot([x, y])?)?,
        &Edit::Merge { points: [first, second] } => merge(labels, [spot(first)?, spot(second)?])?,
        Edit::Split { stroke } => {
            let stroke: Vec<Spot> =
                stroke.iter().map(|&point| spot(point)).collect::<Result<_, _>>()?;
            divide(labels, image, &stroke, fresh()?)?
        }
        &Edit::Pull { x, y } => pull(labels, image, spot([x, y])?)?,
    };
    let is_new = matches!(edit, Edit::Add { .. } | Edit::Split { .. });
    Ok(Edited { ids, next_id: next_id + u64::from(is_new) })
}

fn add(labels: &mut LabelMap, image: &Image, spot: Spot, id: Label) -> Result<Vec<Label>, Error> {
    let patch = Patch::around(&[spot], 3 * MARGIN / 2, labels, image);
    let [x, y] = patch.local(spot);
    let (old, host) = (Runs::new(patch.labels.view()), patch.labels[[y, x]]);
    let (regions, _) = old.pieces();
    let disc = |radius: usize| {
        let host = regions.at(x, y);
        let is_near = |(row, column): (usize, usize)| {
            row.abs_diff(y).pow(2) + column.abs_diff(x).pow(2) <= radius * radius
        };
        let disc = Runs::new(
            Array2::from_shape_fn(patch.labels.dim(), |at| u32::from(is_near(at))).view(),
        );
        let disc = disc.combine(&regions, |[inside, region]| inside & u32::from(region == host));
        let mut is_all = true;
        disc.for_each_overlap(&regions, |[inside, region], _| {
            is_all &= inside == 1 || region != host
        });
        (!is_all).then_some(disc)
    };
    let shape = enclosed(&patch, [x, y])
        .or_else(|| (0..=DISC).rev().find_map(disc))
        .ok_or(Error::NoRoom)?;

    let edited = old.combine(&shape, |[label, inside]| if inside == 1 { id } else { label });
    let edited = without_new_crumbs(&edited, &old, id);
    patch.commit(&edited.to_array(), [2, 2], &[[x, y]], labels);
    Ok(vec![host, id])
}

fn remove(labels: &mut LabelMap, image: &Image, [x, y]: Spot) -> Result<Vec<Label>, Error> {
    let (regions, ids) = Runs::new(labels.view()).pieces();
    if ids.len() == 1 {
        return Err(Error::OnlySegment);
    }
    let gone = regions.at(x, y);
    let patch = Patch::around(&ends(&regions, gone), MARGIN, labels, image);
    let old = Segmentation::of_pieces(&Runs::new(patch.labels.view()));
    let [x, y] = patch.local([x, y]);
    let (local, (basins, count)) = (old.0.regions.at(x, y), fragments(&patch.strength, &[]));
    let parts =
        basins.combine(
            &old.0.regions,
            |[basin, region]| if region == local { basin } else { count as u32 + region },
        );
    let (parts, kinds) = Segmentation::of_pieces(&parts);
    let mut graph = Graph::new(&parts, patch.evidence(), &old.0, None);
    for (part, kind) in (0..).zip(kinds) {
        if let Some(region) = (kind as usize).checked_sub(count) {
            graph.seed(part, old.1[region]);
        }
    }
    let judge = Judge::default();
    let edited = graph.grow_seeds(&parts, |graph, edge| judge.look(graph, edge));
    patch.commit(&edited.to_array(), [SNAP, 2], &[], labels);
    Ok(vec![ids[gone as usize]])
}

fn merge(labels: &mut LabelMap, spots: [Spot; 2]) -> Result<Vec<Label>, Error> {
    let [kept, gone] = spots.map(|[x, y]| labels[[y, x]]);
    if kept == gone {
        return Err(Error::SameSegment(kept));
    }
    labels.mapv_inplace(|label| if label == gone { kept } else { label });
    Ok(vec![kept, gone])
}

fn divide(
    labels: &mut LabelMap,
    image: &Image,
    stroke: &[Spot],
    id: Label,
) -> Result<Vec<Label>, Error> {
    let old = Runs::new(labels.view());
    let sides = split(&old.pieces().0.to_array(), stroke).ok_or(Error::NothingCut)?;
    let mut cut = Vec::new();
    sides.for_each_border(|border| {
        if border.ids[0] + border.ids[1] == 3 {
            cut.extend([border.span.x.start, border.span.x.end - 1].map(|x| [x, border.span.y]));
        }
    });
    let [x, y] = ends(&sides, 1)[0];
    let parent = labels[[y, x]];
    *labels = old.combine(&sides, |[label, side]| if side == 2 { id } else { label }).to_array();
    let mut patch = Patch::around(&cut, MARGIN, labels, image);
    let edited = patch.labels.clone();
    // Marks the cut as the only change, so that the part's old boundaries stay.
    for [x, y] in cut.into_iter().map(|spot| patch.local(spot)).collect::<Vec<_>>() {
        patch.labels[[y, x]] = !edited[[y, x]];
    }
    patch.commit(&edited, [SNAP, SNAP], &[], labels);
    Ok(vec![parent, id])
}

fn pull(labels: &mut LabelMap, image: &Image, spot: Spot) -> Result<Vec<Label>, Error> {
    let squared = |a: Spot, b: Spot| a[0].abs_diff(b[0]).pow(2) + a[1].abs_diff(b[1]).pow(2);
    let near = |axis: usize, side: usize| {
        spot[axis].saturating_sub(LONGEST_PULL)..(spot[axis] + LONGEST_PULL + 1).min(side)
    };
    let host = labels[[spot[1], spot[0]]];
    let window = near(1, labels.nrows()).flat_map(|y| near(0, labels.ncols()).map(move |x| [x, y]));
    let others = window.filter(|&[x, y]| labels[[y, x]] != host);
    let foot = others.min_by_key(|&other| squared(other, spot)).ok_or(Error::NothingToPull)?;
    let (guest, distance) = (labels[[foot[1], foot[0]]], squared(foot, spot).isqrt());

    let mut patch = Patch::around(&[spot], 2 * distance + MARGIN, labels, image);
    let (spot, foot) = (patch.local(spot), patch.local(foot));
    let mut partition = Partition::new(patch.labels.view());
    let [from, to] = [spot, foot].map(|[x, y]| partition.cells()[partition.pixel(x, y)]);
    // A cone from the point to the boundary, with the old boundary's evidence wiped from under it.
    let way = [0, 1].map(|i| foot[i] as f32 - spot[i] as f32);
    let length = way[0].hypot(way[1]);
    let mut wanted = Vec::new();
    for ((y, x), strength) in patch.strength.indexed_iter_mut() {
        let [dx, dy] = [x as f32 - spot[0] as f32, y as f32 - spot[1] as f32];
        let (along, across) =
            ((dx * way[0] + dy * way[1]) / length, (dx * way[1] - dy * way[0]).abs() / length);
        if along >= 0.0 && along <= length + 3.0 && across <= 1.0 + 1.5 * along {
            let pixel = partition.pixel(x, y);
            wanted.extend((partition.cells()[pixel] == from).then_some((pixel, to)));
            *strength = if along > 3.0 { 0 } else { *strength };
        }
    }
    partition.reshape(&mut wanted, |_, _| 0, &mut Reshaped::default());
    if partition.cells()[partition.pixel(spot[0], spot[1])] != to {
        return Err(Error::NothingToPull);
    }
    let around =
        |axis: usize, side: usize| spot[axis].saturating_sub(1)..(spot[axis] + 2).min(side);
    let tip = around(1, patch.labels.nrows())
        .flat_map(|y| around(0, patch.labels.ncols()).map(move |x| [x, y]));
    let pins: Vec<Spot> = line(foot, spot).chain(tip).collect();
    let width = (distance + SNAP).min(40);
    patch.commit(&partition.to_labels(), [width, width + 20], &pins, labels);
    Ok(vec![host, guest])
}

/// Both ends of every run of `id`.
fn ends(map: &Runs, id: u32) -> Vec<Spot> {
    let mut spots = Vec::new();
    map.for_each(|other, span| {
        if other == id {
            spots.extend([[span.x.start, span.y], [span.x.end - 1, span.y]]);
        }
    });
    spots
}

/// Only next to segment `id`, since a speck elsewhere is the user's own.
fn without_new_crumbs(edited: &Runs, old: &Runs, id: Label) -> Runs {
    let (regions, labels) = old.pieces();
    let mut is_touched = vec![false; labels.len()];
    regions
        .for_each_overlap(edited, |[region, label], _| is_touched[region as usize] |= label == id);
    let [edited, cleaned] = [edited.to_array(), edited.without_specks(CRUMB).to_array()];
    let regions = regions.to_array();
    let choose =
        |at| if is_touched[regions[at] as usize] && cleaned[at] == id { id } else { edited[at] };
    Runs::new(Array2::from_shape_fn(edited.dim(), choose).view())
}
