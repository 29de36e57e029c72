//! One slice to the next with the topology kept: predict, then cut.

use super::{Band, cut};
use crate::evidence::Strength;
use crate::labels::{Partition, Reshaped};
use crate::motion::Motion;
use crate::{Cancel, Canceled};

/// Prediction advances this far at a time, so that a small region is carried along, not left behind.
const STRIDE: f32 = 6.0;
/// Where the image typically moves less than this, the cut does better alone.
const NEGLIGIBLE: f32 = 2.0;

/// How a slice's boundaries were placed.
#[derive(Clone, Debug, Default)]
pub struct Fit {
    pub max_shift: u32,
    pub energy: Vec<f64>,
}

/// Moves the regions with the image, as far as their topology allows.
pub fn predict(
    partition: &mut Partition,
    motion: &Motion,
    cancel: &Cancel,
) -> Result<(), Canceled> {
    if motion.typical() < NEGLIGIBLE {
        return Ok(());
    }
    let start = partition.regions().to_owned();
    let steps = (motion.longest() / STRIDE).ceil();
    let (mut wanted, mut done) = (Vec::new(), Reshaped::default());
    for step in 0..steps as usize {
        let (last, next) = (step as f32 / steps, (step + 1) as f32 / steps);
        // A corner of four regions can only move along one axis at a time.
        let is_diagonal = motion.shift.iter().all(|shift| shift.abs() >= 1.0);
        for shares in [[next, last], [next, next]].into_iter().skip(usize::from(!is_diagonal)) {
            cancel.check()?;
            partition.differences(&motion.carry_partly(&start, shares), &mut wanted);
            partition.reshape(&mut wanted, |_, _| 0, &mut done);
        }
    }
    Ok(())
}

/// Moves the boundaries onto the image's, by at most `max_shift` or what the image suggests.
pub fn fit(
    partition: &mut Partition,
    strength: &Strength,
    max_shift: Option<u32>,
    cancel: &Cancel,
) -> Result<Fit, Canceled> {
    let band = Band::new(partition, strength, max_shift);
    Ok(Fit { max_shift: band.width as u32, energy: cut(partition, &band, cancel)? })
}
