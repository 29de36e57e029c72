//! Exact draws of stretches of rows or columns, by summing backward and drawing forward.

use rand::RngExt;

use super::{Chain, Random};
use crate::grid::{EAST, Point, SOUTH, opposite};
use crate::sample::energy::Energy;
use crate::sample::shape::Shape;

/// A pixel of a line. A line may have gaps, across which its pixels are independent, so that
/// many short stretches are drawn in one long loop.
#[derive(Clone, Copy)]
pub struct LineSite {
    pixel: u32,
    /// The bits of the neighbors that the draw is conditioned on.
    pub given: u8,
    /// The factor on the next site's odds if this one is foreground.
    tie: f32,
}

impl LineSite {
    /// A pixel of a line in `direction`. `on_line` says which other pixels are on it.
    pub fn new(
        model: &Energy,
        pixel: usize,
        direction: usize,
        on_line: impl Fn(usize) -> bool,
    ) -> Self {
        let [next, previous] =
            [direction, opposite(direction)].map(|to| u8::from(on_line(to)) << to);
        let tie = if next == 0 { 1.0 } else { model.bonds[pixel][direction].exp() };
        Self { pixel: pixel as u32, given: !(next | previous), tie }
    }

    #[inline]
    pub fn pixel(&self) -> usize {
        self.pixel as usize
    }
}

/// Lines that cover `pixels` twice: the even rows, the odd rows, then likewise the columns.
/// `pixels` are those of `mask`, in raster order.
pub fn lines(model: &Energy, pixels: &[usize], mask: &[bool]) -> Vec<Vec<LineSite>> {
    /// Long enough for a tight loop, and short enough to stay in the cache.
    const LENGTH: usize = 512;
    let (grid, mut lines) = (&model.grid, Vec::new());
    for direction in [EAST, SOUTH] {
        let mut open = [Vec::new(), Vec::new()];
        for &first in pixels.iter().filter(|&&at| !mask[grid.neighbor(at, opposite(direction))]) {
            let Point { x, y } = grid.position(first);
            let line = &mut open[if direction == EAST { y } else { x } % 2];
            let run = std::iter::successors(Some(first), |&at| Some(grid.neighbor(at, direction)));
            let site = |at| LineSite::new(model, at, direction, |to| mask[grid.neighbor(at, to)]);
            line.extend(run.take_while(|&at| mask[at]).map(site));
            if line.len() >= LENGTH {
                lines.push(std::mem::take(line));
            }
        }
        lines.extend(open);
    }
    lines
}

/// As precise as its argument, for |x| < 700, and several times faster than a call to the library.
#[inline]
fn exp(x: f32) -> f64 {
    /// Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    let twos = f64::from(x) * std::f64::consts::LOG2_E;
    let whole = twos + ROUNDER;
    let r = (twos - (whole - ROUNDER)) * std::f64::consts::LN_2;
    let (r2, scale) = (r * r, f64::from_bits(whole.to_bits().wrapping_add(1023) << 52));
    let high = (1.0 / 24.0 + r * (1.0 / 120.0)) + r2 * (1.0 / 720.0);
    scale * ((1.0 + r) + r2 * ((0.5 + r * (1.0 / 6.0)) + r2 * high))
}

/// The distribution of one line, reused from line to line.
#[derive(Default)]
pub struct Line {
    /// Each site's odds with the later ones summed out, if the one before it is background.
    odds: Vec<f64>,
}

impl Line {
    /// `extra(place)` is added to a site's log odds.
    #[inline]
    pub fn weigh(&mut self, shape: &Shape, sites: &[LineSite], extra: impl Fn(usize) -> f32) {
        self.odds.resize(sites.len(), 0.0);
        let mut next = 0.0;
        for (place, (odds, site)) in self.odds.iter_mut().zip(sites).enumerate().rev() {
            let around = shape.around(site.pixel()) & site.given;
            let own = exp(shape.model.odds_given(site.pixel(), around) + extra(place));
            next = own * ((1.0 + f64::from(site.tie) * next) / (1.0 + next));
            *odds = next;
        }
    }

    /// The logarithm of the summed weight of all the line's labelings.
    pub fn log_total(&self) -> f64 {
        const MANTISSA: u64 = (1 << 52) - 1;
        // The product would overflow, so its powers of two are counted apart.
        let (mut twos, mut rest) = (0, 1.0_f64);
        for odds in &self.odds {
            let bits = (rest * (1.0 + odds)).to_bits();
            twos += (bits >> 52) - 1023;
            rest = f64::from_bits(bits & MANTISSA | 1023 << 52);
        }
        twos as f64 * std::f64::consts::LN_2 + rest.ln()
    }

    /// Draws labels for the line, and adds the pixels whose label `shape` lacks to `changes`.
    #[inline]
    pub fn draw(
        &self,
        shape: &Shape,
        sites: &[LineSite],
        random: &mut Random,
        changes: &mut Vec<usize>,
    ) {
        let mut count = changes.len();
        changes.resize(count + sites.len(), 0);
        let (mut inside, mut tie) = (false, 1.0);
        // Written without branches, which would be mispredicted all along an outline.
        for (odds, site) in self.odds.iter().zip(sites) {
            let chance: f64 = random.random();
            let weight = (1.0 - chance) * odds;
            inside = (chance < weight) | (inside & (chance < weight * tie));
            tie = site.tie.into();
            changes[count] = site.pixel();
            count += usize::from(inside != shape.contains(site.pixel()));
        }
        changes.truncate(count);
    }
}

impl Chain<'_> {
    /// Redraws a line given everything else.
    ///
    /// The draw knows nothing of the constraint. Trading one stretch of differences between two
    /// draws leaves the product of their probabilities unchanged, so each stretch is taken or
    /// refused by itself, and one bad pixel does not waste a long line.
    pub fn redraw(&mut self, sites: &[LineSite]) {
        let Self { shape, constraint, random, line, pixels, .. } = self;
        line.weigh(shape, sites, |_| 0.0);
        pixels.clear();
        line.draw(shape, sites, random, pixels);
        let stride = shape.model.grid.stride();
        for stretch in pixels.chunk_by(|a, b| a + 1 == *b || a + stride == *b) {
            constraint.try_flips(shape, stretch);
        }
    }
}
