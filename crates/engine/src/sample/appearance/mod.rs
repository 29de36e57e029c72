//! From an image to the odds of each pixel and the cost of an outline between neighbors.
//!
//! A pixel's odds come from its color and from which seeds it is nearer to. The color models are
//! fitted on a reduced image, by cutting and refitting as GrabCut does. They are then fixed, so
//! the sampler has one distribution to draw from.

mod features;
mod palette;
mod reach;
mod reduction;
mod seeds;

use self::features::Colors;
use self::palette::Palette;
use self::reduction::Reduction;
use super::clock::Clock;
use super::cut::MaxFlow;
use super::energy::Energy;
use super::{Neighbors, Problem};
use crate::grid::Point;
use crate::{Canceled, Image};

/// Neighboring pixels of a picture are far from independent, so each color counts only this much.
const COLOR_WEIGHT: f32 = 0.5;

/// The weight on the logarithm of how much nearer a pixel is to one kind of seed.
const NEARNESS_WEIGHT: f32 = 1.25;

/// The most that nearness says either way. A rough template holds background too, so being near
/// it says almost nothing for a pixel.
const NEARNESS_LIMIT: f32 = 4.0;
const TEMPLATE_NEARNESS_LIMIT: f32 = 0.1;

const ROUNDS: usize = 2;
const FITTING_SMOOTHNESS: f64 = 6.0;

/// Both are indexed by the pixels of the image's grid.
pub struct Appearance {
    /// ln P(foreground) − ln P(background).
    pub odds: Vec<f32>,
    /// The factor on w toward the first four neighbors.
    pub affinity: Vec<[f32; 4]>,
}

pub fn fit(problem: &Problem, image: &Image, clock: &Clock) -> Result<Appearance, Canceled> {
    let raw = Colors::new(image);
    let clean = raw.denoised(clock)?;
    let reduction = Reduction::new(raw.grid);
    let grid = reduction.grid;
    let coarse = Colors { grid, colors: reduction.means(|pixel| clean.colors[pixel]) };
    let affinity = coarse.affinities();

    let given = seeds::given(problem, &reduction);
    let seeds = given.clone().unwrap_or_else(|| seeds::automatic(&coarse));
    // Means of blocks vary less than pixels do, so the examples to learn from are single pixels.
    let seeded = grid.pixels().filter(|&block| seeds[0][block] || seeds[1][block]);
    let mut examples: Vec<_> = seeded.map(|at| (reduction.middle(at), seeds[1][at])).collect();
    let limit = if problem.scribbles.is_some() { NEARNESS_LIMIT } else { TEMPLATE_NEARNESS_LIMIT };
    let judge = |palette: &Palette| {
        let colors = reduction.means(|pixel| [palette.odds(clean.colors[pixel])]).into_flattened();
        let nearness = match &given {
            Some(seeds) => reach::nearness(&coarse, &colors, seeds),
            None => vec![0.0; grid.size()],
        };
        let weigh = |nearness: f32| (NEARNESS_WEIGHT * nearness).clamp(-NEARNESS_LIMIT, limit);
        (colors, nearness.into_iter().map(weigh).collect::<Vec<_>>())
    };
    for _ in 0..ROUNDS {
        let (colors, prior) = judge(&Palette::fit(&clean, &examples));
        let odds: Vec<f32> = colors.iter().zip(prior).map(|(c, p)| COLOR_WEIGHT * c + p).collect();
        let pairs = (FITTING_SMOOTHNESS, Neighbors::Eight);
        let model = Energy::new(grid, &odds, pairs, |block, to| affinity[block][to]);
        let shape = MaxFlow::new(&model).cut(&clock.unlimited());
        clock.check()?;
        if shape.contains(&true) && !grid.pixels().all(|block| shape[block]) {
            examples = grid.pixels().map(|block| (reduction.middle(block), shape[block])).collect();
        }
    }

    // Blurred colors would count each pixel's noise many times, so the odds use the raw ones. The
    // more that noise weakens them, the more independent they are, and the less the prior may say.
    let (of_clean, of_raw) = (Palette::fit(&clean, &examples), Palette::fit(&raw, &examples));
    let clarity = (of_raw.separation / of_clean.separation.max(1e-3)).clamp(0.0, 1.0);
    let color_weight = 1.0 - (1.0 - COLOR_WEIGHT) * clarity;
    let (_, prior) = judge(&of_clean);
    let odds = raw.grid.framed(0.0, |Point { x, y }| {
        let color = of_raw.odds(raw.colors[raw.grid.index(Point { x, y })]);
        color_weight * color + clarity * reduction.enlarged(&prior, (y, x))
    });
    clock.check()?;
    Ok(Appearance { odds, affinity: clean.blurred().affinities() })
}
