//! A Metropolis-Hastings move between two modes of one patch.
//!
//! Flipping a patch as it stands carries the roughness of its outline along, where it turns into
//! costly specks, so that is almost never accepted. A jump instead draws the whole patch anew, row
//! by row. Each row is drawn exactly, given the rows above and a forecast of the rows below in the
//! other mode. The probability of such a draw is known, so the forecast decides only how often the
//! move is accepted.

use rand::RngExt;

use super::lookahead::{BELOW, forecast};
use super::{Chain, LineSite};
use crate::grid::EAST;
use crate::sample::Constraint;
use crate::sample::energy::Energy;
use crate::sample::shape::Shape;

/// How far beyond the patch the outline is redrawn.
const MARGIN: usize = 2;

pub struct Jump {
    /// The pixels on which the modes differ, with their labels in the second.
    core: Vec<(usize, bool)>,
    /// The core and its margin in raster order, each pixel given all but those drawn after it.
    sites: Vec<LineSite>,
    row_lengths: Vec<usize>,
    /// For each mode and pixel: the log odds that the rows below are expected to add.
    forecasts: [Vec<f32>; 2],
}

impl Jump {
    /// A jump between the two `modes` on and around `core`, where they differ.
    pub fn new(model: &Energy, core: &[usize], modes: [&[bool]; 2]) -> Self {
        let grid = &model.grid;
        let mut pixels = core.to_vec();
        pixels.sort_unstable();
        for step in [1, grid.stride()].repeat(MARGIN) {
            let before: Vec<usize> = pixels.iter().map(|pixel| pixel - step).collect();
            let after: Vec<usize> = pixels.iter().map(|pixel| pixel + step).collect();
            pixels.extend(before.into_iter().chain(after).filter(|&pixel| model.movable[pixel]));
            pixels.sort();
            pixels.dedup();
        }
        // Where each neighbor is in `pixels`. Each direction's search only moves forward.
        let mut cursors = [0; 8];
        let mut locate = |pixel: usize| -> [Option<u32>; 8] {
            std::array::from_fn(|direction| {
                let (wanted, cursor) = (grid.neighbor(pixel, direction), &mut cursors[direction]);
                *cursor += pixels[*cursor..].iter().take_while(|&&at| at < wanted).count();
                (pixels.get(*cursor) == Some(&wanted)).then_some(*cursor as u32)
            })
        };
        let links: Vec<_> = pixels.iter().map(|&pixel| locate(pixel)).collect();
        let site = |(&pixel, links): (&usize, &[Option<u32>; 8])| {
            let mut site = LineSite::new(model, pixel, EAST, |to| links[to].is_some());
            BELOW.iter().for_each(|&to| site.given &= !(u8::from(links[to].is_some()) << to));
            site
        };
        let rows = pixels.chunk_by(|a, b| a / grid.stride() == b / grid.stride());
        Self {
            core: core.iter().map(|&pixel| (pixel, modes[1][pixel])).collect(),
            sites: pixels.iter().zip(&links).map(site).collect(),
            row_lengths: rows.map(<[usize]>::len).collect(),
            forecasts: forecast(model, &pixels, &links, modes),
        }
    }

    /// The number of pixels that an attempt draws.
    pub fn size(&self) -> usize {
        self.sites.len()
    }

    pub fn core(&self) -> impl ExactSizeIterator<Item = usize> {
        self.core.iter().map(|&(pixel, _)| pixel)
    }

    /// The mode that `shape` is nearer to.
    fn mode(&self, shape: &Shape) -> usize {
        let second = self.core.iter().filter(|&&(pixel, label)| shape.contains(pixel) == label);
        usize::from(2 * second.count() > self.core.len())
    }
}

pub struct JumpProposal {
    /// The mode that it set out from.
    pub from: usize,
    /// The logarithm of the Hastings ratio.
    pub log_ratio: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RowMode {
    Keep,
    Draw,
}

impl Chain<'_> {
    /// Tries to move to the other mode.
    pub fn jump(&mut self, jump: &Jump) -> JumpProposal {
        let from = jump.mode(&self.shape);
        self.pixels.clear();
        let before = self.importance(jump, from, RowMode::Keep);
        let after = self.importance(jump, 1 - from, RowMode::Draw);
        let Self { shape, constraint, random, pixels: changes, .. } = self;
        let arrived = jump.mode(shape) != from;
        let log_ratio = if arrived { after - before } else { f64::NEG_INFINITY };
        if random.random::<f64>() >= log_ratio.exp() {
            shape.flip_all(changes);
        } else if *constraint != Constraint::Free {
            shape.flip_all(changes);
            if !constraint.try_flips(shape, changes) {
                return JumpProposal { from, log_ratio: f64::NEG_INFINITY };
            }
        }
        JumpProposal { from, log_ratio }
    }

    /// ln p − ln q of the patch, up to a constant, where q draws from `mode`. All that is left of
    /// that is the rows' normalizing sums, less the forecasts that they counted on.
    fn importance(&mut self, jump: &Jump, mode: usize, rows: RowMode) -> f64 {
        let Self { shape, random, line, pixels: changes, .. } = self;
        let (mut total, mut done) = (0.0, 0);
        for length in &jump.row_lengths {
            let sites = &jump.sites[done..done + length];
            let forecasts = &jump.forecasts[mode][done..done + length];
            done += length;
            line.weigh(shape, sites, |place| forecasts[place]);
            if rows == RowMode::Draw {
                let known = changes.len();
                line.draw(shape, sites, random, changes);
                shape.flip_all(&changes[known..]);
            }
            total += line.log_total();
        }
        let counted = |(site, &forecast): (&LineSite, &f32)| {
            f64::from(forecast) * f64::from(shape.contains(site.pixel()))
        };
        total - jump.sites.iter().zip(&jump.forecasts[mode]).map(counted).sum::<f64>()
    }
}
