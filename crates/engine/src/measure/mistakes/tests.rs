//! The counter on small grids, and against a twin that counts pixels.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;

use super::{MistakeCounter, Mistakes};
use crate::labels::Runs;
use crate::testing::scenes::{awkward, random, shifted};
use crate::{Label, LabelMap};

/// Each digit is a column of 10 pixels, so a single one is a crumb.
fn columns(digits: &str) -> Runs {
    let id = |x: usize| Label(u32::from(digits.as_bytes()[x] - b'0'));
    Runs::from(&LabelMap::from_shape_fn((10, digits.len()), |(_, x)| id(x)))
}

fn count(background: Option<u32>, result: &str, truth: &str) -> Mistakes {
    MistakeCounter::new(background.map(Label), BTreeMap::new())
        .add_slice(&columns(result), &columns(truth))
}

fn slips(parents: &[(u32, u32)], slices: &[[&str; 2]]) -> Vec<u64> {
    let parents = parents.iter().map(|&(daughter, parent)| (Label(daughter), Label(parent)));
    let mut counter = MistakeCounter::new(Some(Label(0)), parents.collect());
    let slipped =
        |[result, truth]: &[&str; 2]| counter.add_slice(&columns(result), &columns(truth)).slipped;
    slices.iter().map(slipped).collect()
}

#[test]
fn exactly_half_of_the_union_is_no_match() {
    let joined = count(None, "111133", "112233");
    assert_eq!((joined.missed, joined.extra, joined.per_hundred()), (2, 1, 100.0));
    let swallowed = count(None, "11111", "11122");
    assert_eq!((swallowed.missed, swallowed.extra, swallowed.background_error()), (1, 0, None));
}

#[test]
fn crumbs_and_the_background_are_no_segments() {
    let mistakes = count(Some(0), "1110020000", "1111000033");
    assert_eq!((mistakes.missed, mistakes.extra), (1, 0));
    assert_eq!((mistakes.segments, mistakes.true_segments), (1, 2));
    assert_eq!(mistakes.background_error(), Some(4.0 / 7.0));
}

#[test]
fn a_slip_counts_once_even_across_a_gap() {
    let (kept, lost, swapped) = (["5566", "1122"], ["0000", "1122"], ["6655", "1122"]);
    assert_eq!(slips(&[], &[kept, lost, swapped, swapped]), [0, 0, 2, 0]);
}

#[test]
fn an_id_may_pass_to_a_daughter() {
    let division = [["5555", "1111"], ["5566", "2233"]];
    assert_eq!(slips(&[], &division), [0, 1]);
    assert_eq!(slips(&[(2, 1), (3, 1)], &division), [0, 0]);
}

type Pixels = BTreeSet<(usize, usize)>;
type Pairs = BTreeSet<[Label; 2]>;

fn flood(map: &LabelMap, background: Option<Label>) -> Vec<(Label, Pixels)> {
    let foreground = map.indexed_iter().filter(|&(_, &id)| Some(id) != background);
    let mut left: Pixels = foreground.map(|(at, _)| at).collect();
    let mut segments = Vec::new();
    while let Some(seed) = left.pop_first() {
        let (mut pixels, mut open) = (Pixels::new(), vec![seed]);
        while let Some((y, x)) = open.pop() {
            pixels.insert((y, x));
            let sides = [(y + 1, x), (y, x + 1), (y.wrapping_sub(1), x), (y, x.wrapping_sub(1))];
            open.extend(
                sides.into_iter().filter(|at| map.get(*at) == Some(&map[seed]) && left.remove(at)),
            );
        }
        segments.push((map[seed], pixels));
    }
    segments
}

fn naive(
    maps: [&LabelMap; 2],
    background: Option<Label>,
    parents: &BTreeMap<Label, Label>,
    history: &mut Vec<Pairs>,
) -> Mistakes {
    let [ours, theirs] = maps.map(|map| flood(map, background));
    let same = |a: &Pixels, b: &Pixels| {
        !a.is_disjoint(b) && 2 * a.intersection(b).count() > a.union(b).count()
    };
    let alone = |own: &[(Label, Pixels)], others: &[(Label, Pixels)]| {
        let large = own.iter().filter(|(_, a)| a.len() >= 20);
        large.filter(|(_, a)| !others.iter().any(|(_, b)| same(a, b))).count() as u64
    };
    let mut pairs = Pairs::new();
    for (id, a) in &ours {
        pairs.extend(theirs.iter().filter(|(_, b)| same(a, b)).map(|(other, _)| [*id, *other]));
    }
    let last =
        |side: usize, id| history.iter().rfind(|old| old.iter().any(|pair| pair[side] == id));
    let slipped = pairs.iter().filter(|&&[a, b]| {
        let parent = *parents.get(&b).unwrap_or(&b);
        last(1, b).is_some_and(|old| !old.contains(&[a, b]))
            || last(0, a).is_some_and(|old| !old.contains(&[a, b]) && !old.contains(&[a, parent]))
    });
    let slipped = slipped.count() as u64;
    history.push(pairs);
    let pixels = |test: fn(bool, bool) -> bool| {
        let counts =
            |&(a, b): &(&Label, &Label)| background.is_some_and(|id| test(*a != id, *b != id));
        maps[0].iter().zip(maps[1]).filter(counts).count() as u64
    };
    Mistakes {
        missed: alone(&theirs, &ours),
        extra: alone(&ours, &theirs),
        slipped,
        segments: alone(&ours, &[]),
        true_segments: alone(&theirs, &[]),
        foreground_differs: pixels(|a, b| a != b),
        foreground_union: pixels(|a, b| a || b),
    }
}

#[test]
fn it_agrees_with_counting_pixels() {
    let mut total = Mistakes::default();
    for seed in 0..40 {
        let (mut random, scene) = (random(seed), awkward(seed));
        let background = (seed % 2 == 0).then_some(Label(0));
        let parents: BTreeMap<_, _> = (0..15).map(|id| (Label(id + 1), Label(id))).collect();
        let (mut counter, mut history) =
            (MistakeCounter::new(background, parents.clone()), Vec::new());
        for _ in 0..4 {
            let [result, truth] = [(); 2].map(|()| {
                let (step, every) = (
                    [(); 2].map(|()| random.random_range(-1..2i8).into()),
                    random.random_range(2..6),
                );
                shifted(&scene, step).mapv(|Label(id)| Label(id + u32::from(id % every == 1)))
            });
            let counted = counter.add_slice(&Runs::from(&result), &Runs::from(&truth));
            assert_eq!(
                counted,
                naive([&result, &truth], background, &parents, &mut history),
                "seed {seed}"
            );
            total += counted;
        }
    }
    assert!(total.missed.min(total.extra).min(total.slipped).min(total.foreground_differs) > 50);
}
