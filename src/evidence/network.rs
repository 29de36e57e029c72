//! A small perceptron, quick enough to fit to each job's template.
//!
//! It multiplies and adds in a fixed order and never fuses the two, so every processor gets the same bits.

use multiversion::multiversion;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::plane::{LANES, Lanes, each_lane};

const LEARNING_RATE: f32 = 0.02;
const WEIGHT_DECAY: f32 = 0.01;

/// [`LANES`] examples: a row for each feature, then the probability that each is a boundary.
pub struct Batch {
    pub features: Vec<Lanes>,
    pub targets: Lanes,
}

/// Rectified layers, then one output.
#[derive(Clone, Debug)]
pub struct Network {
    /// The units of each layer, inputs first.
    sizes: Vec<usize>,
    /// For each unit in turn: its weights, then its bias.
    parameters: Vec<f32>,
}

impl Network {
    /// Minimizes cross-entropy by Adam, on one batch after another.
    pub fn fit(mut batches: Vec<Batch>, hidden: &[usize], steps: usize) -> Self {
        let inputs = batches[0].features.len();
        let scales = standardize(&mut batches);
        let sizes = [&[inputs], hidden, &[1]].concat();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut parameters = Vec::new();
        for layer in sizes.windows(2) {
            let reach = (3.0 / layer[0] as f32).sqrt();
            let count = (layer[0] + 1) * layer[1];
            parameters.extend((0..count).map(|_| random.random_range(-reach..reach)));
        }
        let mut network = Self { sizes, parameters };
        descend(&mut network, &batches, steps);
        // Folding the scales into the first layer lets it take raw features.
        for unit in network.parameters.chunks_mut(inputs + 1).take(network.sizes[1]) {
            for (i, (mean, scale)) in scales.iter().enumerate() {
                unit[i] *= scale;
                unit[inputs] -= unit[i] * mean;
            }
        }
        network
    }

    pub fn inputs(&self) -> usize {
        self.sizes[0]
    }

    /// Room for every unit's activity. The features go at its start.
    pub fn workspace(&self) -> Vec<Lanes> {
        vec![[0.0; LANES]; self.sizes.iter().sum()]
    }

    /// The probabilities for the features at the start of `units`.
    #[inline(always)]
    pub fn predict(&self, units: &mut [Lanes]) -> Lanes {
        let (mut start, mut parameters) = (0, &self.parameters[..]);
        for (depth, layer) in self.sizes.windows(2).enumerate() {
            let floor = if depth + 2 == self.sizes.len() { f32::MIN } else { 0.0 };
            let (inputs, outputs) = units[start..].split_at_mut(layer[0]);
            for output in &mut outputs[..layer[1]] {
                let mut sum = [parameters[layer[0]]; LANES];
                for (input, &weight) in inputs.iter().zip(parameters) {
                    add_scaled(&mut sum, input, weight);
                }
                *output = each_lane(|i| if sum[i] > floor { sum[i] } else { floor });
                parameters = &parameters[layer[0] + 1..];
            }
            start += layer[0];
        }
        each_lane(|i| logistic(units[start][i]))
    }

    /// Backpropagates from the error at the end of `errors`.
    #[inline(always)]
    fn gradient(&self, units: &[Lanes], errors: &mut [Lanes], gradient: &mut [f32]) {
        let (mut end, mut parameters_end) = (units.len(), self.parameters.len());
        for layer in self.sizes.windows(2).rev() {
            let (first_output, first_input) = (end - layer[1], end - layer[1] - layer[0]);
            let inputs = &units[first_input..first_output];
            let (input_errors, output_errors) = errors[first_input..end].split_at_mut(layer[0]);
            let first = parameters_end - (layer[0] + 1) * layer[1];
            let slopes = gradient[first..].chunks_mut(layer[0] + 1);
            for (error, slopes) in output_errors.iter().zip(slopes) {
                for (input, slope) in inputs.iter().chain([&[1.0; LANES]]).zip(slopes) {
                    *slope = dot(input, error);
                }
            }
            if first_input > 0 {
                for (j, (input, input_error)) in inputs.iter().zip(input_errors).enumerate() {
                    let mut sum = [0.0; LANES];
                    for (k, error) in output_errors.iter().enumerate() {
                        add_scaled(
                            &mut sum,
                            error,
                            self.parameters[first + k * (layer[0] + 1) + j],
                        );
                    }
                    *input_error = each_lane(|i| if input[i] > 0.0 { sum[i] } else { 0.0 });
                }
            }
            (end, parameters_end) = (first_output, first);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn descend(network: &mut Network, batches: &[Batch], steps: usize) {
    let (mut units, mut errors) = (network.workspace(), network.workspace());
    let count = network.parameters.len();
    let (mut gradient, mut means, mut squares) =
        (vec![0.0; count], vec![0.0f32; count], vec![1.0f32; count]);
    for (step, batch) in batches.iter().cycle().take(steps).enumerate() {
        units[..batch.features.len()].copy_from_slice(&batch.features);
        let predicted = network.predict(&mut units);
        errors[units.len() - 1] = each_lane(|i| predicted[i] - batch.targets[i]);
        network.gradient(&units, &mut errors, &mut gradient);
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

#[inline(always)]
fn add_scaled(sum: &mut Lanes, input: &Lanes, weight: f32) {
    for (sum, input) in sum.iter_mut().zip(input) {
        *sum += weight * input;
    }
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
