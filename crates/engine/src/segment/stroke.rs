//! Cuts a region in two along a line that the user drew.

use ndarray::Array2;

use super::patch::Spot;
use crate::partition::Runs;

/// A stroke's end points the way that it came over about this many pixels.
const TAIL: usize = 8;

/// The pixels from one spot to another, each touching the last at least by a corner.
pub fn line(from: Spot, to: Spot) -> impl Iterator<Item = Spot> {
    let steps = from[0].abs_diff(to[0]).max(from[1].abs_diff(to[1])).max(1);
    (0..=steps).map(move |step| {
        [0, 1].map(|i| (from[i] * (steps - step) + to[i] * step + steps / 2) / steps)
    })
}

/// The region that the stroke runs through most, as 1 in a map that is 0 elsewhere, but for the
/// smaller of the two largest parts that the stroke leaves, which is 2.
pub fn split(regions: &Array2<u32>, stroke: &[Spot]) -> Option<Runs> {
    let mut pixels: Vec<Spot> = stroke.windows(2).flat_map(|two| line(two[0], two[1])).collect();
    pixels.dedup();
    let mut crossed: Vec<u32> = pixels.iter().map(|&[x, y]| regions[[y, x]]).collect();
    crossed.sort_unstable();
    let region = crossed.chunk_by(|a, b| a == b).max_by_key(|same| same.len())?[0];
    let mut map = regions.mapv(|other| u32::from(other == region));
    let whole = Runs::new(map.view());

    pixels.iter().for_each(|&[x, y]| map[[y, x]] = 0);
    let side = smaller_side(&map).or_else(|| {
        // People stop short of the boundary.
        let last = pixels.len() - 1;
        for (end, before) in [(0, TAIL.min(last)), (last, last.saturating_sub(TAIL))] {
            let way = [0, 1].map(|i| pixels[end][i] as f32 - pixels[before][i] as f32);
            let length = way[0].abs().max(way[1].abs());
            for step in (1..).take_while(|_| length > 0.0) {
                let [x, y] =
                    [0, 1].map(|i| (pixels[end][i] as f32 + way[i] / length * step as f32).round());
                match map.get_mut([y as usize, x as usize]) {
                    Some(pixel) if x >= 0.0 && y >= 0.0 && *pixel == 1 => *pixel = 0,
                    _ => break,
                }
            }
        }
        smaller_side(&map)
    })?;
    // What the stroke covered goes with the larger part, unless it is cut off from it.
    let (parts, kinds) = whole.combine(&side, |[inside, small]| inside + small).pieces();
    let areas = parts.areas(kinds.len());
    let main = (0..kinds.len()).filter(|&part| kinds[part] == 1).max_by_key(|&part| areas[part])?;
    Some(parts.map(|part| {
        if kinds[part as usize] == 1 && part as usize != main { 2 } else { kinds[part as usize] }
    }))
}

/// The second largest piece of what is 1, unless it is only a crumb beside the stroke.
fn smaller_side(map: &Array2<u32>) -> Option<Runs> {
    let (pieces, ids) = Runs::new(map.view()).pieces();
    let areas = pieces.areas(ids.len());
    let mut inside: Vec<usize> = (0..ids.len()).filter(|&piece| ids[piece] == 1).collect();
    inside.sort_by_key(|&piece| std::cmp::Reverse(areas[piece]));
    let second = *inside.get(1).filter(|&&second| areas[second] > 8.min(areas[inside[0]] / 20))?;
    Some(pieces.map(|piece| u32::from(piece as usize == second)))
}
