//! Shows what each part of the engine earns, on generated stacks that nothing was fitted to.

use rayon::prelude::*;
use ringcut_engine::Label;
use ringcut_engine::agglomerate::{Networks, Weights};
use ringcut_engine::measure::{MistakeCounter, Mistakes};
use ringcut_engine::propagate::{self, Expertise};
use ringcut_engine::sample::stream;

use crate::corpus::{Case, OBJECTS, TILINGS};

const STACKS: usize = 100;
const SLICES: usize = 12;
/// No round of a fit uses it.
const SEED: u64 = 1 << 40;

type Ablation = (&'static str, fn(&mut Networks));

/// The planes are those of `agglomerate::Context::input`.
const ABLATIONS: [Ablation; 8] = [
    ("nothing", |_| {}),
    ("the U-Net", |networks| networks.pixels = None),
    ("its view of the slices ahead", |networks| blind(networks, &[5, 6, 10, 11])),
    ("its view of the slice before, and of its labels", |networks| {
        blind(networks, &[2, 3, 4, 8, 9])
    }),
    ("its view of the image's tone", |networks| blind(networks, &[1])),
    ("the boundary classifier", |networks| networks.edges = None),
    ("pruning", |networks| networks.segments = None),
    ("the link classifier", |networks| networks.links = None),
];

pub fn print() {
    let cases = [TILINGS, OBJECTS].map(|scenes| -> Vec<Case> {
        (0..STACKS)
            .into_par_iter()
            .map(|number| Case::draw(scenes, SLICES, &mut stream(SEED, number)))
            .collect()
    });
    println!("| Without | Tilings | Objects |\n| --- | ---: | ---: |");
    for (name, ablate) in ABLATIONS {
        let mut weights = Weights::shipped().clone();
        ablate(&mut weights.tilings);
        ablate(&mut weights.objects);
        let [tilings, objects] = cases.each_ref().map(|cases| {
            cases.par_iter().map(|case| mistakes(case, &weights)).sum::<Mistakes>().per_hundred()
        });
        println!("| {name} | {tilings:.1} | {objects:.1} |");
    }
}

/// Takes the stem's weights from these planes.
fn blind(networks: &mut Networks, planes: &[usize]) {
    let net = networks.pixels.as_mut().expect("a fitted network");
    for plane in planes.iter().filter(|&&plane| plane < net.planes) {
        net.parameters[16 * plane..][..16].fill(Default::default());
    }
}

fn mistakes(case: &Case, weights: &Weights) -> Mistakes {
    let expertise = Expertise { weights, ..Expertise::default() };
    let found = propagate::arrays_with(
        &case.images,
        std::slice::from_ref(&case.template),
        case.settings,
        expertise,
    )
    .expect("a valid stack");
    let mut counter =
        MistakeCounter::new(case.scene.has_background().then_some(Label(0)), case.parents.clone());
    let each: Vec<_> = found
        .slices
        .iter()
        .zip(&case.truths)
        .map(|(one, truth)| counter.add_slice(&(&one.labels).into(), &truth.into()))
        .collect();
    each.into_iter().skip(1).sum()
}
