//! How the fragments of a slice lie over the regions of another map of it.

use crate::grid::Region;

/// The regions that a fragment overlaps most, with the pixels shared, largest first.
#[derive(Clone, Copy, Debug, Default)]
pub struct TopOverlaps([(Region, u32); 3]);

/// What the other map says about the boundary between two fragments. Each is from 0 to 1.
pub struct Relation {
    /// The chance that a pixel of each lies in one region.
    pub together: f32,
    /// How well each matches a region of its own.
    pub apart: f32,
    /// Those regions.
    pub regions: [Region; 2],
    /// How well each matches its own.
    pub fits: [f32; 2],
    /// How much better they would match a region if joined. May be negative.
    pub gain: f32,
}

impl TopOverlaps {
    #[inline]
    pub fn add(&mut self, region: Region, pixels: u32) {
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
    pub fn absorb(&mut self, other: Self) {
        other.entries().for_each(|(region, pixels)| self.add(region, pixels));
    }

    pub fn entries(&self) -> impl Iterator<Item = (Region, u32)> {
        self.0.into_iter().take_while(|entry| entry.1 > 0)
    }

    /// `sizes` are the fragments' areas, and `areas` the regions'.
    #[inline]
    pub fn relation(both: [&Self; 2], sizes: [f32; 2], areas: &[u32]) -> Relation {
        let fit = |shared: u32, size: f32, region: Region| {
            shared as f32 / (size + areas[region] as f32 - shared as f32)
        };
        let (mut together, mut joint, mut fits) = (0.0, 0.0f32, [(0.0, Region(0)); 2]);
        for side in 0..2 {
            for (region, shared) in both[side].entries() {
                let also = both[1 - side].entries().find(|entry| entry.0 == region);
                let also = also.map_or(0, |entry| entry.1);
                together += 0.5 * shared as f32 * also as f32;
                joint = joint.max(fit(shared + also, sizes[0] + sizes[1], region));
                let alone = fit(shared, sizes[side], region);
                if alone > fits[side].0 {
                    fits[side] = (alone, region);
                }
            }
        }

        Relation {
            together: together / (sizes[0] * sizes[1]),
            apart: if fits[0].1 == fits[1].1 { 0.0 } else { fits[0].0.min(fits[1].0) },
            regions: [fits[0].1, fits[1].1],
            fits: [fits[0].0, fits[1].0],
            gain: joint - fits[0].0.max(fits[1].0),
        }
    }
}
