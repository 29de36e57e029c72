//! What a template tells of how far the images can be trusted, and of what its author takes for a segment.
//!
//! Sizes are no part of it. Told of them, the networks flatten a gradient in size.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::shape::Moments;
use crate::evidence::{Strength, outline, squared_distances};
use crate::grid::{Label, Region, flat};
use crate::labels::{Mark, Runs};

/// Drawing leaves pieces of up to this many pixels by accident.
const CRUMB: f32 = 6.0;
/// With this many segments, a template counts as much as the usual style.
const FEW: f32 = 8.0;
/// A contact of at least this length is hidden if its mean strength is below this.
const SHORTEST: u32 = 6;
const FAINT: u32 = 110;
/// A line runs through a segment where it is this strong, beyond this squared distance from the outline.
const LINE: u8 = 128;
const INNER: u16 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Style {
    /// The share of the contacts between segments that the image does not show.
    pub hidden: f32,
    /// How far the segments fall short of filling their ellipses, on average.
    pub concavity: f32,
    /// The mean of the segments' [`inner_lines`]. Where there are none, a closed line can only be a boundary.
    pub clutter: f32,
}

impl Default for Style {
    fn default() -> Self {
        Self { hidden: 0.03, concavity: 0.06, clutter: 0.1 }
    }
}

impl Style {
    pub fn of(marked: &Runs<Mark>, strength: &Strength) -> Self {
        let ((regions, marks), usual) = (marked.pieces(), Self::default());
        let (mut moments, mut is_whole) = (
            vec![Moments::default(); regions.count],
            Vec::from_iter(marks.iter().map(|mark| mark.label().is_some())),
        );
        regions.map.for_each(|region, span| {
            moments[region].add(&span);
            is_whole[region] &= !span.touches_edge(strength.dim());
        });
        let whole: Vec<_> = Region::all(regions.count)
            .filter(|&at| is_whole[at])
            .map(|at| moments[at])
            .filter(|one| one.area() > CRUMB)
            .collect();
        let concavity: f32 = whole.iter().map(|one| (1.0 - one.form()[0]).max(0.0)).sum();

        let contacts = regions.map.graph(|[length, sum]: &mut [u32; 2], border| {
            for pixel in border.span.indices(strength.ncols()) {
                *length += 1;
                *sum += u32::from(flat(strength)[pixel].max(flat(strength)[pixel + border.offset]));
            }
        });
        let between = contacts.all_edges().filter(|&(a, b, sums)| {
            marks[a].label().and(marks[b].label()).is_some() && sums[0] >= SHORTEST
        });
        let (count, hidden) = between.fold((0.0, 0.0), |(count, hidden), (.., &[length, sum])| {
            (count + 1.0, hidden + f32::from(sum < FAINT * length))
        });

        let (segments, lines) = (whole.len() as f32, inner_lines(marked, strength));
        Self {
            hidden: (hidden + FEW * usual.hidden) / (count + FEW),
            concavity: (concavity + FEW * usual.concavity) / (segments + FEW),
            clutter: (lines.values().sum::<f32>() + usual.clutter) / (lines.len() + 1) as f32,
        }
    }

    /// Each about 0 for the usual style, and from about -1 to 1.
    pub(super) fn conditions(self) -> [f32; 3] {
        let usual = Self::default();
        [
            0.5 * ((self.clutter + 0.01) / (usual.clutter + 0.01)).ln(),
            0.6 * ((self.hidden + 0.01) / (usual.hidden + 0.01)).ln(),
            (self.concavity / usual.concavity).ln(),
        ]
        .map(|value| value.clamp(-1.2, 1.2))
    }
}

/// For each segment, the area of the lines that run through it, over its width.
pub fn inner_lines(marks: &Runs<Mark>, strength: &Strength) -> BTreeMap<Label, f32> {
    let distances = squared_distances(&outline(marks), 3);
    let mut sums: BTreeMap<Label, [usize; 2]> = BTreeMap::new();
    marks.for_each(|mark, span| {
        if let Some(label) = mark.label() {
            let at = span.indices(distances.ncols());
            let pixels = flat(strength)[at.clone()].iter().zip(&flat(&distances)[at]);
            let [area, lined] = sums.entry(label).or_default();
            *area += span.x.len();
            *lined +=
                pixels.filter(|&(&strength, &squared)| strength >= LINE && squared > INNER).count();
        }
    });
    sums.into_iter()
        .map(|(label, [area, lined])| (label, lined as f32 / (area as f32).sqrt()))
        .collect()
}
