//! What is to be sampled, and the energy and starting shape that follow from it.

use ndarray::Array2;

use super::clock::Clock;
use super::cut::MaxFlow;
use super::energy::{CERTAIN, Energy};
use super::{Constraint, Settings, appearance};
use crate::grid::{FramedGrid, Mask, Point, SIDES};
use crate::{Canceled, Image};

#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    /// Opponent models are fitted to it, and an outline is cheaper along its edges.
    Image(Image),
    /// P(foreground) from 0 to 1, used as it is. NaN counts as one half.
    Probability(Array2<f32>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub evidence: Evidence,
    /// A rough shape. It fixes the topology under a constraint, and guides the color models.
    pub template: Option<Array2<bool>>,
    /// `Some(true)` on pixels fixed as foreground, and `Some(false)` on those fixed as background.
    pub scribbles: Option<Array2<Option<bool>>>,
}

impl Evidence {
    /// `(height, width)`.
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Image(image) => image.dim(),
            Self::Probability(probability) => probability.dim(),
        }
    }
}

impl Problem {
    pub fn new(evidence: Evidence) -> Self {
        Self { evidence, template: None, scribbles: None }
    }

    pub(super) fn scribble(&self, at: Point) -> Option<bool> {
        self.scribbles.as_ref().and_then(|scribbles| scribbles[at.index()])
    }

    pub(super) fn energy(&self, settings: &Settings, clock: &Clock) -> Result<Energy, Canceled> {
        let dim = self.evidence.dim();
        assert!(self.template.iter().all(|template| template.dim() == dim), "template's size");
        assert!(self.scribbles.iter().all(|scribbles| scribbles.dim() == dim), "scribbles' size");
        let grid = FramedGrid::new(dim);
        let pairs = (settings.smoothness, settings.neighbors);
        let pinned = |odds: &dyn Fn(Point) -> f32| {
            grid.framed(0.0, |at| match self.scribble(at) {
                Some(true) => f32::INFINITY,
                Some(false) => f32::NEG_INFINITY,
                None => match odds(at) {
                    odds if odds.is_nan() => 0.0,
                    odds => odds.clamp(-CERTAIN, CERTAIN),
                },
            })
        };
        Ok(match &self.evidence {
            Evidence::Probability(p) => Energy::new(
                grid,
                &pinned(&|at| (p[at.index()] / (1.0 - p[at.index()])).ln()),
                pairs,
                |_, _| 1.0,
            ),
            Evidence::Image(image) => {
                let fit = appearance::fit(self, image, clock)?;
                let odds = pinned(&|at| fit.odds[grid.index(at)]);
                Energy::new(grid, &odds, pairs, |pixel, direction| fit.affinity[pixel][direction])
            }
        })
    }

    /// The shape whose topology a constraint keeps: the template with the scribbles drawn in, or
    /// else the best unconstrained shape without its specks.
    pub(super) fn starting_shape(
        &self,
        model: &Energy,
        settings: &Settings,
        clock: &Clock,
    ) -> Mask {
        let grid = &model.grid;
        if let Some(template) = &self.template {
            return grid.framed(false, |at| self.scribble(at).unwrap_or(template[at.index()]));
        }
        if settings.topology == Constraint::Free {
            return vec![false; grid.size()];
        }
        // The topology must not depend on how far the cut got before the time limit.
        let mut shape = MaxFlow::new(model).cut(&clock.unlimited());
        let pieces = grid.pieces(shape.clone(), SIDES);
        let speck = pieces.iter().map(Vec::len).max().unwrap_or(0) / 50;
        let marked = |piece: &Vec<usize>| piece.iter().any(|&pixel| !model.movable[pixel]);
        let any_marked = pieces.iter().any(marked);
        // Scribbles say which pieces and holes are meant. Without them, size has to.
        let stray = |piece: &Vec<usize>| !marked(piece) && (any_marked || piece.len() <= speck);
        pieces.into_iter().filter(stray).flatten().for_each(|pixel| shape[pixel] = false);
        grid.holes(&shape)
            .into_iter()
            .filter(stray)
            .flatten()
            .for_each(|pixel| shape[pixel] = true);
        shape
    }
}
