//! Fits a U-Net to pictures. Each layer's weights take an orthogonalized step (Muon), and its biases Adam's.

use ndarray::{Array2, s};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use ringcut_engine::evidence::unet::{CHANNELS, Channels, LAYERS, Layer, UNet};
use ringcut_engine::sample::Random;

use ringcut_engine::unrolled;

use super::backward::{Patch, gradient};
use super::examples::Picture;

pub const PATCH: usize = 96;
const BATCH: usize = 6;
const JITTER: f32 = 0.1;
const LEAST_ERROR: f32 = 0.015;
const MOMENTUM: f32 = 0.9;
const WEIGHT_DECAY: f32 = 0.03;
/// The biases' rate, beside 1 for the weights.
const BIAS_RATE: f32 = 0.25;

pub fn initial(planes: usize, random: &mut Random) -> UNet {
    let mut parameters = Vec::new();
    for (layer, range) in LAYERS.into_iter().zip(UNet::layout(planes)) {
        let inputs = layer.inputs(planes);
        let reach = (if layer == Layer::Head { 0.3 } else { 4.0 } / inputs as f32).sqrt();
        parameters.extend(
            (0..inputs).map(|_| [(); CHANNELS].map(|()| random.random_range(-reach..reach))),
        );
        parameters.resize(range.end, [0.0; CHANNELS]);
    }
    UNet { planes, parameters }
}

/// The rate falls from `rate` to nothing. Gives the boundary's mean squared error over the last tenth of the steps.
pub fn descend(
    net: &mut UNet,
    pictures: &[Picture],
    steps: usize,
    rate: f32,
    random: &mut Random,
) -> f32 {
    let pictures: Vec<_> = pictures
        .iter()
        .filter(|one| one.weights.nrows().min(one.weights.ncols()) >= PATCH)
        .collect();
    let zeros = || vec![[0.0f32; CHANNELS]; net.parameters.len()];
    let (mut means, mut squares, mut late_error) = (zeros(), zeros(), 0.0);
    for step in 0..steps {
        let patches: Vec<_> = (0..BATCH).map(|_| lively_patch(&pictures, random)).collect();
        let gradients: Vec<_> = patches.par_iter().map(|patch| gradient(net, patch)).collect();
        let mut slopes = vec![[0.0; CHANNELS]; net.parameters.len()];
        // Halving the error on a clean patch is worth as much as on a hopeless one.
        for (gradient, error) in &gradients {
            slopes
                .as_flattened_mut()
                .iter_mut()
                .zip(gradient.as_flattened())
                .for_each(|(sum, part)| *sum += part / (error + LEAST_ERROR));
            late_error += if step >= steps - steps / 10 {
                error / (BATCH * (steps / 10)) as f32
            } else {
                0.0
            };
        }
        for ((slope, mean), square) in slopes
            .as_flattened_mut()
            .iter_mut()
            .zip(means.as_flattened_mut())
            .zip(squares.as_flattened_mut())
        {
            *mean += (1.0 - MOMENTUM) * (*slope - *mean);
            *square += (*slope * *slope + 1e-14 - *square) / (step + 1).min(100) as f32;
            *slope += MOMENTUM * (*mean - *slope);
        }
        let rate = rate * (1.0 - step as f32 / steps as f32).min((step + 1) as f32 / 50.0);
        for (layer, range) in LAYERS.into_iter().zip(UNet::layout(net.planes)) {
            let biases = range.start + layer.inputs(net.planes);
            orthogonalize(&mut slopes[range.start..biases]);
            for at in range {
                for (channel, parameter) in net.parameters[at].iter_mut().enumerate() {
                    let slope = slopes[at][channel];
                    *parameter -= rate
                        * if at < biases {
                            slope + WEIGHT_DECAY * *parameter
                        } else {
                            BIAS_RATE * slope / squares[at][channel].sqrt()
                        };
                }
            }
        }
    }
    late_error
}

/// Many patches are empty background, of which a few teach enough.
fn lively_patch<'a>(pictures: &[&'a Picture], random: &mut Random) -> Patch<'a> {
    loop {
        let patch = patch(pictures.choose(random).expect("some picture"), random);
        let outlined =
            patch.targets[0].slice(s![..;4, ..;4]).iter().filter(|&&target| target > 0).count();
        if random.random_range(0..40) <= 10 + outlined {
            return patch;
        }
    }
}

fn patch<'a>(picture: &'a Picture, random: &mut Random) -> Patch<'a> {
    let [y, x] = [picture.weights.nrows(), picture.weights.ncols()]
        .map(|side| random.random_range(0..=side - PATCH));
    let cut = |plane: &'a Array2<u8>| plane.slice(s![y..y + PATCH, x..x + PATCH]);
    Patch {
        planes: picture.planes.iter().map(cut).collect(),
        // Exact conditions would name the stack, which the network could then learn by heart.
        conditions: picture
            .conditions
            .map(|value| value + random.random_range(-JITTER..JITTER) * f32::from(value != 0.0)),
        targets: picture.targets.each_ref().map(cut),
        weights: cut(&picture.weights),
    }
}

/// Brings every singular value near 1, by Newton-Schulz iterations.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+fma", "x86_64+avx2+fma"))]
fn orthogonalize(matrix: &mut [Channels]) {
    use ringcut_engine::evidence::unet::multiply_add;
    #[inline(always)]
    fn times(row: &Channels, square: &[Channels; CHANNELS]) -> Channels {
        row.iter()
            .zip(square)
            .fold([0.0; CHANNELS], |sum, (&factor, values)| multiply_add(factor, values, &sum))
    }
    let norm = matrix.as_flattened().iter().map(|value| value * value).sum::<f32>().sqrt() + 1e-12;
    matrix.as_flattened_mut().iter_mut().for_each(|value| *value /= norm);
    for _ in 0..5 {
        let mut gram = [[0.0; CHANNELS]; CHANNELS];
        for row in matrix.iter() {
            unrolled!(i < 8 => gram[i] = multiply_add(row[i], row, &gram[i]));
            unrolled!(i < 8 => gram[8 + i] = multiply_add(row[8 + i], row, &gram[8 + i]));
        }
        let polynomial: [Channels; CHANNELS] = std::array::from_fn(|i| {
            let squared = times(&gram[i], &gram);
            std::array::from_fn(|j| {
                3.4445 * f32::from(i == j) - 4.775 * gram[i][j] + 2.0315 * squared[j]
            })
        });
        matrix.iter_mut().for_each(|row| *row = times(row, &polynomial));
    }
}
