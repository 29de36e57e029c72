//! Fits the network to the mistakes that propagation makes on generated stacks.
//!
//! `cargo test --release --lib refit -- --ignored` rewrites `weights.txt`.

use std::sync::Mutex;

use rand::RngExt;
use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use super::*;
use crate::evidence::Batch;
use crate::propagate::{self, Finished, Stack, Template, Topology};
use crate::sample::moves::{Random, stream};
use crate::synth::{self, Lines, Section, Volume};
use crate::{Image, Label, LabelMap};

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

/// A generated stack, and what propagation made of it.
struct Trial {
    sections: Vec<Section>,
    finished: Mutex<Vec<Finished>>,
}

impl Stack for Trial {
    type Error = Canceled;

    fn slices(&self) -> usize {
        self.sections.len()
    }

    fn image(&self, slice: usize) -> Result<Image, Canceled> {
        Ok(Image::grey(self.sections[slice].image.mapv(f32::from)))
    }

    fn finish(&self, finished: Finished) -> Result<(), Canceled> {
        self.finished.lock().unwrap().push(finished);
        Ok(())
    }
}

/// One propagated slice of a [`Trial`].
pub struct Attempt {
    pub labels: Runs,
    pub predicted: Runs,
    pub strength: Strength,
    pub truth: LabelMap,
    /// For each pixel, from 0 to 1.
    pub wrong: Array2<f32>,
}

/// The slices after the first, which is the template.
pub fn attempts(settings: &synth::Settings, topology: Topology) -> Vec<Attempt> {
    let volume = Volume::new(settings);
    let sections: Vec<Section> = (0..settings.slices).map(|slice| volume.slice(slice)).collect();
    let template = Template { slice: Some(0), labels: sections[0].truth.clone() };
    let trial = Trial { sections, finished: Mutex::default() };
    let settings = propagate::Settings { topology, ..Default::default() };
    propagate::propagate(&trial, &[template], settings, &Cancel::default()).unwrap();
    let attempt = |Finished { labels, report, strength, origin, .. }| {
        let predicted = origin.map(|origin| origin.motion.carry(&origin.labels))?;
        let truth = trial.sections[report.slice].truth.clone();
        let wrong = mistakes(&labels, &truth);
        Some(Attempt { labels: Runs::new(labels.view()), predicted, strength, truth, wrong })
    };
    trial.finished.lock().unwrap().drain(..).filter_map(attempt).collect()
}

/// A pixel is wrong unless its label and its true segment are each other's largest overlap.
fn mistakes(labels: &LabelMap, truth: &LabelMap) -> Array2<f32> {
    let mut overlaps = FxHashMap::<[Label; 2], usize>::default();
    Runs::new(labels.view()).for_each_overlap(&Runs::new(truth.view()), |ids, span| {
        *overlaps.entry(ids).or_default() += span.x.len();
    });
    let mut rising: Vec<_> = overlaps.into_iter().map(|(ids, pixels)| (pixels, ids)).collect();
    rising.sort_unstable();
    let partners: [FxHashMap<Label, Label>; 2] =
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
    }
}

fn examples(number: usize) -> Vec<([f32; CLUES], f32)> {
    let mut random = stream(1, number);
    let topology = if number.is_multiple_of(8) { Topology::Strict } else { Topology::Adaptive };
    let (mut examples, mut lineages) = (Vec::new(), Lineages::new());
    let mut rows = [[0.0; LANES]; CLUES];
    for slice in attempts(&any_stack(&mut random), topology) {
        let Attempt { labels, predicted, strength, truth, wrong } = &slice;
        let spread = Spread::sample(labels, strength.view(), SCHEDULE, &Cancel::default()).unwrap();
        lineages = History { predicted, lineages: &lineages }.extended(labels);
        let clues = Clues::gather((labels, &lineages), predicted, strength).with_samples(&spread);
        for _ in 0..EXAMPLES_A_SLICE {
            let pixel = random.random_range(0..wrong.len());
            clues.write(pixel..pixel + 1, &mut rows);
            let at = (pixel / truth.ncols(), pixel % truth.ncols());
            let [y, x] = [at.0, at.1].map(|at| (at + random.random_range(0..3)).wrapping_sub(1));
            let is_blurred = truth.get((y, x)).is_some_and(|&near| near != truth[at]);
            let target = wrong[at].max(BLURRED * f32::from(is_blurred));
            examples.push((rows.each_ref().map(|lanes| lanes[0]), target));
        }
    }
    examples
}

#[test]
#[ignore = "rewrites weights.txt"]
fn refit() {
    let mut examples: Vec<_> = (0..STACKS).into_par_iter().flat_map_iter(examples).collect();
    examples.shuffle(&mut stream(2, 0));
    let batch = |examples: &[([f32; CLUES], f32); LANES]| Batch {
        features: (0..CLUES).map(|clue| examples.map(|example| example.0[clue])).collect(),
        targets: examples.map(|example| example.1),
    };
    let network = Network::fit(examples.as_chunks().0.iter().map(batch).collect(), HIDDEN, STEPS);
    let line =
        |weights: &[f32]| weights.iter().map(f32::to_string).collect::<Vec<_>>().join(" ") + "\n";
    let text: String = network.parameters().chunks(CLUES + 1).map(line).collect();
    std::fs::write(std::path::Path::new(file!()).with_file_name("weights.txt"), text).unwrap();
}
