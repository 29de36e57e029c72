//! What another slice's segmentation says about each fragment of this one.

use crate::evidence::Motion;
use crate::partition::Runs;

/// A map of regions numbered from 0.
#[derive(Clone, Debug)]
pub struct Segmentation {
    pub regions: Runs,
    pub count: usize,
}

/// A fragment is cut along the predicted boundary if it has this share of a second predicted region.
const SWALLOWED: f32 = 0.3;
const SMALLEST_CUT: f32 = 20.0;

/// The regions that a fragment overlaps most, with the pixels shared, largest first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overlaps([(u32, u32); 3]);

#[derive(Clone, Debug)]
pub struct Opinion {
    /// For each fragment.
    pub(super) overlaps: Vec<Overlaps>,
    /// The size of each of the other slice's regions.
    pub(super) areas: Vec<u32>,
}

/// The number of values that [`Opinion::features`] gives.
pub const OPINION_FEATURES: usize = 4;

impl Segmentation {
    /// The 4-connected pieces of a map, and the id that each had.
    pub fn of_pieces(map: &Runs) -> (Self, Vec<u32>) {
        let (regions, ids) = map.pieces();
        (Self { regions, count: ids.len() }, ids)
    }

    /// The regions where they will be on the next slice. Some may be gone.
    pub fn carried(&self, motion: &Motion) -> Self {
        Self { regions: motion.carry(&self.regions), count: self.count }
    }

    /// Cuts the fragments that lie across a predicted boundary, so that it can survive unseen.
    pub fn cut_along(&self, predicted: &Self) -> Self {
        let Opinion { overlaps, areas } = Opinion::new(self, predicted);
        let cut = self.regions.combine(&predicted.regions, |[fragment, region]| {
            let Overlaps(overlaps) = overlaps[fragment as usize];
            let least = (SWALLOWED * areas[region as usize] as f32).max(SMALLEST_CUT);
            let rank = overlaps
                .iter()
                .position(|&(other, shared)| other == region && shared as f32 >= least);
            3 * fragment + rank.unwrap_or(0) as u32
        });
        Self::of_pieces(&cut).0
    }
}

impl Overlaps {
    #[inline]
    fn add(&mut self, region: u32, pixels: u32) {
        let mut at = self.0.iter().position(|entry| entry.0 == region).unwrap_or(2);
        if self.0[at].0 == region {
            self.0[at].1 += pixels;
        } else if self.0[at].1 < pixels {
            self.0[at] = (region, pixels);
        }
        while at > 0 && self.0[at].1 > self.0[at - 1].1 {
            self.0.swap(at, at - 1);
            at -= 1;
        }
    }

    #[inline]
    pub(super) fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(region, pixels)| self.add(region, pixels));
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (u32, u32)> {
        self.0.into_iter().filter(|entry| entry.1 > 0)
    }

    pub(super) fn largest(&self) -> (u32, u32) {
        self.0[0]
    }
}

impl Opinion {
    /// Both maps are in one frame.
    pub fn new(fragments: &Segmentation, other: &Segmentation) -> Self {
        let mut overlaps = vec![Overlaps::default(); fragments.count];
        let mut areas = vec![0; other.count];
        fragments.regions.for_each_overlap(&other.regions, |[fragment, region], span| {
            overlaps[fragment as usize].add(region, span.x.len() as u32);
            areas[region as usize] += span.x.len() as u32;
        });
        Self { overlaps, areas }
    }

    /// How far the other slice has two fragments together, and how far as two regions of their own.
    #[inline]
    pub(super) fn features(&self, a: u32, b: u32) -> [f32; OPINION_FEATURES] {
        let [a, b] = [a, b].map(|node| self.overlaps[node as usize]);
        let area = |overlaps: Overlaps| overlaps.0.iter().map(|entry| entry.1).sum::<u32>() as f32;
        let (area_a, area_b) = (area(a), area(b));
        if area_a == 0.0 || area_b == 0.0 {
            return [0.0; OPINION_FEATURES];
        }
        let (mut together, mut joint) = (0.0, 0.0f32);
        let mut fits = [(0.0, 0); 2];
        let fit = |shared: u32, area: f32, region: u32| {
            shared as f32 / (area + self.areas[region as usize] as f32 - shared as f32).max(1.0)
        };
        for (side, (ours, theirs, area)) in [(a, b, area_a), (b, a, area_b)].into_iter().enumerate()
        {
            for (region, shared) in ours.entries() {
                let also =
                    theirs.entries().find(|entry| entry.0 == region).map_or(0, |entry| entry.1);
                together += 0.5 * shared as f32 * also as f32;
                joint = joint.max(fit(shared + also, area_a + area_b, region));
                if fit(shared, area, region) > fits[side].0 {
                    fits[side] = (fit(shared, area, region), region);
                }
            }
        }
        let apart = if fits[0].1 == fits[1].1 { 0.0 } else { fits[0].0.min(fits[1].0) };
        let smaller = area_a.min(area_b);
        [
            together / (area_a * area_b),
            apart,
            apart * smaller / (smaller + 200.0),
            joint - fits[0].0.max(fits[1].0),
        ]
    }
}
