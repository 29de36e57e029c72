use ndarray::{Array2, Array3};
use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::testing::scenes::random;
use crate::testing::seeded;

/// The head's output, one multiplication at a time.
fn naive(net: &UNet, planes: &[Array2<u8>], conditions: &Conditions) -> Array3<f32> {
    let mut outputs: Vec<Array3<f32>> = Vec::new();
    for (layer, range) in LAYERS.into_iter().zip(UNet::layout(net.planes)) {
        let at = |index: usize, y: usize, x: usize, channel: usize| {
            *outputs[index].get((y, x, channel)).unwrap_or(&0.0)
        };
        let last = outputs.len().wrapping_sub(1);
        let (height, width, _) = match layer {
            Layer::Stem => (planes[0].nrows().div_ceil(2), planes[0].ncols().div_ceil(2), 0),
            Layer::Pool => {
                (outputs[last].dim().0.div_ceil(2), outputs[last].dim().1.div_ceil(2), 0)
            }
            Layer::Join(skip) => outputs[skip].dim(),
            _ => outputs[last].dim(),
        };
        let output = Array3::from_shape_fn((height, width, CHANNELS), |(y, x, channel)| {
            let input = |i: usize| match layer {
                Layer::Stem => {
                    let clamped = |at: usize, side: usize| at.saturating_sub(1).min(side - 1);
                    let plane = &planes[i / 16];
                    (f32::from(
                        plane[[
                            clamped(2 * y + i / 4 % 4, plane.nrows()),
                            clamped(2 * x + i % 4, plane.ncols()),
                        ]],
                    ) - 48.0)
                        / 96.0
                }
                Layer::Head => at(last, y, x, i),
                _ => {
                    at(last, (y + i / 48).wrapping_sub(1), (x + i / 16 % 3).wrapping_sub(1), i % 16)
                }
            };
            let inputs = (0..layer.inputs(net.planes)).map(input).chain(*conditions).chain([1.0]);
            let sum: f32 = inputs
                .zip(&net.parameters[range.clone()])
                .map(|(input, weights)| input * weights[channel])
                .sum();
            match layer {
                Layer::Pool => {
                    (0..4).map(|i| at(last, 2 * y + i / 2, 2 * x + i % 2, channel)).sum::<f32>()
                        / 4.0
                }
                Layer::Join(skip) => at(skip, y, x, channel) + at(last, y / 2, x / 2, channel),
                Layer::Head => sum,
                _ => sum.max(LEAK * sum),
            }
        });
        outputs.push(output);
    }
    outputs.pop().unwrap()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_maps_are_those_of_plain_arithmetic(seed: u64, dim in (1..30usize, 1..60usize)) {
        let mut random = random(seed);
        let count = UNet::layout(2)[LAYERS.len() - 1].end;
        let parameters = (0..count).map(|_| [(); CHANNELS].map(|()| random.random_range(-0.17..0.17))).collect();
        let (net, conditions) = (UNet { planes: 2, parameters }, random.random());
        let planes = [(); 2].map(|()| Array2::from_shape_simple_fn(dim, || random.random::<u8>()));
        let wanted = naive(&net, &planes, &conditions);
        let maps = net.maps(&planes.each_ref().map(|plane| plane.view()), &conditions, &Cancel::default()).unwrap();
        for (output, map) in maps.iter().enumerate() {
            for ((y, x), &found) in map.indexed_iter() {
                let log_odds = wanted[[y / 2, x / 2, 4 * output + y % 2 * 2 + x % 2]];
                prop_assert!((f32::from(found) - 255.0 * logistic(log_odds)).abs() < 0.6);
            }
        }
    }
}
