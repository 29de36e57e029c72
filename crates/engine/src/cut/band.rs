//! The energy's terms: where a boundary may go (equation 2), and what it costs there (equations 4 and 5).

use multiversion::multiversion;
use ndarray::Array2;
use rustc_hash::FxHashSet;

use super::width::BandWidth;
use crate::evidence::{Strength, outline};
use crate::grid::{Pixel, Region};
use crate::labels::{Partition, Runs};

/// The cost of a pixel that no boundary may touch.
pub const BLOCKED: u8 = u8::MAX;
/// The most that any other pixel costs. The least is 1, so that boundaries stay short.
pub const DEAREST: u8 = 31;
/// Within each squared distance of the predicted boundary, a pixel costs this many 256ths less. Where
/// the image shows nothing, this pull holds a boundary still, and keeps length from shrinking regions.
const PULL: [(u16, u16); 3] = [(0, 26), (2, 13), (8, 12)];

/// A boundary between two pixels costs the sum of their costs.
pub struct Band {
    /// The paper's d.
    pub width: usize,
    /// Laid out like the partition's cells.
    costs: Vec<u8>,
    predicted: Vec<Region>,
    /// The same, compactly.
    pub(super) regions: Runs<Region>,
    stride: usize,
    /// Every offset within `width`. The first are far out in eight directions, where a hit is likeliest.
    disc: Vec<[isize; 2]>,
    pinned: FxHashSet<Pixel>,
    focus: Option<Array2<bool>>,
    /// The energy of the prediction.
    pub(super) energy: i64,
}

impl Band {
    /// The band around the boundaries of `predicted`.
    pub fn new(predicted: &Partition, strength: &Strength, width: Option<u32>) -> Self {
        let regions = predicted.runs().map;
        let BandWidth { distances, width } = BandWidth::new(&outline(&regions), strength, width, 0);
        let distances = distances.as_slice().expect("standard layout");
        let strength = strength.as_slice().expect("standard layout");

        let (stride, columns) = (predicted.stride(), predicted.dim().1);
        let mut costs = vec![BLOCKED; predicted.cells().len()];
        let rows = distances.chunks(columns).zip(strength.chunks(columns));
        for (costs, (distances, strength)) in costs[stride + 1..].chunks_mut(stride).zip(rows) {
            price(costs, distances, strength, width as u16);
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

    pub(super) fn energy_of(&self, regions: &Runs<Region>) -> i64 {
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
    /// `hint` is the offset that proved it last time, since it usually does again.
    #[inline]
    pub(super) fn allows(&self, [x, y]: [usize; 2], region: Region, hint: &mut [isize; 2]) -> bool {
        if !self.pinned.is_empty() && self.pinned.contains(&(y * self.stride + x)) {
            return false;
        }
        let holds = |&[dx, dy]: &[isize; 2]| {
            let column = x.saturating_add_signed(dx).min(self.stride - 1);
            self.predicted.get(y.saturating_add_signed(dy) * self.stride + column) == Some(&region)
        };
        holds(hint)
            || self.disc.iter().find(|offset| holds(offset)).map(|found| *hint = *found).is_some()
    }
}

/// A pixel's cost falls with the cube of its weakness, and again near the predicted boundary.
#[multiversion(targets("x86_64+avx2"))]
fn price(costs: &mut [u8], distances: &[u16], strength: &[u8], width: u16) {
    let times = |a: u16, b: u16| (a * b) >> 8;
    for ((cost, &squared), &strength) in costs.iter_mut().zip(distances).zip(strength) {
        let weakness = u16::from(!strength);
        // In eighths.
        let unpulled =
            8 + times(times(times(weakness, weakness), weakness), 8 * u16::from(DEAREST - 1));
        let share = PULL
            .iter()
            .fold(256, |share, &(within, pull)| share - pull * u16::from(squared <= within));
        let inside = ((times(unpulled, share) + 4) / 8) as u8;
        *cost = if squared > width * width { BLOCKED } else { inside };
    }
}

fn disc(radius: usize) -> Vec<[isize; 2]> {
    let radius = radius as isize;
    let square = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| [dx, dy]));
    let mut disc: Vec<_> = square.filter(|[dx, dy]| dx * dx + dy * dy <= radius * radius).collect();
    let is_compass = |[dx, dy]: [isize; 2]| dx * dy * (dx * dx - dy * dy) == 0;
    disc.sort_by_key(|&[dx, dy]| (!is_compass([dx, dy]), -(dx * dx + dy * dy)));
    disc
}
