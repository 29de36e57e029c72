//! What the rows below a pixel add to its odds in one mode, by belief propagation.

use crate::grid::opposite;
use crate::sample::energy::Energy;

/// The directions of the next row.
pub const BELOW: [usize; 3] = [1, 2, 3];

/// Passes up and down. A few soften the outline; many would let a shallow mode drain away.
const PASSES: usize = 2;

/// For each mode, the log odds that each of `pixels` gets from those of them in the next row.
/// `links` gives the places of a pixel's neighbors in `pixels`.
pub fn forecast(
    model: &Energy,
    pixels: &[usize],
    links: &[[Option<u32>; 8]],
    modes: [&[bool]; 2],
) -> [Vec<f32>; 2] {
    let ties: Vec<[f32; 8]> = pixels.iter().map(|&at| model.bonds[at].map(f32::exp)).collect();
    let alone: Vec<f64> = pixels.iter().map(|&at| f64::from(model.alone[at]).exp()).collect();
    modes.map(|mode| {
        // Messages are factors on the odds. They start as if every neighbor were sure of its label.
        let sure = |(&pixel, ties): (&usize, &[f32; 8])| -> [f32; 8] {
            std::array::from_fn(
                |to| if mode[model.grid.neighbor(pixel, to)] { ties[to] } else { 1.0 },
            )
        };
        let mut messages: Vec<[f32; 8]> = pixels.iter().zip(&ties).map(sure).collect();
        let down_and_up = (0..pixels.len()).chain((0..pixels.len()).rev());
        for place in std::iter::repeat_n(down_and_up, PASSES).flatten() {
            let heard = messages[place].map(f64::from);
            let odds = heard.iter().fold(alone[place], |odds, message| odds * message);
            let told: [f32; 8] = std::array::from_fn(|to| {
                ((heard[to] + f64::from(ties[place][to]) * odds) / (heard[to] + odds)) as f32
            });
            for (to, link) in links[place].iter().enumerate() {
                if let Some(next) = link {
                    messages[*next as usize][opposite(to)] = told[to];
                }
            }
        }
        let from_below = |(heard, links): (&[f32; 8], &[Option<u32>; 8])| {
            let below = BELOW.iter().filter(|&&to| links[to].is_some());
            below.map(|&to| f64::from(heard[to])).product::<f64>().ln() as f32
        };
        messages.iter().zip(links).map(from_below).collect()
    })
}
