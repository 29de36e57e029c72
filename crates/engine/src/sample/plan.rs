//! Which moves make up a sweep. A plan is fixed for as long as samples count.
//!
//! Most pixels are never in doubt, and a few decide when the run may stop. So work is shared
//! about evenly between three tiers: all pixels, the doubtful ones, and the hardest.

use super::batch_means::Doubt;
use super::catalog::{Catalog, Score};
use super::clock::{Clock, OutOfTime};
use super::energy::Energy;
use super::level_set::LevelSet;
use super::moves::{Chain, LineSite, lines};
use crate::grid::{FramedGrid, Mask};

/// Pixels that were the same more often than this are left to the sweeps of the whole image.
const SURE: f64 = 0.97;

/// Jumps accepted less often than this are tried only once in so many sweeps.
const SELDOM: f64 = 0.005;
const SELDOM_PERIOD: usize = 8;

/// The most times that a jump comes up in one round of its schedule.
const MOST_TRIES: u8 = 8;

/// Some pixels, with the moves that serve them.
struct Tier {
    pixels: Vec<usize>,
    lines: Vec<Vec<LineSite>>,
    jumps: JumpSchedule,
}

/// Jumps that take turns.
struct JumpSchedule {
    entries: Vec<usize>,
    each_turn: usize,
}

impl JumpSchedule {
    /// A slow jump comes up more often. A turn draws about `pixels` pixels at most.
    fn new(catalog: &Catalog, entries: Vec<usize>, pixels: usize) -> Self {
        let wanted = |entry: usize| catalog.entries[entry].score.memory();
        let round = |round: u8| {
            entries
                .iter()
                .copied()
                .filter(move |&entry| round == 0 || wanted(entry) > f64::from(round) + 0.5)
        };
        let entries: Vec<usize> = (0..MOST_TRIES).flat_map(round).collect();
        let size: usize = entries.iter().map(|&entry| catalog.entries[entry].jump.size()).sum();
        let each_turn = (entries.len() * pixels).div_ceil(size.max(1)).min(entries.len());
        Self { entries, each_turn }
    }

    fn take_turn(&self, turn: usize, chain: &mut Chain, catalog: &Catalog, scores: &mut [Score]) {
        for place in turn * self.each_turn..(turn + 1) * self.each_turn {
            let entry = self.entries[place % self.entries.len()];
            scores[entry].add(chain.jump(&catalog.entries[entry].jump));
        }
    }
}

impl Tier {
    fn new(model: &Energy, mut mask: Mask, catalog: &Catalog, jumps: Vec<usize>) -> Self {
        mask.iter_mut().zip(&model.movable).for_each(|(inside, movable)| *inside &= movable);
        let pixels: Vec<usize> = (0..mask.len()).filter(|&pixel| mask[pixel]).collect();
        let lines = lines(model, &pixels, &mask);
        Self { jumps: JumpSchedule::new(catalog, jumps, 3 * pixels.len() / 2), pixels, lines }
    }
}

/// Gives the outlines in `mask` room to move, and leaves its specks to the Gibbs sweep.
fn widened(grid: &FramedGrid, mask: &[bool], reach: usize) -> Mask {
    let mut clusters = mask.to_vec();
    for pixel in (0..mask.len()).filter(|&pixel| mask[pixel]) {
        clusters[pixel] = grid.neighbors(pixel).iter().filter(|&&next| mask[next]).count() > 1;
    }
    grid.dilated(clusters, reach)
}

pub struct MovePlan {
    seldom: JumpSchedule,
    doubtful: Tier,
    hard: Tier,
    /// The passes over the hard tier in a sweep.
    repeats: usize,
    /// Whether the level set may move the shape. Its long steps would pull the chains together
    /// before they have shown their modes.
    far_moves: bool,
}

impl MovePlan {
    /// Local moves only, in and near `mask`.
    pub fn local(model: &Energy, mask: Mask) -> Self {
        let none = Catalog::default();
        Self {
            seldom: JumpSchedule::new(&none, Vec::new(), 0),
            doubtful: Tier::new(model, model.grid.dilated(mask, 1), &none, Vec::new()),
            hard: Tier::new(model, Vec::new(), &none, Vec::new()),
            repeats: 0,
            far_moves: false,
        }
    }

    /// All moves, spent where the last epoch's `doubts` call for them.
    pub fn new(model: &Energy, catalog: &Catalog, doubts: &[Doubt]) -> Self {
        let grid = &model.grid;
        let (mut doubtful, mut hard) = (vec![false; grid.size()], vec![false; grid.size()]);
        let mut errors = vec![0.0; grid.size()];
        doubts.iter().for_each(|doubt| errors[doubt.pixel] = doubt.standard_error as f32);
        // One pixel's error is a noisy guide. Slow modes are wide, so its neighbors have a say.
        let with_neighbors = |doubt: &Doubt| {
            let around: f32 = grid.neighbors(doubt.pixel).iter().map(|&next| errors[next]).sum();
            (around + errors[doubt.pixel], doubt.pixel)
        };
        let uncertain = doubts.iter().filter(|doubt| (1.0 - SURE..=SURE).contains(&doubt.marginal));
        let mut ranked: Vec<(f32, usize)> = uncertain.map(with_neighbors).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.iter().for_each(|&(_, pixel)| doubtful[pixel] = true);
        ranked[..ranked.len() / 6].iter().for_each(|&(_, pixel)| hard[pixel] = true);
        let (often, seldom): (Vec<usize>, _) = (0..catalog.entries.len())
            .partition(|&entry| catalog.entries[entry].score.rate() > SELDOM);
        let helps = |&entry: &usize| {
            let core = catalog.entries[entry].jump.core();
            core.len() <= 4 * core.filter(|&pixel| hard[pixel]).count()
        };
        let helpful = often.iter().copied().filter(helps).collect();
        let hard = Tier::new(model, widened(grid, &hard, 2), catalog, helpful);
        let doubtful = Tier::new(model, widened(grid, &doubtful, 1), catalog, often);
        let share = doubtful.pixels.len().max(1);
        Self {
            seldom: JumpSchedule::new(catalog, seldom, 2 * share),
            repeats: (share / hard.pixels.len().max(1)).min(16),
            doubtful,
            hard,
            far_moves: true,
        }
    }

    /// Sweep `number` of an epoch.
    pub fn sweep(
        &self,
        number: usize,
        chain: &mut Chain,
        (level_set, catalog): (&LevelSet, &Catalog),
        scores: &mut [Score],
        clock: &Clock,
    ) -> Result<(), OutOfTime> {
        clock.tick()?;
        chain.gibbs_sweep();
        if number.is_multiple_of(SELDOM_PERIOD) {
            self.seldom.take_turn(number / SELDOM_PERIOD, chain, catalog, scores);
        }
        let passes = (0..self.repeats).map(|pass| (&self.hard, number * self.repeats + pass));
        for (tier, turn) in passes.chain([(&self.doubtful, number)]) {
            clock.tick()?;
            tier.jumps.take_turn(turn, chain, catalog, scores);
            if self.far_moves {
                chain.shift_thresholds(level_set, &tier.pixels, tier.pixels.len().div_ceil(16));
            }
            for lines in tier.lines.chunks(256) {
                clock.tick()?;
                lines.iter().for_each(|line| chain.redraw(line));
            }
        }
        Ok(())
    }
}
