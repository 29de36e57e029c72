//! How far the image's boundaries are from the predicted ones: the paper's d, chosen from the data.

use ndarray::Array2;

use crate::evidence::{Strength, squared_distances};

/// The width reaches this many pixels past this share of the pixels that are surely boundary.
const SPARE: f32 = 2.5;
const MOST: f32 = 0.85;
const SURE: u8 = 190;
const NARROWEST: usize = 4;
const WIDEST: usize = 16;

pub struct BandWidth {
    /// Squared, from each pixel to the predicted boundaries.
    pub distances: Array2<u16>,
    pub width: usize,
}

impl BandWidth {
    /// Takes the `width` given, or chooses one. Distances are exact up to it, and up to `exact`.
    pub fn new(outline: &Strength, strength: &Strength, width: Option<u32>, exact: usize) -> Self {
        let width = width.map(|width| width as usize);
        let distances = squared_distances(outline, width.unwrap_or(WIDEST).max(exact));
        Self { width: width.unwrap_or_else(|| choose(&distances, strength)), distances }
    }
}

fn choose(distances: &Array2<u16>, strength: &Strength) -> usize {
    let mut counts = [0u32; WIDEST * WIDEST + 2];
    let distances = distances.as_slice().expect("standard layout");
    let strength = strength.as_slice().expect("standard layout");
    for pixel in (0..distances.len()).step_by(11) {
        counts[usize::from(distances[pixel]).min(counts.len() - 1)] +=
            u32::from(strength[pixel] > SURE);
    }
    // What is further than any band reaches is a scratch or a new segment.
    let counts = &counts[..counts.len() - 1];
    let mut left = MOST * counts.iter().sum::<u32>() as f32;
    let squared = counts.iter().position(|&count| {
        left -= count as f32;
        left <= 0.0
    });
    (((squared.unwrap_or(0) as f32).sqrt() + SPARE).ceil() as usize).clamp(NARROWEST, WIDEST)
}
