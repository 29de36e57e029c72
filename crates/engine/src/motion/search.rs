//! Finds a slice again after the stage has jumped, turned or zoomed.
//!
//! A patch of it is laid on every place of the slice before, in every pose. The best few are then refined on all
//! that the two share. Phase correlation would be quicker, and fails where half the field and many segments differ.

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use super::pose::Pose;
use super::shift::pearson;
use crate::evidence::{Pyramid, sample_points};
use crate::grid::flat;

/// The pyramid's level that is searched, and there the patch's side and how far from its own place a turned one is sought.
const LEVEL: usize = 2;
const PATCH: usize = 48;
const REACH: usize = 96;
/// Poses are this far apart, in radians and in the logarithm of the zoom. A patch's rim then errs by under a pixel.
const STEP: f32 = std::f32::consts::TAU / 90.0;
/// In steps to each side: the largest turn, the largest zoom, and the largest turn that goes with a zoom.
const TURNS: i32 = 45;
const ZOOMS: i32 = 10;
const ZOOMED_TURNS: i32 = 2;
const FINALISTS: usize = 4;

/// The likeliest poses of `after` beside `before`.
pub fn poses(before: &Pyramid, after: &Pyramid) -> Vec<Pose> {
    let level = LEVEL.min(after.levels.len() - 1);
    let [old, new] = [before, after].map(|pyramid| centered(&pyramid.levels[level]));
    let place = |shares: [f32; 2]| [shares[0] * new.ncols() as f32, shares[1] * new.nrows() as f32];
    let pose = |shares, turn: i32, zoom: i32| {
        let (turn, zoom) = (turn as f32 * STEP, (zoom as f32 * STEP).exp());
        Pose { turn, zoom, from: place(shares), to: place(shares) }
    };
    // After a jump by half the field, one of these is still in view.
    let (side, shares) = (new.nrows().min(new.ncols()), [0.25, 0.5, 0.75]);
    let jumps =
        shares.into_iter().flat_map(|y| shares.map(|x| (pose([x, y], 0, 0), side / 2, usize::MAX)));
    let turns = (-ZOOMS..=ZOOMS).flat_map(|zoom| {
        let most = if zoom == 0 { TURNS } else { ZOOMED_TURNS };
        (-most..=most).map(move |turn| (pose([0.5; 2], turn, zoom), side, REACH))
    });
    let trials: Vec<_> = jumps.chain(turns).collect();
    let middle = place([0.5; 2]);
    let mut found: Vec<_> = trials
        .into_par_iter()
        .map(|(pose, side, reach)| {
            let pose = best_place(&old, &new, pose, PATCH.min(side), reach);
            let pose = Pose { from: pose.source()(middle), to: middle, ..pose };
            (likeness([before, after], level, pose), pose)
        })
        .collect();
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let finalists = found.into_iter().take(FINALISTS);
    finalists.map(|(_, pose)| refined([before, after], level, pose)).collect()
}

fn centered(map: &Array2<u8>) -> Array2<f32> {
    let map = map.mapv(f32::from);
    &map - map.mean().unwrap_or(0.0)
}

/// With `from` moved to where the patch of that side around `to` fits best, by at most `reach`.
fn best_place(
    before: &Array2<f32>,
    after: &Array2<f32>,
    pose: Pose,
    side: usize,
    reach: usize,
) -> Pose {
    let (half, now) = (side.div_ceil(2), pose.reversed().source());
    let patch = Array2::from_shape_fn((2 * half, 2 * half), |(y, x)| {
        let [x, y] =
            now([0, 1].map(|axis| pose.from[axis] + [x, y][axis] as f32 + 0.5 - half as f32));
        after
            .get((y.floor() as isize as usize, x.floor() as isize as usize))
            .copied()
            .unwrap_or(0.0)
    });
    let [columns, rows] =
        [(pose.from[0], before.ncols()), (pose.from[1], before.nrows())].map(|(at, side)| {
            (at as usize).saturating_sub(reach)..(at as usize).saturating_add(reach).min(side)
        });
    let padded =
        Array2::from_shape_fn((rows.len() + 2 * half, columns.len() + 2 * half), |(y, x)| {
            let at = ((rows.start + y).wrapping_sub(half), (columns.start + x).wrapping_sub(half));
            before.get(at).copied().unwrap_or(0.0)
        });
    let best_of_row = |y: usize| {
        let (score, x) = best_along(padded.slice(s![y..y + 2 * half, ..]), &patch);
        (score, [columns.start + x, rows.start + y].map(|at| at as f32))
    };
    let best = (0..rows.len()).map(best_of_row).max_by(|a, b| a.0.total_cmp(&b.0));
    Pose { from: best.map_or(pose.from, |best| best.1), ..pose }
}

/// The greatest sum of products of the patch and a strip as high as it, and where.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn best_along(strip: ArrayView2<'_, f32>, patch: &Array2<f32>) -> (f32, usize) {
    let mut sums = vec![0.0f32; strip.ncols() - patch.ncols()];
    for (row, weights) in strip.rows().into_iter().zip(patch.rows()) {
        let row = row.to_slice().expect("standard layout");
        for (offset, weight) in weights.iter().enumerate() {
            sums.iter_mut().zip(&row[offset..]).for_each(|(sum, value)| *sum += weight * value);
        }
    }
    sums.into_iter().zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}

/// Pearson's r over what both show, less where that is little. `pose` is at that level.
fn likeness([before, after]: [&Pyramid; 2], level: usize, pose: Pose) -> f32 {
    let ([before, after], source) = ([&before.levels[level], &after.levels[level]], pose.source());
    let (mut sums, mut shared, mut all) = ([0u64; 5], 0, 0);
    for (y, x) in sample_points(after.dim()) {
        let [from_x, from_y] =
            source([x, y].map(|at| at as f32 + 0.5)).map(|at| at.floor() as isize);
        all += 1;
        if let Some(&old) = before.get((from_y as usize, from_x as usize)) {
            let (a, b) = (u64::from(old), u64::from(flat(after)[y * after.ncols() + x]));
            sums = [sums[0] + a, sums[1] + b, sums[2] + a * a, sums[3] + b * b, sums[4] + a * b];
            shared += 1;
        }
    }
    pearson(sums, shared.max(1)) * (shared as f32 / all as f32).sqrt()
}

/// Climbs in ever smaller steps. Gives the pose at full size.
fn refined(pyramids: [&Pyramid; 2], level: usize, mut pose: Pose) -> Pose {
    let mut best = likeness(pyramids, level, pose);
    for size in [0.5, 0.5, 0.25, 0.25, 0.125, 0.125, 0.06] {
        for step in [size, -size] {
            let changes: [fn(&mut Pose, f32); 4] = [
                |pose, step| pose.turn += step * STEP,
                |pose, step| pose.zoom *= (step * STEP).exp(),
                |pose, step| pose.from[0] += 2.0 * step,
                |pose, step| pose.from[1] += 2.0 * step,
            ];
            for change in changes {
                let mut trial = pose;
                change(&mut trial, step);
                let score = likeness(pyramids, level, trial);
                (best, pose) = if score > best { (score, trial) } else { (best, pose) };
            }
        }
    }
    pose.scaled((1 << level) as f32)
}
