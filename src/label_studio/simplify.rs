//! Fewer vertices for polygons that people will drag by hand.
//!
//! Each stretch between two junctions is simplified alone (Douglas and Peucker), and always in one
//! direction, so that neighbors keep the same border.

use crate::LabelMap;

type PixelCorner = [u32; 2];

/// In pixels: just enough to straighten a staircase.
const TOLERANCE: f64 = 1.0;

/// Takes a closed ring of pixel corners, and gives an open one.
pub fn simplified(ring: &[PixelCorner], labels: &LabelMap) -> Vec<PixelCorner> {
    let open = &ring[..ring.len() - 1];
    let mut junctions: Vec<usize> =
        (0..open.len()).filter(|&index| is_junction(open[index], labels)).collect();
    let first = junctions.first().copied().unwrap_or(0);
    if junctions.is_empty() {
        junctions.push(first);
    }
    junctions.push(first + open.len());

    let mut kept = Vec::new();
    for ends in junctions.windows(2) {
        let mut stretch: Vec<_> = (ends[0]..=ends[1]).map(|at| open[at % open.len()]).collect();
        let is_backward = stretch.iter().gt(stretch.iter().rev());
        if is_backward {
            stretch.reverse();
        }
        let mut between = Vec::new();
        keep_between(&stretch, &mut between);
        if is_backward {
            between.reverse();
        }
        kept.push(open[ends[0]]);
        kept.extend(between);
    }
    if kept.len() < 3 { open.to_vec() } else { kept }
}

/// Whether more than two borders meet at the corner. The image's edge counts as a border.
fn is_junction([x, y]: PixelCorner, labels: &LabelMap) -> bool {
    let around = [[0, 0], [1, 0], [1, 1], [0, 1]]
        .map(|[left, up]| labels.get([y.wrapping_sub(up) as usize, x.wrapping_sub(left) as usize]));
    let is_of_the_image = around.iter().flatten().count() == 1;
    is_of_the_image || (0..4).filter(|&side| around[side] != around[(side + 1) % 4]).count() > 2
}

fn keep_between(stretch: &[PixelCorner], kept: &mut Vec<PixelCorner>) {
    let [from, to] = [stretch[0], stretch[stretch.len() - 1]];
    let distances = (1..stretch.len() - 1).map(|index| (index, distance(stretch[index], from, to)));
    let furthest = distances.max_by(|a, b| a.1.total_cmp(&b.1));
    if let Some((index, _)) = furthest.filter(|&(_, distance)| distance > TOLERANCE) {
        keep_between(&stretch[..=index], kept);
        kept.push(stretch[index]);
        keep_between(&stretch[index..], kept);
    }
}

/// From a corner to the line segment between two others.
fn distance(corner: PixelCorner, from: PixelCorner, to: PixelCorner) -> f64 {
    let offset = |end: PixelCorner| [0, 1].map(|axis| f64::from(end[axis]) - f64::from(from[axis]));
    let ([x, y], [dx, dy]) = (offset(corner), offset(to));
    let along = ((x * dx + y * dy) / (dx * dx + dy * dy).max(1.0)).clamp(0.0, 1.0);
    (x - along * dx).hypot(y - along * dy)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{measure, synth};

    #[test]
    fn simplified_polygons_still_tile_the_image() {
        let settings = synth::Settings { width: 200, height: 150, slices: 1, ..Default::default() };
        let labels = synth::Volume::new(&settings).slice(0).truth;
        let rings: Vec<_> = measure::outlines(&labels).into_values().flatten().flatten().collect();
        let simple: Vec<_> = rings.iter().map(|ring| simplified(ring, &labels)).collect();
        assert!(2 * simple.concat().len() < rings.concat().len());

        let twice_the_area = |ring: &Vec<PixelCorner>| -> i64 {
            let sides = ring.iter().zip(ring.iter().cycle().skip(1));
            sides.map(|(a, b)| i64::from(a[0] * b[1]) - i64::from(a[1] * b[0])).sum()
        };
        assert_eq!(simple.iter().map(twice_the_area).sum::<i64>().abs(), 2 * 200 * 150);
    }
}
