//! Cuts a region in two along a line that the user drew.

use ndarray::Array2;

use crate::grid::{Point, Region};
use crate::labels::Runs;

/// A stroke's end points the way that it came over about this many pixels.
const TAIL: usize = 8;

/// The pixels from one spot to another, each touching the last at least by a corner.
pub fn line(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let steps = from.x.abs_diff(to.x).max(from.y.abs_diff(to.y)).max(1);
    (0..=steps).map(move |step| {
        let between =
            |from: usize, to: usize| (from * (steps - step) + to * step + steps / 2) / steps;
        Point::new(between(from.x, to.x), between(from.y, to.y))
    })
}

/// The region that the stroke runs through most, as 1 in a map that is 0 elsewhere, but for the
/// smaller of the two largest parts that the stroke leaves, which is 2.
pub fn split(regions: &Array2<Region>, stroke: &[Point]) -> Option<Runs<u32>> {
    let mut pixels: Vec<Point> = stroke.windows(2).flat_map(|two| line(two[0], two[1])).collect();
    pixels.dedup();
    let mut crossed: Vec<Region> = pixels.iter().map(|point| regions[point.index()]).collect();
    crossed.sort_unstable();
    let region = crossed.chunk_by(|a, b| a == b).max_by_key(|same| same.len())?[0];
    let mut map = regions.mapv(|other| u32::from(other == region));
    let whole = Runs::new(map.view());

    pixels.iter().for_each(|point| map[point.index()] = 0);
    let side = smaller_side(&map).or_else(|| {
        // People stop short of the boundary.
        let last = pixels.len() - 1;
        for (end, before) in [(0, TAIL.min(last)), (last, last.saturating_sub(TAIL))] {
            let way = pixels[before].toward(pixels[end]);
            let tip = [pixels[end].x, pixels[end].y];
            let length = way[0].abs().max(way[1].abs());
            for step in (1..).take_while(|_| length > 0.0) {
                let [x, y] =
                    [0, 1].map(|i| (tip[i] as f32 + way[i] / length * step as f32).round());
                match map.get_mut([y as usize, x as usize]) {
                    Some(pixel) if x >= 0.0 && y >= 0.0 && *pixel == 1 => *pixel = 0,
                    _ => break,
                }
            }
        }
        smaller_side(&map)
    })?;
    // What the stroke covered goes with the larger part, unless it is cut off from it.
    let (parts, kinds) = whole.combine(&side, |(inside, small)| inside + small).pieces();
    let areas = parts.areas();
    let main = Region::all(parts.count)
        .filter(|&part| kinds[part] == 1)
        .max_by_key(|&part| areas[part])?;
    Some(parts.map.map(|part| if kinds[part] == 1 && part != main { 2 } else { kinds[part] }))
}

/// The second largest piece of what is 1, unless it is only a crumb beside the stroke.
fn smaller_side(map: &Array2<u32>) -> Option<Runs<u32>> {
    let (pieces, ids) = Runs::new(map.view()).pieces();
    let areas = pieces.areas();
    let mut inside: Vec<Region> =
        Region::all(pieces.count).filter(|&piece| ids[piece] == 1).collect();
    inside.sort_by_key(|&piece| std::cmp::Reverse(areas[piece]));
    let second = *inside.get(1).filter(|&&second| areas[second] > 8.min(areas[inside[0]] / 20))?;
    Some(pieces.map.map(|piece| u32::from(piece == second)))
}
