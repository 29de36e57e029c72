//! Moves many pixels at once, as far as the topology allows.

use ndarray::Array2;

use super::Partition;
use super::runs::for_each_difference;
use crate::grid::{Pixel, Point, Region};

/// A pixel and the region that it should go to, or came from.
pub type Flip = (Pixel, Region);

/// What [`Partition::reshape`] did. Reused between calls.
#[derive(Debug, Default)]
pub struct Reshaped {
    /// The flipped pixels in order, with their former regions.
    pub journal: Vec<Flip>,
    /// The change in the summed weights of neighbors in different regions.
    pub energy: i64,
}

impl Partition {
    /// Makes as many of the `wanted` flips as keep the topology, and leaves the rest there.
    ///
    /// `wanted` is in raster order. `weight` is the cost of a boundary between two side neighbors.
    pub fn reshape(
        &mut self,
        wanted: &mut Vec<Flip>,
        weight: impl Fn(Pixel, Pixel) -> i64,
        done: &mut Reshaped,
    ) {
        done.journal.clear();
        done.energy = 0;
        let mut ascending = true;
        while !wanted.is_empty() {
            let before = done.journal.len();
            wanted.retain(|&(pixel, to)| {
                let from = self.cells()[pixel];
                let flipped = self.try_flip(pixel, to);
                if flipped {
                    done.energy += self.energy_gained(pixel, from, &weight, None);
                    done.journal.push((pixel, from));
                }
                !flipped
            });
            if done.journal.len() == before {
                if !ascending {
                    wanted.reverse();
                    ascending = true;
                }
                self.flip_in_twos(wanted, &weight, done);
                if done.journal.len() == before {
                    break;
                }
            }
            // A front that moves against the order of the list would gain one pixel a pass.
            wanted.reverse();
            ascending = !ascending;
        }
    }

    /// Lists the flips that would give every pixel its region in `target`.
    pub fn differences(&self, target: &Array2<Region>, wanted: &mut Vec<Flip>) {
        wanted.clear();
        for (y, row) in target.rows().into_iter().enumerate() {
            let (first, row) =
                (self.pixel(Point::new(0, y)), row.to_slice().expect("standard layout"));
            for_each_difference(&self.cells()[first..], row, |x| wanted.push((first + x, row[x])));
        }
    }

    /// Takes back the last [`Self::reshape`].
    pub fn undo(&mut self, done: &mut Reshaped) {
        while let Some((pixel, from)) = done.journal.pop() {
            self.flip_back(pixel, from);
        }
        done.energy = 0;
    }

    fn flip_in_twos(
        &mut self,
        wanted: &mut Vec<Flip>,
        weight: &impl Fn(Pixel, Pixel) -> i64,
        done: &mut Reshaped,
    ) {
        for i in 0..wanted.len() {
            let pixel = wanted[i].0;
            for partner in [pixel + 1, pixel + self.stride()] {
                let Ok(j) = wanted[i..].binary_search_by_key(&partner, |flip| flip.0) else {
                    continue;
                };
                for flips in [[wanted[i], wanted[i + j]], [wanted[i + j], wanted[i]]] {
                    let [first, second] = flips.map(|(pixel, _)| (pixel, self.cells()[pixel]));
                    if self.try_flip_two(flips) {
                        done.energy += self.energy_gained(first.0, first.1, weight, Some(second));
                        done.energy += self.energy_gained(second.0, second.1, weight, None);
                        done.journal.extend([first, second]);
                    }
                }
            }
        }
        wanted.retain(|&(pixel, to)| self.cells()[pixel] != to);
    }

    /// What it cost that `pixel` left `from`, while the pixel in `not_yet` was still in its region.
    #[inline]
    fn energy_gained(
        &self,
        pixel: Pixel,
        from: Region,
        weight: &impl Fn(Pixel, Pixel) -> i64,
        not_yet: Option<Flip>,
    ) -> i64 {
        let to = self.cells()[pixel];
        let sides = [pixel + 1, pixel + self.stride(), pixel - 1, pixel - self.stride()];
        let gained = sides.map(|side| {
            let region = match not_yet {
                Some((later, region)) if later == side => region,
                _ => self.cells()[side],
            };
            (i64::from(region == from) - i64::from(region == to)) * weight(pixel, side)
        });
        gained.iter().sum()
    }
}
