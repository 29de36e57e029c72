//! The pixels that the color models first learn from.

use super::features::{Colors, Opponent, distance_squared};
use super::reduction::Reduction;
use crate::grid::{FramedGrid, Mask, Point};
use crate::sample::Problem;

/// Background, then foreground.
pub type Seeds = [Mask; 2];

/// The half of the pixels labeled `label` that is farther from the others.
fn inner_half(grid: &FramedGrid, shape: &[bool], label: bool) -> Mask {
    let depths = grid.signed_distance(shape);
    let of_label = grid.pixels().filter(|&pixel| shape[pixel] == label);
    let mut sorted: Vec<f32> = of_label.map(|pixel| depths[pixel].abs()).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    let median = sorted.get(sorted.len() / 2).copied().unwrap_or(0.0);
    grid.framed(false, |Point { x, y }| {
        let pixel = grid.index(Point { x, y });
        shape[pixel] == label && depths[pixel].abs() >= median
    })
}

/// Where the user says each label is, in blocks.
/// A label that they say nothing of is taken to be far from the other.
pub fn given(problem: &Problem, reduction: &Reduction) -> Option<Seeds> {
    let grid = &reduction.grid;
    let mut seeds = [vec![false; grid.size()], vec![false; grid.size()]];
    if let Some(template) = &problem.template {
        let mut shape = vec![false; grid.size()];
        template.indexed_iter().for_each(|(at, &inside)| shape[reduction.block(at)] |= inside);
        seeds = [false, true].map(|label| inner_half(grid, &shape, label));
    }
    for (at, scribble) in problem.scribbles.iter().flat_map(|all| all.indexed_iter()) {
        if let &Some(label) = scribble {
            seeds[usize::from(label)][reduction.block(at)] = true;
            seeds[usize::from(!label)][reduction.block(at)] = false;
        }
    }
    match seeds.each_ref().map(|mask| mask.contains(&true)) {
        [false, false] => return None,
        [false, true] => seeds[0] = inner_half(grid, &seeds[1], false),
        [true, false] => seeds[1] = inner_half(grid, &seeds[0], false),
        [true, true] => {}
    }
    Some(seeds)
}

/// Splits the colors into two clusters. The one that is rarer along the edge is the foreground.
pub fn automatic(features: &Colors) -> Seeds {
    let Colors { grid, colors } = &features.blurred().blurred();
    let mean = |pixels: &mut dyn Iterator<Item = usize>| -> Opponent {
        let add = |(sum, count): (Opponent, f32), pixel: usize| {
            ([0, 1, 2].map(|i| sum[i] + colors[pixel][i]), count + 1.0)
        };
        let (sum, count) = pixels.fold(([0.0; 3], 0.0), add);
        sum.map(|sum| sum / count.max(1.0))
    };
    let edge: Vec<usize> = grid.pixels().filter(|&at| grid.on_edge(grid.position(at))).collect();
    // Starting from the most unusual color lets a small object keep a cluster of its own.
    let usual = mean(&mut grid.pixels());
    let oddness = |pixel: &usize| distance_squared(colors[*pixel], usual);
    let odd = grid.pixels().max_by(|a, b| oddness(a).total_cmp(&oddness(b)));
    let mut centers = [usual, odd.map_or(usual, |pixel| colors[pixel])];
    let nearest = |centers: [Opponent; 2], pixel: usize| {
        let [first, second] = centers.map(|center| distance_squared(colors[pixel], center));
        usize::from(second < first)
    };
    for _ in 0..12 {
        centers =
            [0, 1].map(|one| mean(&mut grid.pixels().filter(|&at| nearest(centers, at) == one)));
    }
    let second_on_edge = edge.iter().filter(|&&pixel| nearest(centers, pixel) == 1).count();
    let background = usize::from(2 * second_on_edge > edge.len());
    [background, 1 - background].map(|one| {
        grid.framed(false, |Point { x, y }| nearest(centers, grid.index(Point { x, y })) == one)
    })
}
