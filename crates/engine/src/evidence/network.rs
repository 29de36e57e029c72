//! A small perceptron, quick enough to fit to each job's template.
//!
//! It multiplies and adds in a fixed order and never fuses the two, so every processor gets the same bits.

use multiversion::multiversion;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::plane::{LANES, Lanes, each_lane};

const LEARNING_RATE: f32 = 0.02;
const WEIGHT_DECAY: f32 = 0.01;
const ADAPTATION_SWEEPS: usize = 20;
/// Shared among the units, so that a wide network adapts as far as a narrow one.
const UNITS_PRECISION: f32 = 480.0;
const BIAS_PRECISION: f32 = 4.0;

/// [`LANES`] examples: a row for each feature, then the probability that each is a boundary,
/// or whatever else is to be learned.
pub struct Batch {
    pub features: Vec<Lanes>,
    pub targets: Lanes,
}

impl Batch {
    /// The first `inputs` features of each example, and its target. What does not fill a batch is left out.
    pub fn all<T>(examples: &[T], inputs: usize, read: impl Fn(&T) -> (&[f32], f32)) -> Vec<Self> {
        let batch = |examples: &[T; LANES]| Self {
            features: (0..inputs)
                .map(|feature| examples.each_ref().map(|one| read(one).0[feature]))
                .collect(),
            targets: examples.each_ref().map(|one| read(one).1),
        };
        examples.as_chunks().0.iter().map(batch).collect()
    }
}

/// One rectified layer, then one output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    inputs: usize,
    hidden: usize,
    /// For each hidden unit and then for the output: its weights, then its bias.
    parameters: Vec<f32>,
}

impl Network {
    /// From the [`Self::parameters`] of an earlier fit.
    pub fn new(inputs: usize, hidden: usize, parameters: Vec<f32>) -> Self {
        Self { inputs, hidden, parameters }
    }

    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// Minimizes cross-entropy by Adam, on one batch after another.
    pub fn fit(batches: Vec<Batch>, hidden: usize, steps: usize) -> Self {
        Self::fit_committee(batches, 1, hidden, steps)
    }

    /// Its log-odds are the mean of several fits' from different starts. Each goes its own way where there
    /// were no examples, as on real images, and the mean much less so.
    pub fn fit_committee(
        mut batches: Vec<Batch>,
        members: usize,
        units: usize,
        steps: usize,
    ) -> Self {
        let (inputs, hidden) = (batches[0].features.len(), members * units);
        let scales = standardize(&mut batches);
        let member = |number: usize| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(1 + number as u64);
            let mut parameters = Vec::new();
            for (from, to) in [(inputs, units), (units, 1)] {
                let reach = (3.0 / from as f32).sqrt();
                parameters.extend((0..(from + 1) * to).map(|_| random.random_range(-reach..reach)));
            }
            let mut network = Self { inputs, hidden: units, parameters };
            descend(&mut network, &batches, number * batches.len() / members, steps);
            network
        };
        let (mut parameters, mut outgoing, mut bias) = (Vec::new(), Vec::new(), 0.0);
        for one in (0..members).into_par_iter().map(member).collect::<Vec<_>>() {
            let (first, last) = one.parameters.split_at((inputs + 1) * units);
            parameters.extend(first);
            outgoing.extend(last[..units].iter().map(|weight| weight / members as f32));
            bias += last[units] / members as f32;
        }
        parameters.extend(outgoing.into_iter().chain([bias]));
        let mut network = Self { inputs, hidden, parameters };
        // Folding the scales into the first layer lets it take raw features.
        for unit in network.parameters.chunks_mut(inputs + 1).take(hidden) {
            for (i, (mean, scale)) in scales.iter().enumerate() {
                unit[i] *= scale;
                unit[inputs] -= unit[i] * mean;
            }
        }
        network
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// Room for the features, and after them the hidden units' activity.
    pub fn workspace(&self) -> Vec<Lanes> {
        vec![[0.0; LANES]; self.inputs + self.hidden]
    }

    /// The probabilities for the features at the start of `units`.
    #[inline(always)]
    pub fn predict(&self, units: &mut [Lanes]) -> Lanes {
        let sum = self.log_odds(units);
        each_lane(|i| logistic(sum[i]))
    }

    /// With each hidden unit's say scaled, and the bias moved, to suit these examples and their targets: logistic
    /// regression by coordinate descent, under a normal prior that holds it near what it was. It goes that `share` of the way.
    pub fn adapted<const N: usize>(&self, examples: &[([f32; N], f32)], share: f32) -> Self {
        let (mut adapted, split) = (self.clone(), (N + 1) * self.hidden);
        let (mut units, mut says) = (self.workspace(), vec![Vec::new(); self.hidden + 1]);
        let (mut log_odds, mut targets) = (Vec::new(), Vec::new());
        for examples in examples.chunks(LANES) {
            let example = |lane: usize| examples.get(lane).unwrap_or(&examples[0]);
            (0..N).for_each(|feature| units[feature] = each_lane(|i| example(i).0[feature]));
            log_odds.push(batch_log_odds(self, &mut units));
            targets.push(each_lane(|i| example(i).1));
            let outgoing = self.parameters[split..][..self.hidden].iter().chain([&1.0]);
            let activities = units[N..].iter().chain([&[1.0; LANES]]);
            for ((says, activity), weight) in says.iter_mut().zip(activities).zip(outgoing) {
                // No unit has a say in a lane without an example.
                says.push(each_lane(|i| activity[i] * weight * f32::from(i < examples.len())));
            }
        }
        let changes = regress(&says, log_odds, &targets);
        for (unit, (parameter, change)) in
            adapted.parameters[split..].iter_mut().zip(changes).enumerate()
        {
            *parameter += share * change * if unit == self.hidden { 1.0 } else { *parameter };
        }
        adapted
    }

    /// The log-odds for each of these examples.
    pub fn judge<const N: usize>(&self, examples: impl Iterator<Item = [f32; N]>) -> Vec<f32> {
        let (mut units, mut verdicts, mut examples) =
            (self.workspace(), Vec::new(), examples.peekable());
        while examples.peek().is_some() {
            let mut count = 0;
            for features in examples.by_ref().take(LANES) {
                units.iter_mut().zip(features).for_each(|(lanes, feature)| lanes[count] = feature);
                count += 1;
            }
            verdicts.extend_from_slice(&batch_log_odds(self, &mut units)[..count]);
        }
        verdicts
    }

    #[inline(always)]
    fn log_odds(&self, units: &mut [Lanes]) -> Lanes {
        let (features, hidden) = units[..self.inputs + self.hidden].split_at_mut(self.inputs);
        let (first, last) = self.parameters.split_at((self.inputs + 1) * self.hidden);
        for (unit, weights) in hidden.iter_mut().zip(first.chunks_exact(self.inputs + 1)) {
            let sum = weighted(features, weights);
            *unit = each_lane(|i| if sum[i] > 0.0 { sum[i] } else { 0.0 });
        }
        weighted(hidden, last)
    }

    /// Backpropagates the output's `error`.
    #[inline(always)]
    fn gradient(&self, units: &[Lanes], error: &Lanes, gradient: &mut [f32]) {
        #[inline(always)]
        fn slopes(inputs: &[Lanes], error: &Lanes, out: &mut [f32]) {
            for (input, slope) in inputs.iter().chain([&[1.0; LANES]]).zip(out) {
                *slope = dot(input, error);
            }
        }
        let ((features, hidden), split) =
            (units.split_at(self.inputs), (self.inputs + 1) * self.hidden);
        let (first, last) = gradient.split_at_mut(split);
        slopes(hidden, error, last);
        let outs = first.chunks_mut(self.inputs + 1).zip(&self.parameters[split..]);
        for (unit, (out, weight)) in hidden.iter().zip(outs) {
            slopes(
                features,
                &each_lane(|i| if unit[i] > 0.0 { weight * error[i] } else { 0.0 }),
                out,
            );
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn batch_log_odds(network: &Network, units: &mut [Lanes]) -> Lanes {
    network.log_odds(units)
}

/// How much more of each unit's say the examples ask for. The last is the bias.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn regress(says: &[Vec<Lanes>], mut log_odds: Vec<Lanes>, targets: &[Lanes]) -> Vec<f32> {
    let (hidden, mut changes) = (says.len() - 1, vec![0.0; says.len()]);
    for unit in (0..says.len()).cycle().take(ADAPTATION_SWEEPS * says.len()) {
        let precision =
            if unit == hidden { BIAS_PRECISION } else { UNITS_PRECISION / hidden as f32 };
        let (mut slope, mut curvature) = (-precision * changes[unit], precision);
        for ((say, log_odds), target) in says[unit].iter().zip(&log_odds).zip(targets) {
            let chance: Lanes = each_lane(|i| logistic(log_odds[i]));
            let error: Lanes = each_lane(|i| target[i] - chance[i]);
            slope += dot(&error, say);
            // The floor damps the step where it is sure and wrong.
            let bend = |i: usize| (chance[i] * (1.0 - chance[i])).max(0.1 * error[i].abs());
            curvature += dot(&each_lane(|i| bend(i) * say[i]), say);
        }
        let step = slope / curvature;
        changes[unit] += step;
        for (log_odds, say) in log_odds.as_flattened_mut().iter_mut().zip(says[unit].as_flattened())
        {
            *log_odds += step * say;
        }
    }
    changes
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn descend(network: &mut Network, batches: &[Batch], first: usize, steps: usize) {
    let mut units = network.workspace();
    let count = network.parameters.len();
    let (mut gradient, mut means, mut squares) =
        (vec![0.0; count], vec![0.0f32; count], vec![1.0f32; count]);
    for (step, batch) in batches.iter().cycle().skip(first).take(steps).enumerate() {
        units[..batch.features.len()].copy_from_slice(&batch.features);
        let predicted = network.predict(&mut units);
        network.gradient(&units, &each_lane(|i| predicted[i] - batch.targets[i]), &mut gradient);
        let rate = LEARNING_RATE * (1.0 - step as f32 / steps as f32);
        let moments = means.iter_mut().zip(&mut squares);
        for ((parameter, slope), (mean, square)) in
            network.parameters.iter_mut().zip(&gradient).zip(moments)
        {
            // The tiny terms keep an idle unit's moments from turning subnormal, which is slow.
            *mean += 0.1 * (slope + 1e-12 - *mean);
            *square += 0.01 * (slope * slope + 1e-8 - *square);
            *parameter -= rate * (*mean / square.sqrt() + WEIGHT_DECAY * *parameter);
        }
    }
}

/// Gives every feature mean 0 and variance 1, and returns each one's former mean and its factor.
fn standardize(batches: &mut [Batch]) -> Vec<(f32, f32)> {
    let count = (batches.len() * LANES) as f32;
    let features = batches[0].features.len();
    let rescale = |feature: usize| {
        let sum = |of: &dyn Fn(&Lanes) -> f32| -> f32 {
            batches.iter().map(|batch| of(&batch.features[feature])).sum()
        };
        let mean = sum(&|lanes| dot(lanes, &[1.0; LANES])) / count;
        let variance = sum(&|lanes| dot(lanes, lanes)) / count - mean * mean;
        let scale = 1.0 / variance.max(1e-4).sqrt();
        for batch in batches.iter_mut() {
            batch.features[feature] = each_lane(|i| (batch.features[feature][i] - mean) * scale);
        }
        (mean, scale)
    };
    (0..features).map(rescale).collect()
}

/// The last of the weights is the bias.
#[inline(always)]
fn weighted(inputs: &[Lanes], weights: &[f32]) -> Lanes {
    let mut sum = [weights[inputs.len()]; LANES];
    for (input, &weight) in inputs.iter().zip(weights) {
        for (sum, input) in sum.iter_mut().zip(input) {
            *sum += weight * input;
        }
    }
    sum
}

#[inline(always)]
fn dot(a: &Lanes, b: &Lanes) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        for i in 0..8 {
            sums[i] += a[i] * b[i];
        }
    }
    let half: [f32; 4] = std::array::from_fn(|i| sums[i] + sums[i + 4]);
    (half[0] + half[2]) + (half[1] + half[3])
}

/// 1 / (1 + e^-x), with the exponential as (1 - x/64)^64, which vectorizes.
#[inline(always)]
pub fn logistic(x: f32) -> f32 {
    let mut power = 1.0 - x.clamp(-16.0, 16.0) / 64.0;
    for _ in 0..6 {
        power *= power;
    }
    1.0 / (1.0 + power)
}
