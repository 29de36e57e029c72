//! Fits the networks that find and link segments.
//!
//! Each round runs the engine with the weights so far on new stacks, and learns from what it met. So the
//! networks learn to recover from their own mistakes, which they would never see if fed the truth.

mod backward;
mod descent;
mod examples;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::Instant;

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use ringcut_engine::agglomerate::{self, Context, Networks, Prediction, Weights, Workings};
use ringcut_engine::evidence::{Batch, Boundary, Network, PreparedSlice, girth, zoom_for, zoomed};
use ringcut_engine::labels::{Roles, Runs};
use ringcut_engine::propagate::{self, Expertise, Observer, Template};
use ringcut_engine::sample::{Random, stream};
use ringcut_engine::{Cancel, Label};

use self::examples::{Examples, Picture, true_ids};
use crate::corpus::{Case, OBJECTS, PLAIN_OBJECTS, TILINGS};

pub const WEIGHTS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/engine/weights/segments.postcard");

const SLICES: usize = 8;

/// For each round: the stacks that it draws, and the U-Net's steps and first rate. The last three rounds
/// leave the U-Net alone, so that the classifiers are fitted to the one that ships.
pub const ROUNDS: [(usize, usize, f32); 6] = [
    (150, 1500, 0.03),
    (250, 2500, 0.02),
    (600, 8000, 0.015),
    (100, 0, 0.0),
    (200, 0, 0.0),
    (400, 0, 0.0),
];

const ROUNDS_BETWEEN: [(usize, usize, f32); 2] = [(150, 2000, 0.01), (300, 8000, 0.008)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Tilings,
    Objects,
    Unaided,
}

impl Family {
    pub fn networks(self, weights: &mut Weights) -> &mut Networks {
        match self {
            Self::Tilings => &mut weights.tilings,
            Self::Objects => &mut weights.objects,
            Self::Unaided => &mut weights.unaided,
        }
    }
}

pub fn fit() {
    let mut weights = Weights::default();
    for family in [Family::Tilings, Family::Objects, Family::Unaided] {
        fit_family(&mut weights, family, &ROUNDS, 0);
    }
    for family in [Family::Tilings, Family::Objects] {
        fit_between(&mut weights, family);
    }
    std::fs::write(WEIGHTS, postcard::to_vec(&weights).expect("weights can be written"))
        .expect("the checkout is writable");
}

pub fn fit_family(
    weights: &mut Weights,
    family: Family,
    rounds: &[(usize, usize, f32)],
    first: usize,
) {
    let mut earlier = Examples::default();
    for (round, &(stacks, steps, rate)) in (first..).zip(rounds) {
        let (started, seed) = (Instant::now(), 1000 * family as u64 + round as u64);
        let stacks = if family == Family::Unaided { 4 * stacks } else { stacks };
        let of_stack = |number| match family {
            Family::Unaided => observe_images(weights, &mut stream(seed, number)),
            _ => observe_stack(weights, family, &mut stream(seed, number)),
        };
        let all: Vec<Examples> = (0..stacks).into_par_iter().map(of_stack).collect();
        let mut examples = all.into_iter().fold(earlier, Examples::append);
        let gathered = started.elapsed();
        let (networks, random) = (family.networks(weights), &mut stream(seed, stacks));
        // Examples that a plain rule met say nothing of what the U-Net leaves to decide.
        if networks.pixels.is_some() {
            let (edges, links) = (examples.edges.len(), examples.links.len());
            let random = &mut stream(seed, stacks + 1);
            // Edges are many, so their classifier has to be quick.
            networks.edges = classifier(&mut examples.edges, 3, random);
            networks.segments = classifier(&mut examples.segments, 8, random);
            networks.links = classifier(&mut examples.links, 4, random);
            eprint!("{edges} edges, {links} links; ");
        }
        let net = networks
            .pixels
            .get_or_insert_with(|| descent::initial(examples.pictures[0].planes.len(), random));
        let effort = match family {
            Family::Tilings => 3,
            Family::Unaided => 2,
            Family::Objects => 1,
        };
        let error = descent::descend(net, &examples.pictures, effort * steps, rate, random);
        eprintln!(
            "{family:?}, round {round}: {} pictures in {gathered:.0?}, boundary error {error:.4}, {:.0?}",
            examples.pictures.len(),
            started.elapsed()
        );
        earlier = if steps == 0 {
            Examples { pictures: Vec::new(), ..examples }
        } else {
            Examples::default()
        };
    }
}

/// Teaches a copy of the U-Net to heed a second opinion, on stacks with a template at each end.
pub fn fit_between(weights: &mut Weights, family: Family) {
    for (round, (stacks, steps, rate)) in (ROUNDS.len()..).zip(ROUNDS_BETWEEN) {
        let seed = 1000 * family as u64 + round as u64;
        let of_stack = |number| observe_between(weights, family, &mut stream(seed, number));
        let pictures: Vec<_> = (0..stacks).into_par_iter().flat_map_iter(of_stack).collect();
        let Networks { pixels, pixels_between, .. } = family.networks(weights);
        let net = pixels_between.get_or_insert_with(|| pixels.clone().expect("it was fitted"));
        let error = descent::descend(net, &pictures, steps, rate, &mut stream(seed, stacks));
        eprintln!("{family:?} between templates, round {round}: boundary error {error:.4}");
    }
}

fn observe_between(weights: &Weights, family: Family, random: &mut Random) -> Vec<Picture> {
    let case =
        Case::draw(if family == Family::Objects { OBJECTS } else { TILINGS }, SLICES + 2, random);
    let last = Template { slice: Some(SLICES + 1), labels: case.truths[SLICES + 1].clone() };
    let pictures = Mutex::new(BTreeMap::new());
    let observe = |slice: usize, workings: Workings<'_>| {
        if workings.found.belief.background.is_some() == (family == Family::Objects) {
            let truth = Runs::from(&case.truths[slice]).resized(workings.fragments.map.dim());
            let mut pictures = pictures.lock().expect("no panic");
            pictures.entry(slice).or_insert_with(|| Picture::of(&workings, &truth));
        }
    };
    let expertise = observed(weights, &observe);
    propagate::arrays_with(&case.images, &[case.template.clone(), last], case.settings, expertise)
        .expect("a valid stack");
    pictures.into_inner().expect("no panic").into_values().collect()
}

fn observed<'a>(weights: &'a Weights, observer: Observer<'a>) -> Expertise<'a> {
    Expertise { weights, observer: Some(observer), ..Expertise::default() }
}

fn classifier<const N: usize>(
    examples: &mut [([f32; N], f32)],
    members: usize,
    random: &mut Random,
) -> Option<Network> {
    const UNITS: usize = 24;
    const PASSES: usize = 12;
    examples.shuffle(random);
    let batches = Batch::all(examples, N, |(features, target)| (features, *target));
    let steps = (PASSES * batches.len()).clamp(20_000, 150_000);
    (!batches.is_empty()).then(|| Network::fit_committee(batches, members, UNITS, steps))
}

fn observe_stack(weights: &Weights, family: Family, random: &mut Random) -> Examples {
    let has_background = family == Family::Objects;
    let case = Case::draw(if has_background { OBJECTS } else { TILINGS }, SLICES, random)
        .with_habits(random);
    let (state, links) =
        (Mutex::new((Examples::default(), stream(random.random(), 0))), Mutex::new(Vec::new()));
    let observe = |slice: usize, workings: Workings<'_>| {
        if workings.found.belief.background.is_some() == has_background {
            let truth = Runs::from(&case.truths[slice]).resized(workings.fragments.map.dim());
            let (examples, random) = &mut *state.lock().expect("no panic");
            examples.pictures.push(Picture::of(&workings, &truth));
            examples.add_edges(&workings, &truth, weights.networks(has_background), random);
            let labels: Vec<_> =
                workings.prediction.pasts.iter().map(|past| past.mark.label()).collect();
            let now = true_ids(&workings.found.regions.map, &truth);
            let known = workings.links.iter().filter_map(|link| {
                Some((slice, link.features, labels[link.predicted]?, *now.get(&link.segment)?))
            });
            links.lock().expect("no panic").extend(known);
        }
    };
    let expertise = observed(weights, &observe);
    let found = propagate::arrays_with(
        &case.images,
        std::slice::from_ref(&case.template),
        case.settings,
        expertise,
    )
    .expect("a valid stack");
    // A job from another's look starts with no labels, and a lone image has no neighbors either.
    let first = random.random_range(SLICES - 4..SLICES + 2).min(SLICES - 1);
    let later = |slice: usize, workings: Workings<'_>| {
        if slice == 0 {
            observe(first, workings)
        }
    };
    let expertise =
        Expertise { look: Some(&found.summary.look), observer: Some(&later), ..expertise };
    propagate::arrays_with(&case.images[first..=first], &[], case.settings, expertise)
        .expect("a valid stack");

    let mut examples = state.into_inner().expect("no panic").0;
    let truths: Vec<HashMap<Label, Label>> = found
        .slices
        .iter()
        .zip(&case.truths)
        .map(|(one, truth)| true_ids(&Runs::from(&one.labels), &truth.into()))
        .collect();
    for (slice, features, label, now) in links.into_inner().expect("no panic") {
        if let Some(before) = truths[slice.saturating_sub(1)].get(&label) {
            examples.links.push((
                features,
                f32::from(*before == now || case.parents.get(&now) == Some(before)),
            ));
        }
    }
    examples
}

/// One image, at about the scale that suits it.
fn observe_images(weights: &Weights, random: &mut Random) -> Examples {
    let case = Case::draw(if random.random_bool(0.5) { TILINGS } else { PLAIN_OBJECTS }, 1, random);
    let (image, truth) = (&case.images[0], Runs::from(&case.truths[0]));
    let marks = Roles { background: Some(Label(0)), unlabeled: None }.marks(&truth);
    let zoom = girth(&marks).map_or(1.0, |girth| zoom_for(girth, image.dim()));
    let slice = PreparedSlice::plain(zoomed(image, zoom), Boundary::Step).0;
    let (prediction, state) =
        (Prediction::unknown(slice.image.dim()), Mutex::new((Examples::default(), random)));
    let observe = |workings: Workings<'_>| {
        let ((examples, random), truth) =
            (&mut *state.lock().expect("no panic"), truth.resized(slice.image.dim()));
        examples.pictures.push(Picture::of(&workings, &truth));
        examples.add_edges(&workings, &truth, &weights.unaided, random);
    };
    let context = Context { is_unaided: true, ..Context::alone(&slice, &prediction) };
    agglomerate::segment(&context, &weights.unaided, Some(&observe), &Cancel::default())
        .expect("nobody cancels it");
    state.into_inner().expect("no panic").0
}
