//! A thin label around the whole image, as some tools draw. It belongs to the camera, so it stays put.

use crate::grid::{Label, Point};
use crate::labels::Runs;

/// A frame has at least this share of the image's outermost pixels.
const SURROUNDS: f32 = 0.75;
/// On average it is no thicker than this share of the shorter side, and nowhere ten times that.
const THICKEST: f32 = 0.02;

pub struct ImageFrame {
    label: Label,
    /// How far in it reaches.
    depth: usize,
}

impl ImageFrame {
    pub fn of(labels: &Runs) -> Option<Self> {
        let (height, width) = labels.dim();
        let limit = THICKEST * height.min(width) as f32;
        let corners = [(0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)];
        corners.into_iter().find_map(|(x, y)| {
            let (label, mut area, mut depth, mut outermost) =
                (labels.at(Point::new(x, y)), 0, 0, 0);
            labels.for_each(|id, span| {
                if id == label {
                    area += span.x.len();
                    let vertical = span.y.min(height - 1 - span.y);
                    let x = (width / 2).clamp(span.x.start, span.x.end - 1);
                    depth = depth.max(1 + vertical.min(x).min(width - 1 - x));
                    let ends = usize::from(span.x.start == 0) + usize::from(span.x.end == width);
                    outermost += if vertical == 0 { span.x.len() } else { ends };
                }
            });
            let surrounds = outermost as f32 >= SURROUNDS * (2 * (height + width)) as f32;
            let is_thin = area as f32 <= limit * outermost as f32 && depth as f32 <= 10.0 * limit;
            (surrounds && is_thin).then_some(Self { label, depth })
        })
    }

    /// `labels` with the frame's pixels given to the segments inside it.
    pub fn removed_from(&self, labels: &Runs) -> Runs {
        let (height, width) = labels.dim();
        let mut map = labels.to_array();
        labels.for_each(|id, span| {
            for x in span.x.filter(|_| id == self.label) {
                let inward = |at: usize, side: usize, depth| at.clamp(depth, side - 1 - depth);
                let inside = (1..=self.depth)
                    .map(|d| labels.at(Point::new(inward(x, width, d), inward(span.y, height, d))));
                map[[span.y, x]] = inside.into_iter().find(|&id| id != self.label).unwrap_or(id);
            }
        });
        Runs::new(map.view())
    }

    /// `labels` with the frame as it is in `framed`.
    pub fn around(&self, labels: &Runs, framed: &Runs) -> Runs {
        labels.combine(framed, |(id, before)| if before == self.label { before } else { id })
    }
}
