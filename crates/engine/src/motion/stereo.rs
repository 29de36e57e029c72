//! Two views of one scene from side by side: semi-global matching (Hirschmüller 2008), in one pass down the rows.
//!
//! The labels of the first view say where depth may jump.

use std::ops::RangeInclusive;

use multiversion::multiversion;
use ndarray::{Array1, Array2, Axis, s};

use crate::evidence::ImageStatistics;
use crate::{Image, LabelMap};

/// The cost of a change in disparity: of one pixel, of more within a label, and of more between labels.
const SMALL_CHANGE: u16 = 20;
const JUMP: u16 = 120;
const JUMP_AT_BOUNDARY: u16 = 20;
/// A match costs 1 for each census bit that differs, plus the color difference up to this.
const WORST_COLOR: u16 = 30;
/// The cost of matching a pixel outside the second view.
const UNSEEN: u16 = 25;
/// Colors are in steps of this share of the image's contrast.
const STEP: f32 = 0.03;

/// One view, prepared for matching.
struct Codes {
    census: Array2<u32>,
    colors: [Array2<i16>; 3],
}

impl Codes {
    fn of(image: &Image, contrast: f32) -> Self {
        let (height, width) = image.dim();
        let levels = ImageStatistics::of(image).levels;
        let colors: [Array2<i16>; 3] = std::array::from_fn(|channel| {
            let channel = channel.min(image.channels() - 1);
            image.plane(channel).mapv(|value| {
                ((value - levels[channel]) / (STEP * contrast)).clamp(-3e3, 3e3) as i16
            })
        });
        let grey = &colors[0] + &colors[1] + &colors[2];
        let mut census = Array2::zeros((height, width));
        for (dy, dx) in (0..25).filter(|&i| i != 12).map(|i| (i / 5, i % 5)) {
            let inner = s![2..height - 2, 2..width - 2];
            let shifted = grey.slice(s![dy..dy + height - 4, dx..dx + width - 4]);
            ndarray::Zip::from(census.slice_mut(inner))
                .and(grey.slice(inner))
                .and(shifted)
                .for_each(|bits: &mut u32, center, other| {
                    *bits = *bits << 1 | u32::from(other < center)
                });
        }
        Self { census, colors }
    }
}

/// How far to the right each pixel of `after` has come from `before`, which has these labels.
pub fn disparities(
    before: &Image,
    after: &Image,
    labels: &LabelMap,
    range: RangeInclusive<isize>,
) -> Array2<i16> {
    let (height, width) = before.dim();
    if height.min(width) < 5 {
        return Array2::zeros((height, width));
    }
    let contrast = ImageStatistics::of(before).contrast;
    let (first, second) =
        rayon::join(|| Codes::of(before, contrast), || Codes::of(after, contrast));
    let (least, count) = (*range.start(), range.count());
    let row = || vec![0u16; width * count];
    let (mut costs, mut sums, mut along) = (row(), row(), row());
    let (mut above, mut below) = ([row(), row(), row()], [row(), row(), row()]);
    let mut moves = Array2::zeros((height, width));
    for y in 0..height {
        match_row(&first, &second, y, least, &mut costs);
        sums.fill(0);
        let jump = |x: usize, other: [usize; 2]| {
            if labels[[y, x]] == labels[other] { JUMP } else { JUMP_AT_BOUNDARY }
        };
        let at = |x: usize| x * count..(x + 1) * count;
        for (slant, (above, below)) in above.iter().zip(&mut below).enumerate() {
            for x in 0..width {
                let from = (x + slant).saturating_sub(1).min(width - 1);
                let jump = jump(x, [y.saturating_sub(1), from]);
                extend(&above[at(from)], &costs[at(x)], jump, &mut below[at(x)], &mut sums[at(x)]);
            }
        }
        std::mem::swap(&mut above, &mut below);
        let rightward = (1..width).map(|x| (x - 1, x));
        for (from, x) in rightward.clone().chain(rightward.rev().map(|(x, from)| (from, x))) {
            let [last, next] = along.get_disjoint_mut([at(from), at(x)]).expect("two pixels");
            extend(last, &costs[at(x)], jump(x, [y, from]), next, &mut sums[at(x)]);
        }
        // Of the pixels that could have come here, the one that matches best is the one in front.
        for (x, out) in moves.row_mut(y).iter_mut().enumerate() {
            let sources = (0..count).filter_map(|step| {
                let source = x
                    .checked_add_signed(-(least + step as isize))
                    .filter(|&source| source < width)?;
                Some((sums[source * count + step], step))
            });
            *out = sources.min().map_or(0, |(_, step)| least + step as isize) as i16;
        }
    }
    moves
}

/// The stretch and shear that are nearest to these moves, by least squares.
pub fn nearest_plane(moves: &Array2<i16>) -> Array2<i16> {
    let steps = moves.mapv(f32::from);
    let [down, across] = [1, 0].map(|axis| {
        let means = steps.mean_axis(Axis(axis)).expect("some pixels");
        let offsets = Array1::range(0.0, means.len() as f32, 1.0) - (means.len() - 1) as f32 / 2.0;
        &offsets * (means.dot(&offsets) / offsets.dot(&offsets))
    });
    let mean = steps.mean().unwrap_or(0.0);
    Array2::from_shape_fn(moves.dim(), |(y, x)| (mean + down[y] + across[x]).round() as i16)
}

/// The cost of each pixel of a row of `first` moving by each step from `least` on.
#[multiversion(targets("x86_64+avx2+popcnt"))]
fn match_row(first: &Codes, second: &Codes, y: usize, least: isize, costs: &mut [u16]) {
    let width = first.census.ncols();
    let count = costs.len() / width;
    let [census, other_census] =
        [first, second].map(|codes| codes.census.row(y).to_slice().expect("standard layout"));
    let [colors, other_colors] = [first, second].map(|codes| {
        codes.colors.each_ref().map(|plane| plane.row(y).to_slice().expect("standard layout"))
    });

    costs.fill(UNSEEN);
    for (x, costs) in costs.chunks_mut(count).enumerate() {
        let start = x as isize + least;
        let seen = start.clamp(0, width as isize) as usize
            ..(start + count as isize).clamp(0, width as isize) as usize;
        let costs = &mut costs[(-start).clamp(0, count as isize) as usize..];
        let [reds, greens, blues] = other_colors.map(|row| &row[seen.clone()]);
        let others = other_census[seen].iter().zip(reds).zip(greens).zip(blues);
        for (cost, (((bits, red), green), blue)) in costs.iter_mut().zip(others) {
            let difference = colors[0][x].abs_diff(*red)
                + colors[1][x].abs_diff(*green)
                + colors[2][x].abs_diff(*blue);
            *cost = (census[x] ^ bits).count_ones() as u16 + (difference / 3).min(WORST_COLOR);
        }
    }
}

/// Extends the cheapest paths that end at the last pixel to the next, and adds them to its sums.
#[multiversion(targets("x86_64+avx2"))]
fn extend(last: &[u16], costs: &[u16], jump: u16, next: &mut [u16], sums: &mut [u16]) {
    let (least, count) = (last.iter().copied().min().unwrap_or(0), last.len());
    let cap = least + jump;
    (next[0], next[count - 1]) = (last[0].min(cap), last[count - 1].min(cap));
    for (next, three) in next[1..].iter_mut().zip(last.array_windows()) {
        let &[lower, same, higher] = three;
        *next = same.min(lower.min(higher) + SMALL_CHANGE).min(cap);
    }
    for ((next, cost), sum) in next.iter_mut().zip(costs).zip(sums) {
        *next = *next - least + cost;
        *sum += *next;
    }
}
