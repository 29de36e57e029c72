//! Fits the confidence network to the mistakes that propagation makes on generated stacks.

use std::collections::HashMap;

use ndarray::Array2;
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use ringcut_engine::confidence::{FEATURES, HIDDEN, History, Lineages, features_at};
use ringcut_engine::evidence::{Batch, Network, Strength};
use ringcut_engine::labels::{Overlaps, Runs};
use ringcut_engine::propagate::{self, Finished, Template, Topology};
use ringcut_engine::sample::{Random, stream};
use ringcut_engine::synth::{self, Lines, Section, Volume};
use ringcut_engine::{Image, Label, LabelMap};

const WEIGHTS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/engine/src/confidence/weights.txt");

const STACKS: usize = 128;
const SLICES: usize = 10;
const EXAMPLES_A_SLICE: usize = 1000;
const STEPS: usize = 200_000;

/// How wrong a segment is that has the right outline and another id. That includes every newborn:
/// generated stacks have few false ones, and real stacks many.
const SLIPPED: f32 = 0.35;

/// How wrong a pixel is that moving the truth by one pixel would change. Real boundaries are not
/// as sharp as generated ones.
const BLURRED: f32 = 0.5;

/// One propagated slice of a generated stack.
pub struct TrialSlice {
    pub labels: Runs,
    pub predicted: Runs,
    pub strength: Strength,
    pub truth: LabelMap,
    /// For each pixel, from 0 to 1.
    pub wrong: Array2<f32>,
}

/// The slices after the first, which is the template.
pub fn attempts(settings: &synth::Settings, topology: Topology) -> Vec<TrialSlice> {
    let volume = Volume::new(settings);
    let sections: Vec<Section> = (0..settings.slices).map(|slice| volume.slice(slice)).collect();
    let template = Template { slice: Some(0), labels: sections[0].truth.clone() };
    let images: Vec<Image> =
        sections.iter().map(|one| Image::grey(one.image.mapv(f32::from))).collect();
    let settings = propagate::Settings { topology, ..Default::default() };
    let slices = propagate::arrays(&images, &[template], settings).expect("a valid stack").slices;
    let attempt = |Finished { labels, report, strength, origin, .. }| {
        let predicted = origin.map(|origin| origin.motion.carry(&origin.labels))?;
        let truth = sections[report.slice].truth.clone();
        let wrong = mistakes(&labels, &truth);
        Some(TrialSlice { labels: Runs::new(labels.view()), predicted, strength, truth, wrong })
    };
    slices.into_iter().filter_map(attempt).collect()
}

/// A pixel is wrong unless its label and its true segment are each other's largest overlap.
fn mistakes(labels: &LabelMap, truth: &LabelMap) -> Array2<f32> {
    let mut rising: Vec<_> = Overlaps::of(&labels.into(), &truth.into())
        .iter()
        .map(|one| (one.shared, <[Label; 2]>::from(one.ids)))
        .collect();
    rising.sort_unstable();
    let partners: [HashMap<Label, Label>; 2] =
        [0, 1].map(|side| rising.iter().map(|(_, ids)| (ids[side], ids[1 - side])).collect());
    ndarray::Zip::from(labels).and(truth).map_collect(|found, right| {
        let paired = partners[0][found] == *right && partners[1][right] == *found;
        if paired { SLIPPED * f32::from(found != right) } else { 1.0 }
    })
}

fn any_stack(random: &mut Random) -> synth::Settings {
    let grain = 20.0 * 3_f32.powf(random.random());
    synth::Settings {
        width: 160 + 4 * grain as usize,
        height: 256,
        slices: SLICES,
        grain,
        spacing: grain * random.random_range(0.02..0.12),
        drift: random.random_range(0.0..3.0),
        noise: random.random_range(0.5..1.7),
        boundary: if random.random() { Lines::Bright } else { Lines::Dark },
        seed: random.random(),
        ..Default::default()
    }
}

fn examples(number: usize) -> Vec<([f32; FEATURES], f32)> {
    let mut random = stream(1, number);
    let topology = if number.is_multiple_of(8) { Topology::Strict } else { Topology::Adaptive };
    let (mut examples, mut lineages) = (Vec::new(), Lineages::new());
    for slice in attempts(&any_stack(&mut random), topology) {
        let TrialSlice { labels, predicted, strength, truth, wrong } = &slice;
        let mut draw =
            || (random.random_range(0..wrong.len()), [(); 2].map(|()| random.random_range(0..3)));
        let (pixels, nudges): (Vec<usize>, Vec<[usize; 2]>) =
            (0..EXAMPLES_A_SLICE).map(|_| draw()).unzip();
        let features;
        (features, lineages) =
            features_at(labels, strength, History { predicted, lineages: &lineages }, &pixels);
        for ((pixel, [dy, dx]), features) in pixels.into_iter().zip(nudges).zip(features) {
            let at = (pixel / truth.ncols(), pixel % truth.ncols());
            let [y, x] = [at.0 + dy, at.1 + dx].map(|at| at.wrapping_sub(1));
            let is_blurred = truth.get((y, x)).is_some_and(|&near| near != truth[at]);
            let target = wrong[at].max(BLURRED * f32::from(is_blurred));
            examples.push((features, target));
        }
    }
    examples
}

pub fn fit() {
    let mut examples: Vec<_> = (0..STACKS).into_par_iter().flat_map_iter(examples).collect();
    examples.shuffle(&mut stream(2, 0));

    let network = Network::fit(
        Batch::all(&examples, FEATURES, |(features, target)| (features, *target)),
        HIDDEN,
        STEPS,
    );
    let line =
        |weights: &[f32]| weights.iter().map(f32::to_string).collect::<Vec<_>>().join(" ") + "\n";
    let text: String = network.parameters().chunks(FEATURES + 1).map(line).collect();
    std::fs::write(WEIGHTS, text).expect("the checkout is writable");
}

#[cfg(test)]
mod tests {
    use ringcut_engine::Cancel;
    use ringcut_engine::confidence::{SegmentUncertainty, assess};

    use super::*;

    /// Fails when propagation has changed so much that the network needs fitting again.
    #[test]
    fn doubt_finds_the_mistakes_on_a_stack_that_the_network_was_not_fitted_to() {
        let settings = synth::Settings { width: 320, height: 240, slices: 6, ..Default::default() };
        let (mut lineages, mut pixels, mut held) = (Lineages::new(), Vec::new(), Vec::new());
        for slice in attempts(&settings, Topology::Adaptive) {
            let history = History { predicted: &slice.predicted, lineages: &lineages };
            let found =
                assess(&slice.labels, &slice.strength, Some(history), &Cancel::default()).unwrap();
            pixels.extend(found.confidence.into_iter().zip(slice.wrong));
            for SegmentUncertainty { label, interval: [least, most], .. } in found.segments {
                let area = slice.truth.iter().filter(|&&right| right == label).count() as u32;
                held.extend((area > 0).then_some((least..=most).contains(&area)));
            }
            lineages = found.lineages;
        }
        pixels.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut wrong, mut right, mut in_order) = (0.0, 0.0, 0.0);
        for (_, mistake) in pixels {
            let mistake = f64::from(mistake);
            in_order += (1.0 - mistake) * wrong;
            (wrong, right) = (wrong + mistake, right + 1.0 - mistake);
        }
        let auroc = in_order / (wrong * right);
        let coverage = held.iter().filter(|&&held| held).count() as f64 / held.len() as f64;
        assert!(auroc > 0.85 && coverage > 0.8, "AUROC {auroc}, coverage {coverage}");
    }
}
