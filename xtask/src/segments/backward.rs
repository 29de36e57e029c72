//! The gradient of the U-Net's loss on one patch.

use multiversion::multiversion;
use ndarray::ArrayView2;
use ringcut_engine::evidence::unet::{
    CHANNELS, Channels, Conditions, LAYERS, LEAK, Layer, OUTPUTS, Tensor, UNet, convolve_row,
    fill_rows, multiply_add, stem_rows,
};

use ringcut_engine::unrolled;

use super::examples::USUAL_WEIGHT;

/// Of boundary, depth and background in the loss.
const IMPORTANCE: [f32; OUTPUTS] = [1.0, 0.5, 0.5];

/// Part of a picture, of an even size.
pub struct Patch<'a> {
    pub planes: Vec<ArrayView2<'a, u8>>,
    pub conditions: Conditions,
    pub targets: [ArrayView2<'a, u8>; OUTPUTS],
    pub weights: ArrayView2<'a, u8>,
}

/// The gradient of the mean cross-entropy, and the mean squared error in the boundary.
pub fn gradient(net: &UNet, patch: &Patch<'_>) -> (Vec<Channels>, f32) {
    let outputs = net.activations(&patch.planes, &patch.conditions, true);
    let (mut error, loss) = head_error(&outputs[LAYERS.len() - 1], patch);
    let mut gradient = vec![[0.0; CHANNELS]; net.parameters.len()];
    let mut skipped: Vec<Option<Tensor>> = vec![None; LAYERS.len()];
    for (index, (layer, range)) in
        LAYERS.into_iter().zip(UNet::layout(net.planes)).enumerate().rev()
    {
        if let Some(more) = skipped[index].take() {
            error
                .pixels
                .as_flattened_mut()
                .iter_mut()
                .zip(more.pixels.as_flattened())
                .for_each(|(error, more)| *error += more);
        }
        if matches!(layer, Layer::Stem | Layer::Convolution) {
            through_activation(
                error.pixels.as_flattened_mut(),
                outputs[index].pixels.as_flattened(),
            );
        }
        let input = &outputs[index.saturating_sub(1)];
        let weights = &net.parameters[range.clone()][..layer.inputs(net.planes)];
        let (of_weights, of_biases) = gradient[range].split_at_mut(weights.len());
        let (mut total, mut scratch) = ([0.0; CHANNELS], Vec::new());
        for y in (0..error.height).filter(|_| !weights.is_empty()) {
            let errors = error.row(y);
            total =
                errors.iter().fold(total, |sum, error| std::array::from_fn(|i| sum[i] + error[i]));
            match layer {
                Layer::Stem => correlate::<2, 4, 4>(
                    &stem_rows(&patch.planes, y, &mut scratch),
                    errors,
                    of_weights,
                ),
                Layer::Head => correlate::<CHANNELS, CHANNELS, 8>(
                    &[&input.rows_around(y)[1][CHANNELS..]],
                    errors,
                    of_weights,
                ),
                _ => correlate::<CHANNELS, { 3 * CHANNELS }, 12>(
                    &input.rows_around(y),
                    errors,
                    of_weights,
                ),
            }
        }
        for (slope, value) in of_biases.iter_mut().zip(patch.conditions.iter().chain([&1.0])) {
            *slope = total.map(|total| total * value);
        }
        if layer == Layer::Stem {
            break;
        }
        // The same convolution, turned by half a turn and with its inputs and outputs swapped.
        let taps = weights.len() / CHANNELS;
        let turned: Vec<Channels> = (0..weights.len())
            .map(|at| {
                std::array::from_fn(|i| {
                    weights[(taps - 1 - at / CHANNELS) * CHANNELS + i][at % CHANNELS]
                })
            })
            .collect();
        let (mut earlier, zero) = (Tensor::zeros(input.height, input.width), &[0.0; CHANNELS]);
        fill_rows(&mut earlier, |y, _, out| match layer {
            Layer::Head => convolve_row::<CHANNELS, CHANNELS>(
                &[&error.rows_around(y)[1][CHANNELS..]],
                &turned,
                zero,
                1.0,
                out,
            ),
            Layer::Pool => (0..input.width)
                .for_each(|x| out[x] = error.row(y / 2)[x / 2].map(|part| 0.25 * part)),
            Layer::Join(_) => {
                for (x, part) in (2 * y..error.height.min(2 * y + 2))
                    .flat_map(|y| error.row(y).iter().enumerate())
                {
                    (0..CHANNELS).for_each(|i| out[x / 2][i] += part[i]);
                }
            }
            _ => convolve_row::<CHANNELS, { 3 * CHANNELS }>(
                &error.rows_around(y),
                &turned,
                zero,
                1.0,
                out,
            ),
        });
        let later = std::mem::replace(&mut error, earlier);
        if let Layer::Join(skip) = layer {
            skipped[skip] = Some(later);
        }
    }
    (gradient, loss)
}

#[multiversion(targets("x86_64+avx2"))]
fn head_error(head: &Tensor, patch: &Patch<'_>) -> (Tensor, f32) {
    let (mut error, mut loss) = (Tensor::zeros(head.height, head.width), 0.0);
    let share = 1.0 / (f32::from(USUAL_WEIGHT) * patch.weights.len() as f32);
    for y in 0..head.height {
        let rows = |plane: &'_ ArrayView2<'_, u8>| [0, 1].map(|dy| plane.row(2 * y + dy).to_vec());
        let (targets, weights) = (patch.targets.each_ref().map(rows), rows(&patch.weights));
        for (x, (error, log_odds)) in error.row_mut(y).iter_mut().zip(head.row(y)).enumerate() {
            let mut found = [0.0; CHANNELS];
            (0..CHANNELS).for_each(|i| found[i] = ringcut_engine::evidence::logistic(log_odds[i]));
            for i in 0..4 * OUTPUTS {
                let (row, column) = (i / 2 % 2, 2 * x + i % 2);
                let off = found[i] - f32::from(targets[i / 4][row][column]) * (1.0 / 255.0);
                error[i] = off * IMPORTANCE[i / 4] * share * f32::from(weights[row][column]);
                loss += if i < 4 { error[i] * off } else { 0.0 };
            }
        }
    }
    (error, loss)
}

#[multiversion(targets("x86_64+avx2"))]
fn through_activation(errors: &mut [f32], outputs: &[f32]) {
    errors
        .iter_mut()
        .zip(outputs)
        .for_each(|(error, &output)| *error *= if output > 0.0 { 1.0 } else { LEAK });
}

/// Adds each input times each error to its weights' gradient, `TAPS` weights at a time.
#[multiversion(targets("x86_64+avx512f+avx512vl+fma", "x86_64+avx2+fma"))]
fn correlate<const STEP: usize, const SPAN: usize, const TAPS: usize>(
    rows: &[&[f32]],
    errors: &[Channels],
    gradient: &mut [Channels],
) {
    for (row, gradient) in rows.iter().zip(gradient.as_chunks_mut::<SPAN>().0) {
        for (block, out) in gradient.as_chunks_mut::<TAPS>().0.iter_mut().enumerate() {
            let mut sums = *out;
            for (x, error) in errors.iter().enumerate() {
                let inputs = &row[x * STEP + block * TAPS..][..TAPS];
                unrolled!(tap < TAPS => sums[tap] = multiply_add(inputs[tap], error, &sums[tap]));
            }
            *out = sums;
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::RngExt;
    use ringcut_engine::sample::stream;

    use super::*;

    #[test]
    fn the_gradient_is_the_slope_of_the_loss() {
        let random = &mut stream(1, 0);
        let mut net = super::super::descent::initial(2, random);
        let planes =
            [(); 5].map(|()| Array2::from_shape_simple_fn((22, 26), || random.random::<u8>()));
        let [a, b, targets @ ..] = planes.each_ref().map(|plane| plane.view());
        let weights = Array2::from_elem((22, 26), USUAL_WEIGHT);
        let patch = Patch {
            planes: vec![a, b],
            conditions: random.random(),
            targets,
            weights: weights.view(),
        };
        let loss = |net: &UNet| -> f64 {
            let head = net.activations(&patch.planes, &patch.conditions, false).pop().unwrap();
            let of_pixel = |output: usize, ((y, x), &target): ((usize, usize), &u8)| {
                let log_odds = f64::from(head.row(y / 2)[x / 2][4 * output + y % 2 * 2 + x % 2]);
                f64::from(IMPORTANCE[output])
                    * (log_odds.exp().ln_1p() - log_odds * f64::from(target) / 255.0)
            };
            (0..OUTPUTS)
                .flat_map(|output| {
                    targets[output].indexed_iter().map(move |one| of_pixel(output, one))
                })
                .sum::<f64>()
                / (22.0 * 26.0)
        };
        let found = gradient(&net, &patch).0;
        for range in UNet::layout(2).into_iter().filter(|range| !range.is_empty()) {
            for at in [range.start + 5, range.end - 1] {
                let mut nudged = |by: f32| {
                    net.parameters[at][3] += by;
                    loss(&net)
                };
                let slope = (nudged(0.004) - nudged(-0.008)) / 0.008;
                nudged(0.004);
                assert!(
                    (slope - f64::from(found[at][3])).abs() < 3e-4 + 0.1 * slope.abs(),
                    "{at}: {slope} {}",
                    found[at][3]
                );
            }
        }
    }
}
