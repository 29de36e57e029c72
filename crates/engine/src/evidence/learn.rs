//! Chooses or fits a [`Detector`] from one image, and from its labels if it has any.

use multiversion::multiversion;
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::calibration::{Calibration, Phases};
use super::crowd::crowd;
use super::detector::{Boundary, Detector, Strip, filtered};
use super::distance::{outline_by, squared_distances};
use super::features::{BACKGROUND, FEATURES, NEAR_FEATURES, SLOPE};
use super::network::{Batch, Network};
use super::plane::LANES;
use super::statistics::{ImageStatistics, sample_points};
use crate::grid::{Image, flat, flat_mut};
use crate::labels::{Border, Mark, Runs};

const GREY: [f32; 3] = [1.0 / 3.0; 3];
/// Micrographs of lines lean at least this far to their side, and photographs and steps less.
const LINES: f32 = 0.025;
/// Makes a curvature comparable with a slope.
const BEND: f32 = 1.15;
/// For pixels on a boundary, beside one and away from any: how many to learn from, and what to learn.
const EXAMPLES: [f32; 3] = [9000.0, 5000.0, 16000.0];
const TARGETS: [f32; 3] = [1.0, 0.15, 0.0];
/// A pixel's kind is one of those three, plus three on the background. This one teaches nothing.
const UNKNOWN: u8 = 6;
const BACKGROUND_UNITS: usize = 10;
const STEPS: f32 = 3000.0;
/// With fewer boundary pixels than this, a plain term does better than a network.
const FEWEST_EXAMPLES: usize = 300;
/// With fewer than this there is less to learn, and it takes less time.
const PLENTY: f32 = 5000.0;
/// Examples are scaled by up to this factor, and their background is moved by up to this much.
const GAIN: f32 = 1.2;
const DRIFT: f32 = 0.5;
/// Objects differ more in brightness, and their background less.
const OBJECTS_GAIN: f32 = 1.5;

/// How long to learn for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Enough to place boundaries that are known to exist.
    Quick,
    /// Enough to tell whether they do.
    Full,
}

/// A slice and what is known to be where, both at the scale to learn at.
pub struct Lesson<'a> {
    pub image: &'a Image,
    pub marks: &'a Runs<Mark>,
}

/// A pixel's features, and its kind.
type PixelExample = ([f32; FEATURES], u8);

impl Detector {
    /// The paper's term of that kind. `Auto` picks the one that suits the image.
    pub fn plain(boundary: Boundary, image: &Image) -> Self {
        let boundary = match boundary {
            Boundary::Auto => {
                match ridge_polarity(image, &Calibration::of_tiling(&ImageStatistics::of(image))) {
                    polarity if polarity > LINES => Boundary::Bright,
                    polarity if polarity < -LINES => Boundary::Dark,
                    _ => Boundary::Step,
                }
            }
            chosen => chosen,
        };
        Self {
            boundary,
            mix: GREY,
            network: None,
            background: None,
            zoom: 1.0,
            channels: image.channels(),
            keeps_black: false,
        }
    }

    /// Learns what the background looks like if the lessons mark one, and the boundaries unless they are
    /// `chosen`. The lessons' images were resized by `zoom`.
    pub fn learn(lessons: &[Lesson<'_>], chosen: Boundary, effort: Effort, zoom: f32) -> Self {
        let statistics: Vec<_> =
            lessons.iter().map(|lesson| ImageStatistics::of(lesson.image)).collect();
        let has_both = |lesson: &Lesson<'_>| {
            let marks = lesson.marks.ids();
            marks.contains(&Mark::Background) && marks.iter().any(|mark| mark.label().is_some())
        };
        let of_objects = lessons.iter().position(has_both);
        let phases = of_objects
            .map(|at| Phases::learn(lessons[at].image, &statistics[at], lessons[at].marks));
        let crowd = of_objects.and_then(|at| crowd(&lessons[at]));
        let crowd = crowd.as_ref().map(|(image, marks)| Lesson { image, marks });
        let lessons = Vec::from_iter(lessons.iter().chain(&crowd));
        let kinds: Vec<_> = lessons.iter().map(|lesson| kinds(lesson.marks)).collect();
        let counts: Vec<_> = kinds.iter().map(count_kinds).collect();
        let total = |kind: usize| counts.iter().map(|counts| counts[kind]).sum::<usize>();
        let on_boundaries = total(0) + total(3);
        let learns_lines = chosen == Boundary::Auto
            && on_boundaries.min(total(2) + total(5)) >= FEWEST_EXAMPLES
            && (phases.is_some() || !statistics[0].is_flat());
        if !learns_lines && phases.is_none() {
            return Self { zoom, ..Self::plain(chosen, lessons[0].image) };
        }
        let mix = phases.map_or_else(
            || line_color(lessons[0].image, &statistics[0], &kinds[0]),
            |phases| color_mix(phases.step, lessons[0].image.channels() == 3),
        );
        let (share, inputs, units) = match effort {
            Effort::Quick => (0.3, NEAR_FEATURES, 6),
            // Contacts between objects are rare in a template, and take longer to learn.
            Effort::Full if phases.is_some() => (2.5, FEATURES, 28),
            Effort::Full => (1.0, FEATURES, 16),
        };
        let share = share
            * (on_boundaries as f32 / PLENTY)
                .clamp(if phases.is_some() { 0.5 } else { 0.15 }, (lessons.len() as f32).sqrt());
        let halves = if phases.is_some() { 2.0 } else { 1.0 };
        let rates: [f32; 7] = std::array::from_fn(|kind| {
            f32::from(kind < UNKNOWN.into() && total(kind) > 0) * share * EXAMPLES[kind % 3]
                / halves
                / total(kind).max(1) as f32
        });
        let of_lesson = |at: usize| {
            // The crowd comes last, and is lit as the lesson that it was made from.
            let (image, lit_as) =
                (lessons[at].image, of_objects.filter(|_| at == statistics.len()).unwrap_or(at));
            let calibration = phases.map_or_else(
                || Calibration::of_tiling(&statistics[at]),
                |phases| phases.calibrate(lessons[lit_as].image),
            );
            filtered(image, &calibration, mix, |strip| pick(strip, &kinds[at], rates, effort))
        };
        let mut examples: Vec<_> = (0..lessons.len()).flat_map(of_lesson).collect();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        examples.shuffle(&mut random);
        // Other slices are lit and etched a little differently.
        let (most_gain, drift) =
            if phases.is_some() { (OBJECTS_GAIN, DRIFT / 2.0) } else { (GAIN, DRIFT) };
        for (features, _) in &mut examples {
            let gain = most_gain.powf(random.random_range(-1.0..1.0));
            features[BACKGROUND] += drift * random.random_range(-1.0..1.0);
            features.iter_mut().for_each(|feature| *feature *= gain);
        }
        let batches = |target: fn(u8) -> f32| {
            Batch::all(&examples, inputs, |(features, kind)| (features, target(*kind)))
        };
        let steps = (share * STEPS) as usize;
        let (network, background) = rayon::join(
            || {
                learns_lines.then(|| {
                    Network::fit(batches(|kind| TARGETS[usize::from(kind % 3)]), units, steps)
                })
            },
            || {
                phases.map(|phases| {
                    (
                        phases,
                        Network::fit(batches(|kind| f32::from(kind >= 3)), BACKGROUND_UNITS, steps),
                    )
                })
            },
        );
        let boundary = if chosen == Boundary::Auto { polarity(&examples) } else { chosen };
        Self {
            boundary,
            mix,
            network,
            background,
            zoom,
            channels: lessons[0].image.channels(),
            keeps_black: false,
        }
    }
}

fn kinds(marks: &Runs<Mark>) -> Array2<u8> {
    let mut lengths = [0; 2];
    let is_rim = |border: &Border<Mark>| border.ids.contains(&Mark::Unknown);
    marks.for_each_border(|border| lengths[usize::from(is_rim(&border))] += border.span.x.len());
    // Where the drawing ends may be a boundary or only where somebody stopped. It counts if there is little else.
    let rims_count = lengths[1] > lengths[0];
    let outlined = |wanted: bool| {
        outline_by(marks, |ids| {
            let is_boundary =
                !ids.contains(&Mark::Unknown) || (rims_count && !ids.contains(&Mark::Background));
            u8::from(is_boundary == wanted)
        })
    };
    let mut kinds = squared_distances(&outlined(true), 2).mapv(|squared| squared.min(2) as u8);
    let (width, pixels) = (kinds.ncols(), flat_mut(&mut kinds));
    marks.for_each(|mark, span| match mark {
        Mark::Background => pixels[span.indices(width)].iter_mut().for_each(|kind| *kind += 3),
        Mark::Unknown => pixels[span.indices(width)]
            .iter_mut()
            .for_each(|kind| *kind = if *kind == 0 { 0 } else { UNKNOWN }),
        Mark::Segment(_) => {}
    });
    if lengths[1] > 0 {
        kinds.zip_mut_with(&squared_distances(&outlined(false), 2), |kind, &squared| {
            *kind = if squared <= 4 { UNKNOWN } else { *kind }
        });
    }
    kinds
}

fn count_kinds(kinds: &Array2<u8>) -> [usize; 7] {
    std::array::from_fn(|kind| flat(kinds).iter().filter(|&&other| other == kind as u8).count())
}

/// Takes each kind of pixel at its rate. A rare kind is taken more than once.
#[multiversion(targets("x86_64+avx2"))]
fn pick(strip: &Strip, kinds: &Array2<u8>, rates: [f32; 7], effort: Effort) -> Vec<PixelExample> {
    let wider = (effort == Effort::Full).then(|| strip.scales.surroundings());
    let (mut examples, mut owed) = (Vec::new(), [0.0; 7]);
    let mut features = [[0.0; LANES]; FEATURES];
    // Rows next to each other say much the same, and skipping them skips their features.
    let skip = (0.7 / rates[0].max(rates[2])).clamp(1.0, 15.0) as usize;
    for y in strip.rows.clone().step_by(skip) {
        let row = kinds.row(strip.top + y);
        for (chunk, kinds) in row.as_slice().expect("standard layout").chunks(LANES).enumerate() {
            strip.scales.features(wider.as_ref(), (chunk * LANES, y), &mut features);
            for (lane, &kind) in kinds.iter().enumerate() {
                let owed = &mut owed[usize::from(kind)];
                *owed += rates[usize::from(kind)] * skip as f32;
                while *owed >= 1.0 {
                    *owed -= 1.0;
                    examples.push((features.each_ref().map(|lanes| lanes[lane]), kind));
                }
            }
        }
    }
    examples
}

/// The plain term nearest to what the examples show.
fn polarity(examples: &[PixelExample]) -> Boundary {
    let on_boundaries = || examples.iter().filter(|one| one.1 % 3 == 0).map(|one| &one.0);
    let ridge: f32 = on_boundaries().map(|features| features[0] - features[8]).sum();
    match ridge / on_boundaries().map(|features| features[SLOPE]).sum::<f32>() {
        polarity if polarity > 0.4 => Boundary::Bright,
        polarity if polarity < -0.4 => Boundary::Dark,
        _ => Boundary::Step,
    }
}

/// Weights in proportion to each channel's contrast, or grey.
fn color_mix(contrasts: [f32; 3], has_color: bool) -> [f32; 3] {
    let size: f32 = contrasts.iter().map(|contrast| contrast.abs()).sum();
    let sign = contrasts.iter().sum::<f32>().signum();
    if has_color && size > 0.0 { contrasts.map(|contrast| sign * contrast / size) } else { GREY }
}

/// The mix of channels in which boundaries stand out, or grey if they have no color of their own.
fn line_color(image: &Image, statistics: &ImageStatistics, kinds: &Array2<u8>) -> [f32; 3] {
    if image.channels() == 1 {
        return GREY;
    }
    let contrasts = [0, 1, 2].map(|channel| {
        let mean = |kind: u8| {
            let points = sample_points(image.dim()).filter(|&at| kinds[at] == kind);
            let values = points.map(|at| image.plane(channel)[at]).filter(|v| v.is_finite());
            let (sum, count) = values.fold((0.0, 0), |(sum, count), v| (sum + v, count + 1));
            sum / count.max(1) as f32
        };
        (mean(0) - mean(2)) / statistics.contrast
    });
    color_mix(contrasts, contrasts.iter().map(|contrast| contrast.abs()).sum::<f32>() > 1.0)
}

/// How much of the image's detail is bright lines, or below 0 dark ones. Steps and blobs add nothing.
fn ridge_polarity(image: &Image, calibration: &Calibration) -> f32 {
    let sums = filtered(image, calibration, GREY, |strip| vec![line_energy(strip)]);
    let [lines, slopes] = [0, 1].map(|i| sums.iter().map(|sums| sums[i]).sum::<f64>());
    (lines / slopes.max(1e-12)) as f32
}

#[multiversion(targets("x86_64+avx2"))]
fn line_energy(strip: &Strip) -> [f64; 2] {
    let mut sums = [0.0; 2];
    for y in strip.rows.clone().step_by(3) {
        for x in (0..strip.width).step_by(LANES) {
            let ([high, low], slope) =
                (strip.scales.curvature((x, y), 1), strip.scales.slope((x, y), 1));
            for i in 0..LANES.min(strip.width - x) {
                // A line bends one way only, and is level along its crest.
                let (mean, spread) = (high[i] + low[i], high[i] - low[i]);
                let line = (BEND * mean.abs().min(spread) - slope[i]).max(0.0);
                sums[0] -= f64::from(line * line.copysign(mean));
                sums[1] += f64::from(slope[i] * slope[i]);
            }
        }
    }
    sums
}
