//! Chang and Fisher's Gibbs-inspired move, in an exact form.
//!
//! A fixed level set orders the M pixels of a random mask. Read in that order, from foreground
//! above the first to background below the last, the labels change somewhere. One change is picked
//! as the threshold, and the other changes are a residual that stays as it is. Moving the
//! threshold gives up to M + 1 shapes, each one flip from the next. All have equally many changes,
//! so the pick was equally likely from each, and drawing among them in proportion to exp(−E) is a
//! Gibbs step: always accepted.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::Chain;
use crate::grid::Point;
use crate::sample::level_set::LevelSet;

/// From the center of a mask to its side.
const LARGEST_RADIUS: usize = 256;

impl Chain<'_> {
    /// Makes moves about random `centers`, until their masks have covered about `pixels`.
    /// Each size of mask gets a like share of the work.
    pub fn shift_thresholds(&mut self, level_set: &LevelSet, centers: &[usize], pixels: usize) {
        let mut covered = 0;
        while covered < pixels
            && let Some(&center) = centers.choose(&mut self.random)
        {
            let radius = self.random.random::<f32>().sqrt().recip() as usize;
            self.shift_threshold(level_set, center, radius.min(LARGEST_RADIUS));
            covered += self.pixels.len().max(1);
        }
    }

    /// Makes one move of each size anywhere in the image, from the largest down.
    pub fn shift_at_every_scale(&mut self, level_set: &LevelSet) {
        let grid = self.shape.model.grid;
        for halvings in 0..=LARGEST_RADIUS.ilog2() {
            let [y, x] = [grid.height, grid.width].map(|size| self.random.random_range(0..size));
            self.shift_threshold(level_set, grid.index(Point { x, y }), LARGEST_RADIUS >> halvings);
        }
    }

    /// One move, in a square mask.
    fn shift_threshold(&mut self, level_set: &LevelSet, center: usize, radius: usize) {
        let model = self.shape.model;
        self.pixels.clear();
        self.pixels.extend(model.grid.square(center, radius).filter(|&at| model.movable[at]));
        level_set.order(&mut self.pixels);

        let Self { shape, constraint, random, pixels: order, weights, .. } = self;
        // Until it is turned into weights, `weights` holds −E for each place of the threshold.
        weights.clear();
        let labels = order.iter().map(|&pixel| shape.contains(pixel)).chain([false]);
        let mut above = true;
        weights.extend(labels.map(|label| {
            if std::mem::replace(&mut above, label) == label { 0.0 } else { f64::NEG_INFINITY }
        }));
        let changes = (0..weights.len()).filter(|&place| weights[place] < 0.0);
        let mut place = changes.choose(random).expect("the ends differ");
        weights[place] = 0.0;

        while place > 0 && constraint.try_flips(shape, &order[place - 1..place]) {
            place -= 1;
        }
        let first = place;
        weights[place] -= shape.energy();
        while place < order.len() && constraint.try_flips(shape, &order[place..=place]) {
            place += 1;
            weights[place] -= shape.energy();
        }

        let reached = &mut weights[first..=place];
        let best = reached.iter().copied().fold(f64::MIN, f64::max);
        let mut total = 0.0;
        for weight in reached.iter_mut() {
            total += (*weight - best).exp();
            *weight = total;
        }
        let drawn = random.random::<f64>() * total;
        let chosen = first + reached.partition_point(|&below| below <= drawn);
        shape.flip_all(&order[chosen..place]);
    }
}
