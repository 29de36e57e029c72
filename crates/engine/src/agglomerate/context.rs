//! A slice with its neighbors, laid out for the U-Net.

use ndarray::{Array2, Zip};

use super::{Belief, Prediction};
use crate::cut::BandWidth;
use crate::evidence::unet::Conditions;
use crate::evidence::{PreparedSlice, Strength, outline_by, widened};
use crate::labels::Mark;

/// How many slices ahead have a say.
pub const LOOK_AHEAD: usize = 2;

/// Distances from a predicted boundary beyond this many pixels all count alike.
const FAR: usize = 16;
/// In the plane of predicted boundaries: where nothing is known, and the least for a boundary.
const UNKNOWN: u8 = 70;
const NEWEST: f32 = 150.0;

/// Another slice's evidence, moved into this one's frame.
pub struct Aligned {
    pub strength: Strength,
    pub background: Option<Array2<u8>>,
}

pub struct Context<'a> {
    pub slice: &'a PreparedSlice,
    pub prediction: &'a Prediction,
    pub before: Option<Aligned>,
    /// The next first.
    pub ahead: Vec<Aligned>,
    /// How far boundaries are expected to be from their predicted places, if the user has said.
    pub max_shift: Option<u32>,
    /// Nothing was learned, so only the image itself is of use.
    pub is_unaided: bool,
    /// What a walk from the other side believed of this slice. It takes the place of the last slice ahead.
    pub second_opinion: Option<&'a Belief>,
    /// Is called when the U-Net is done. The rest takes one thread, and leaves the others free.
    pub on_serial: &'a (dyn Fn() + Sync),
}

pub struct NetworkInput {
    pub planes: Vec<Array2<u8>>,
    pub conditions: Conditions,
    /// Squared, from each pixel to a predicted boundary.
    pub(super) distances: Array2<u16>,
    pub(super) shift: usize,
    /// The strength near each pixel on the slice before, or else 0, and on the next, or else half.
    pub(super) nearby: [Strength; 2],
    /// The lesser of its correlations with those two, or 0 if one is missing.
    pub(super) steadiness: f32,
}

impl Aligned {
    /// Stands in for a slice that has labels and no image to trust: a perfect image of them.
    pub fn drawn(Prediction { regions, pasts, .. }: &Prediction) -> Self {
        let marks = regions.map.map(|region| pasts[region].mark);
        let background = marks.map(|mark| 255 * u8::from(mark == Mark::Background));
        Self { strength: crate::evidence::outline(&marks), background: Some(background.to_array()) }
    }

    pub fn of(slice: &PreparedSlice, carry: impl Fn(&Array2<u8>) -> Array2<u8>) -> Self {
        Self { strength: carry(slice.strength()), background: slice.background.as_ref().map(carry) }
    }
}

impl<'a> Context<'a> {
    pub fn alone(slice: &'a PreparedSlice, prediction: &'a Prediction) -> Self {
        Self {
            slice,
            prediction,
            before: None,
            ahead: Vec::new(),
            max_shift: None,
            is_unaided: false,
            second_opinion: None,
            on_serial: &|| {},
        }
    }

    pub fn input(&self) -> NetworkInput {
        let Self { slice, prediction, before, ahead, .. } = self;
        let (strength, Prediction { regions, pasts, .. }) = (slice.strength(), prediction);
        let mut outline = outline_by(&regions.map, |[a, b]| {
            let age = |past: &super::Past| if past.mark.label().is_some() { past.age } else { 1.0 };
            let is_known = pasts[a].mark.label().or(pasts[b].mark.label()).is_some();
            u8::from(is_known)
                * (NEWEST + (255.0 - NEWEST) * age(&pasts[a]).min(age(&pasts[b]))) as u8
        });
        let band = BandWidth::new(&outline, strength, self.max_shift, FAR);
        let nothing = |value: u8| Array2::from_elem(strength.dim(), value);
        let nearby = [
            before.as_ref().map_or_else(|| nothing(0), |before| widened(&before.strength)),
            ahead.first().map_or_else(|| nothing(127), |next| widened(&next.strength)),
        ];
        if self.is_unaided {
            let planes = crate::evidence::unaided_planes(slice);
            return NetworkInput {
                planes,
                conditions: crate::evidence::unaided_conditions(slice),
                distances: band.distances,
                shift: band.width,
                nearby,
                steadiness: 0.0,
            };
        }
        let alike = |other: Option<&Aligned>, to: &Strength| {
            other.map_or(0.0, |other| correlation(&other.strength, to))
        };
        let [clutter, hidden, concavity] = prediction.style.conditions();
        let opinion = self.second_opinion.map(|Belief { boundary, background, .. }| Aligned {
            strength: boundary.clone(),
            background: background.clone(),
        });
        let neighbors = [before.as_ref(), ahead.first(), opinion.as_ref().or(ahead.get(1))];
        let [with_before, with_next] =
            [before.as_ref(), ahead.first()].map(|other| alike(other, strength));
        let steadiness = with_before.min(with_next);
        let conditions = [
            with_before,
            alike(before.as_ref(), &outline),
            with_next,
            alike(neighbors[2], strength),
            correlation(&outline, strength),
            (band.width as f32 / 7.0).ln().min(1.0),
            f32::from(prediction.is_drawn),
            f32::from(!ahead.is_empty()),
            clutter,
            hidden,
            concavity,
        ];
        let painted = |value: fn(&super::Past) -> u8| {
            regions.map.map(|region| value(&pasts[region])).to_array()
        };
        if pasts.iter().any(|past| past.mark == Mark::Unknown) {
            let unknown = painted(|past| UNKNOWN * u8::from(past.mark == Mark::Unknown));
            Zip::from(&mut outline)
                .and(&unknown)
                .for_each(|mark, &unknown| *mark = unknown.max(*mark));
        }
        let mut planes =
            vec![strength.clone(), slice.tone.clone(), outline, painted(|past| past.lines)];
        planes.extend(
            neighbors.map(|other| other.map_or_else(|| nothing(0), |other| other.strength.clone())),
        );
        if let Some(background) = &slice.background {
            planes.push(background.clone());
            planes.push(painted(|past| match past.mark {
                Mark::Background => 255,
                Mark::Unknown => 128,
                Mark::Segment(_) => 0,
            }));
            planes.extend(neighbors.map(|other| {
                other.and_then(|other| other.background.clone()).unwrap_or_else(|| nothing(128))
            }));
        }
        NetworkInput {
            planes,
            conditions,
            distances: band.distances,
            shift: band.width,
            nearby,
            steadiness,
        }
    }
}

/// Pearson's r, over every fourth row.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn correlation(first: &Array2<u8>, second: &Array2<u8>) -> f32 {
    let (mut sums, mut count) = ([0u64; 5], 0);
    for (a, b) in first.rows().into_iter().zip(second.rows()).step_by(4) {
        let row =
            crate::motion::moments(a.as_slice().expect("a row"), b.as_slice().expect("a row"));
        (sums, count) = (std::array::from_fn(|i| sums[i] + u64::from(row[i])), count + a.len());
    }
    crate::motion::pearson(sums, count)
}
