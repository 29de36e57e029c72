//! The grains: a power diagram of one random center in each cell of a lattice, gently warped.

use std::f32::consts::TAU;

use ndarray::Array2;
use rand::RngExt;

use super::{MAX_DEVIATIONS, Settings, Subject, normal, stream};
use crate::labels::Runs;
use crate::{Label, LabelMap};

/// The side of a cell, for sections of mean area 1.
const CELL_PER_GRAIN: f32 = 1.22;
/// How far from its center a grain can reach, in cells, with the warp included.
const REACH: f32 = 1.5;
const WAVES: usize = 6;
/// Pieces below this share of the mean area, or below [`MAX_CRUMB`] pixels, are too small to see.
const CRUMB_SHARE: f32 = 0.05;
const MAX_CRUMB: f32 = 12.0;

/// Cells that cover the volume with a margin. A grain's id is the number of its cell.
pub(super) struct Lattice {
    cell: f32,
    /// In pixels, on every side.
    margin: f32,
    /// Along x, y and z.
    counts: [usize; 3],
}

impl Lattice {
    pub fn new(settings: &Settings) -> Self {
        let cell = CELL_PER_GRAIN * settings.grain;
        let margin = cell + MAX_DEVIATIONS * settings.drift;
        let size = [
            settings.width as f32,
            settings.height as f32,
            settings.slices as f32 * settings.spacing,
        ];
        Self {
            cell,
            margin,
            counts: size.map(|size| ((size + 2.0 * margin) / cell).ceil() as usize),
        }
    }

    pub fn cells(&self) -> u64 {
        self.counts.iter().map(|&count| count as u64).product()
    }
}

pub(super) struct PowerDiagram {
    lattice: Lattice,
    waves: [Wave; WAVES],
    settings: Settings,
}

/// A plane wave that moves points within their slice.
struct Wave {
    frequency: [f32; 3],
    phase: f32,
    push: [f32; 2],
}

impl PowerDiagram {
    pub fn new(settings: &Settings) -> Self {
        let rng = &mut stream(settings.seed, Subject::Warp, 0);
        let waves = [(); WAVES].map(|()| Wave {
            frequency: [(); 3].map(|()| rng.random_range(-2.6..2.6) / settings.grain),
            phase: rng.random_range(0.0..TAU),
            push: [(); 2].map(|()| rng.random_range(-0.06..0.06) * settings.grain),
        });
        Self { lattice: Lattice::new(settings), waves, settings: *settings }
    }

    pub fn largest_id(&self) -> u64 {
        self.lattice.cells()
    }

    /// The cut at depth `z`, seen from a stage that is off by `shift`.
    pub fn section(&self, z: f32, shift: [f32; 2]) -> LabelMap {
        let Settings { width, height, seed, grain, .. } = self.settings;
        let Lattice { cell, margin, counts } = self.lattice;
        let [xs, ys] = self.warped(z, shift);
        let mut best = vec![f32::INFINITY; width * height];
        let mut labels: Vec<Label> = vec![Label(1); width * height];
        let layer = |z: f32| ((z + margin) / cell).max(0.0) as usize;
        let layers = layer(z - REACH * cell)..(layer(z + REACH * cell) + 1).min(counts[2]);
        let per_layer = counts[0] * counts[1];
        for index in layers.start * per_layer..layers.end * per_layer {
            let rng = &mut stream(seed, Subject::Center, index as u64);
            let place = [index % counts[0], index / counts[0] % counts[1], index / per_layer];
            let center = place.map(|place| (place as f32 + rng.random::<f32>()) * cell - margin);
            let weight = (0.36 * cell * (0.25 * normal(rng).min(2.5)).exp()).powi(2);
            let offset = (center[2] - z).powi(2) - weight;
            let radius = ((REACH * cell).powi(2) - offset).max(0.0).sqrt();
            let span = |axis: usize, size: usize| {
                let end = |at: f32| ((at - shift[axis]) as usize).min(size);
                end(center[axis] - radius)..end(center[axis] + radius)
            };
            let columns = span(0, width);
            for y in span(1, height) {
                let row = y * width + columns.start..y * width + columns.end;
                let points = xs[row.clone()].iter().zip(&ys[row.clone()]);
                for ((best, label), (x, y)) in
                    best[row.clone()].iter_mut().zip(&mut labels[row]).zip(points)
                {
                    let power = (x - center[0]).powi(2) + (y - center[1]).powi(2) + offset;
                    *label = if power < *best { Label(index as u32 + 1) } else { *label };
                    *best = if power < *best { power } else { *best };
                }
            }
        }
        let labels =
            Array2::from_shape_vec((height, width), labels).expect("a label for each pixel");
        without_crumbs(&labels, (CRUMB_SHARE * grain * grain).min(MAX_CRUMB) as u32)
    }

    /// Where in the unwarped diagram each pixel lies.
    fn warped(&self, z: f32, shift: [f32; 2]) -> [Vec<f32>; 2] {
        let Settings { width, height, .. } = self.settings;
        let columns: Vec<f32> = (0..width).map(|x| x as f32 + shift[0]).collect();
        let rows = (0..height).map(|y| y as f32 + shift[1]);
        let mut xs = columns.repeat(height);
        let mut ys: Vec<f32> = rows.clone().flat_map(|y| std::iter::repeat_n(y, width)).collect();
        for Wave { frequency, phase, push } in &self.waves {
            // The sine of a sum needs only one sine and cosine for each row and each column.
            let (sines, cosines): (Vec<f32>, Vec<f32>) =
                columns.iter().map(|x| (frequency[0] * x).sin_cos()).unzip();
            for ((xs, ys), y) in xs.chunks_mut(width).zip(ys.chunks_mut(width)).zip(rows.clone()) {
                let (sin, cos) = (frequency[1] * y + frequency[2] * z + phase).sin_cos();
                for ((x, y), (sine, cosine)) in
                    xs.iter_mut().zip(ys).zip(sines.iter().zip(&cosines))
                {
                    let wave = sine * cos + cosine * sin;
                    *x += push[0] * wave;
                    *y += push[1] * wave;
                }
            }
        }
        [xs, ys]
    }
}

/// Gives each piece below `smallest` pixels to the larger one that it has most border with.
pub(super) fn without_crumbs(labels: &LabelMap, smallest: u32) -> LabelMap {
    let (pieces, mut ids) = Runs::new(labels.view()).pieces();
    let (areas, graph) = (pieces.areas(), pieces.map.contact_lengths());
    let sides = graph.all_edges().flat_map(|(a, b, &length)| [(length, a, b), (length, b, a)]);
    let mut borders: Vec<_> = sides
        .filter(|&(_, crumb, host)| areas[crumb] < smallest && areas[host] >= smallest)
        .collect();
    borders.sort_unstable();
    for (_, crumb, host) in borders {
        ids[crumb] = ids[host];
    }
    pieces.map.map(|piece| ids[piece]).to_array()
}
