//! The energy's terms: where a boundary may go (equation 2), and what it costs there (equations 4 and 5).

use ndarray::Array2;
use rustc_hash::FxHashSet;

use crate::evidence::{Reach, Strength, outline};
use crate::partition::{Partition, Pixel, Region, Runs};

/// The cost of a pixel that no boundary may touch.
pub const BLOCKED: u8 = u8::MAX;
/// The most that any other pixel costs.
pub const DEAREST: u8 = 31;
/// The cost of a pixel on a perfect ridge. Above 0, so that boundaries stay short.
const CHEAPEST: f32 = 1.0;

/// The share of its cost that a pixel keeps at the predicted boundary. Where the image shows
/// nothing, this pull holds a boundary still, and keeps length alone from shrinking regions.
const PULL: f32 = 0.8;
/// The pull fades out at this squared distance.
const PULL_RANGE: usize = 16;

/// A boundary between two pixels costs the sum of their costs.
pub struct Band {
    /// The paper's d.
    pub width: usize,
    /// Laid out like the partition's cells.
    costs: Vec<u8>,
    predicted: Vec<Region>,
    /// The same, compactly.
    pub(super) regions: Runs,
    stride: usize,
    /// Every offset within `width`. Those partway out, which hit most often, are first.
    disc: Vec<[isize; 2]>,
    pinned: FxHashSet<Pixel>,
    focus: Option<Array2<bool>>,
    /// The energy of the prediction.
    pub(super) energy: i64,
}

impl Band {
    /// The band around the boundaries of `predicted`.
    pub fn new(predicted: &Partition, strength: &Strength, width: Option<u32>) -> Self {
        let regions = predicted.runs();
        let Reach { distances, width } = Reach::new(&outline(&regions), strength, width, 0);
        let distances = distances.as_slice().expect("standard layout");
        let strength = strength.as_slice().expect("standard layout");

        let (stride, columns, table) = (predicted.stride(), predicted.dim().1, cost_table());
        let mut costs = vec![BLOCKED; predicted.cells().len()];
        let rows = distances.chunks(columns).zip(strength.chunks(columns));
        for (costs, (distances, strength)) in costs[stride + 1..].chunks_mut(stride).zip(rows) {
            for ((cost, &distance), &strength) in costs.iter_mut().zip(distances).zip(strength) {
                let inside = table[usize::from(distance).min(PULL_RANGE)][usize::from(strength)];
                *cost = inside | if usize::from(distance) > width * width { BLOCKED } else { 0 };
            }
        }
        let (predicted, pinned) = (predicted.cells().to_vec(), FxHashSet::default());
        let mut band = Self {
            width,
            costs,
            predicted,
            regions,
            stride,
            disc: disc(width),
            pinned,
            focus: None,
            energy: 0,
        };
        band.energy = band.energy_of(&band.regions);
        band
    }

    /// These pixels keep their regions.
    pub fn pin(&mut self, pixels: impl IntoIterator<Item = Pixel>) {
        self.pinned.extend(pixels);
    }

    /// Only boundaries that meet or pass by these pixels are cut.
    pub fn focus(&mut self, pixels: Array2<bool>) {
        self.focus = Some(pixels);
    }

    pub(super) fn is_in_focus(&self, corner: usize) -> bool {
        let pixel = || [corner / self.stride, corner % self.stride].map(|at| at.saturating_sub(1));
        self.focus.as_ref().is_none_or(|focus| focus[pixel()])
    }

    pub(super) fn costs(&self) -> &[u8] {
        &self.costs
    }

    #[inline]
    pub(super) fn weight(&self, a: Pixel, b: Pixel) -> i64 {
        i64::from(self.costs[a]) + i64::from(self.costs[b])
    }

    pub(super) fn energy_of(&self, regions: &Runs) -> i64 {
        let mut energy = 0;
        regions.for_each_border(|border| {
            let offset = if border.offset == 1 && self.stride > 3 { 1 } else { self.stride };
            for x in border.span.x {
                let pixel = (border.span.y + 1) * self.stride + x + 1;
                energy += self.weight(pixel, pixel + offset);
            }
        });
        energy
    }

    /// Whether the cell at `[x, y]` may go to `region`, which was predicted within `width` of it if so.
    #[inline]
    pub(super) fn allows(&self, [x, y]: [usize; 2], region: Region) -> bool {
        let (stride, width, rows) = (self.stride, self.width, self.regions.dim().0 + 2);
        if !self.pinned.is_empty() && self.pinned.contains(&(y * stride + x)) {
            return false;
        }
        let holds = |x: usize, y: usize| self.predicted[y * stride + x] == region;
        let [right, below] = [(x + width).min(stride - 1), (y + width).min(rows - 1)];
        let beside = holds(x.saturating_sub(width), y) | holds(right, y);
        beside | holds(x, y.saturating_sub(width)) | holds(x, below)
            || self.disc.iter().any(|&[dx, dy]| {
                holds(
                    x.saturating_add_signed(dx).min(right),
                    y.saturating_add_signed(dy).min(below),
                )
            })
    }
}

/// Indexed by squared distance from the predicted boundary, then by strength.
fn cost_table() -> [[u8; 256]; PULL_RANGE + 1] {
    let dearest = f32::from(DEAREST);
    let unpulled: [f32; 256] = std::array::from_fn(|strength| {
        let weakness = 1.0 - strength as f32 / 255.0;
        CHEAPEST + (dearest - CHEAPEST) * weakness.powi(3)
    });
    std::array::from_fn(|squared| {
        let away = (squared as f32 / PULL_RANGE as f32).sqrt().sqrt();
        unpulled.map(|cost| (cost * (PULL + (1.0 - PULL) * away)).round().max(1.0) as u8)
    })
}

fn disc(radius: usize) -> Vec<[isize; 2]> {
    let radius = radius as isize;
    let square = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| [dx, dy]));
    let mut disc: Vec<_> = square.filter(|[dx, dy]| dx * dx + dy * dy <= radius * radius).collect();
    disc.sort_by_key(|[dx, dy]| (dx * dx + dy * dy - radius * radius / 2).abs());
    disc
}
