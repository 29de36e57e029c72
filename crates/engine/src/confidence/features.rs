//! What hints that a pixel's label is wrong: about the pixel, its region and its label's past.
//!
//! None is in the image's own units, so one network serves every kind of image. A region's
//! convexity is left out: it helps on grains, and misleads on anything that branches.

use std::ops::Range;

use ndarray::{Array2, Zip};

use super::ellipse::Ellipse;
use super::enclosure::barriers;
use super::lineage::{Lineage, Lineages};
use super::spread::Spread;
use crate::agglomerate::Moments;
use crate::evidence::{Lanes, Strength, outline, squared_distances, widened};
use crate::grid::{Region, flat, flat_mut};
use crate::labels::{Regions, Runs};

const OF_PIXEL: usize = 12;
const OF_SHAPE: usize = 4;
const OF_REGION: usize = OF_SHAPE + Lineage::FEATURES;
pub const FEATURES: usize = OF_PIXEL + OF_REGION;

/// Distances from a boundary are told apart up to this many pixels.
const RADIUS: usize = 16;

/// Beyond this squared distance from its outline, a ridge in a region is not the outline's own.
const INNER: u16 = 4;

pub struct Features {
    planes: Vec<Array2<u8>>,
    regions: Array2<Region>,
    of_regions: Vec<[f32; OF_REGION]>,
}

impl Features {
    /// All but those of the samples, which can be drawn meanwhile. `lineages` are those of `labels`.
    pub fn gather(
        (labels, lineages): (&Runs, &Lineages),
        predicted: &Runs,
        strength: &Strength,
    ) -> Self {
        let (pieces, names) = labels.pieces();
        let (marks, regions) = (outline(labels), pieces.map.to_array());
        let squares = squared_distances(&marks, RADIUS);
        let mut moments = vec![Moments::default(); names.len()];
        pieces.map.for_each(|region, span| moments[region].add(&span));
        let ellipses: Vec<Ellipse> = moments.iter().map(Ellipse::of).collect();

        let inner = |plane: &Array2<u8>| {
            Zip::from(plane).and(&squares).map_collect(|&value, &far| value * u8::from(far > INNER))
        };
        let shown = Zip::from(&marks).and(strength).map_collect(|mark, strength| mark & strength);
        let (ridges, barriers) = (inner(strength), barriers(&pieces, &marks, strength));
        let sums = [&marks, &shown, &ridges, &inner(&barriers)].map(|plane| sums(plane, &pieces));
        let of_region = |(region, ellipse): (usize, &Ellipse)| {
            let [outline, shown, ridges, barriers] = sums.each_ref().map(|sums| sums[region]);
            let area = ellipse.area;
            let shape: [f32; OF_SHAPE] = [
                area.sqrt() / (area.sqrt() + 20.0),
                shown / outline.max(1.0),
                (ridges / area).sqrt(),
                (barriers / area).sqrt(),
            ];
            let mut features = shape.into_iter().chain(lineages[&names[region]].features());
            std::array::from_fn(|_| features.next().expect("as many features as are counted"))
        };

        let mut remoteness = Array2::zeros(labels.dim());
        pieces.map.for_each(|region, span| {
            for (x, far) in
                span.x.clone().zip(&mut flat_mut(&mut remoteness)[span.indices(marks.ncols())])
            {
                *far = (64.0 * ellipses[region].distance(x, span.y)) as u8;
            }
        });
        let [within, beyond, taken] = against_prediction(labels, predicted, lineages);
        let planes = vec![
            by_distance(&squares, |far| 1.0 / (1.0 + far)),
            by_distance(&squares, |far| far / RADIUS as f32),
            within,
            beyond,
            taken,
            barriers,
            strength.clone(),
            widened(&ridges),
            widened(&(marks - shown)),
            remoteness,
        ];
        Self { planes, regions, of_regions: ellipses.iter().enumerate().map(of_region).collect() }
    }

    pub fn with_samples(mut self, spread: &Spread) -> Self {
        self.planes.push(spread.kept.mapv(|kept| byte((1.0 - kept).sqrt())));
        self.planes.push(spread.boundary.mapv(byte));
        self
    }

    /// Fills the first lanes of the first [`FEATURES`] rows, for `pixels` in raster order.
    #[inline(always)]
    pub fn write(&self, pixels: Range<usize>, rows: &mut [Lanes]) {
        for (row, plane) in rows.iter_mut().zip(&self.planes) {
            let values = &flat(plane)[pixels.clone()];
            row.iter_mut().zip(values).for_each(|(lane, &value)| *lane = value.into());
        }
        let mut first = 0;
        for run in flat(&self.regions)[pixels].chunk_by(|a, b| a == b) {
            for (row, &feature) in rows[OF_PIXEL..].iter_mut().zip(&self.of_regions[run[0]]) {
                row[first..first + run.len()].fill(feature);
            }
            first += run.len();
        }
    }
}

/// How deep each pixel is in its label's predicted place, how far outside it, and how much of its
/// place the label that was predicted there has lost.
fn against_prediction(labels: &Runs, predicted: &Runs, lineages: &Lineages) -> [Array2<u8>; 3] {
    let squares = squared_distances(&outline(predicted), RADIUS);
    let mut within = by_distance(&squares, |far| (far + 0.5) / (far + 3.0));
    let (mut beyond, mut taken) = (Array2::zeros(labels.dim()), Array2::zeros(labels.dim()));
    labels.for_each_overlap(predicted, |(now, before), span| {
        if now != before {
            let at = span.indices(labels.dim().1);
            let lost = lineages.get(&before).map_or(1.0, Lineage::lost);
            flat_mut(&mut taken)[at.clone()].fill(byte(lost));
            flat_mut(&mut beyond)[at.clone()].swap_with_slice(&mut flat_mut(&mut within)[at]);
        }
    });
    [within, beyond, taken]
}

/// Each region's sum of `plane`, in units of 255.
fn sums(plane: &Array2<u8>, regions: &Regions) -> Vec<f32> {
    let mut sums = vec![0.0; regions.count];
    regions.map.for_each(|region, span| {
        let values = flat(plane)[span.indices(plane.ncols())].iter().map(|&value| u32::from(value));
        sums[region] += values.sum::<u32>() as f32 / 255.0;
    });
    sums
}

fn by_distance(squares: &Array2<u16>, feature: impl Fn(f32) -> f32) -> Array2<u8> {
    let table: [u8; RADIUS * RADIUS + 1] =
        std::array::from_fn(|at| byte(feature((at as f32).sqrt())));
    squares.mapv(|square| table[usize::from(square).min(RADIUS * RADIUS)])
}

fn byte(share: f32) -> u8 {
    (255.0 * share) as u8
}
