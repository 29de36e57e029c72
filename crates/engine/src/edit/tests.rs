use ndarray::{Array2, s};
use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::evidence::{outline, squared_distances};
use crate::labels::Runs;
use crate::testing::scenes::{agreement, awkward, drawing, f_measure, grains, random};
use crate::testing::{naive, seeded};
use crate::{Cancel, Image, LabelMap};

/// The deepest pixel of each label.
fn centers(labels: &LabelMap) -> Vec<Click> {
    let depths = squared_distances(&outline(&Runs::new(labels.view())), 20);
    let center = |label| {
        let inside = depths.indexed_iter().filter(|&(at, _)| labels[at] == label);
        let (y, x) = inside.max_by_key(|&(_, depth)| depth).unwrap().0;
        Click { x: x as u32, y: y as u32, label }
    };
    naive::ids(labels).into_iter().map(center).collect()
}

fn segmented(image: &Image, points: &[Click], start: Start) -> Segmented {
    let settings = Settings { start, ..Settings::default() };
    segment(image.clone(), points, settings, &Cancel::default()).unwrap()
}

/// Tiles of 40 pixels, and the same with one changed.
fn tiles(change: impl Fn(&mut LabelMap)) -> [LabelMap; 2] {
    let tiles = Array2::from_shape_fn((160, 200), |(y, x)| Label((y / 40 * 5 + x / 40) as u32));
    let mut changed = tiles.clone();
    change(&mut changed);
    [tiles, changed]
}

fn assert_corrects(mut labels: LabelMap, edit: Edit, truth: &LabelMap) {
    apply(&mut labels, &drawing(truth, 1), &edit, 20).unwrap();
    let wrong = (1.0 - agreement(&labels, truth)) * labels.len() as f64;
    assert!(wrong < 25.0, "{wrong} pixels");
}

#[test]
fn one_click_a_grain_finds_the_grains_and_keeps_the_start_topology() {
    let (images, truths) = grains(11, 1);
    for start in [Start::Watershed, Start::Voronoi] {
        let Segmented { start, finished, .. } = segmented(&images[0], &centers(&truths[0]), start);
        assert!(f_measure(&finished.labels, &truths[0]) > 0.93);
        assert!(agreement(&finished.labels, &truths[0]) > 0.9);
        assert_eq!(naive::topology(&finished.labels), naive::topology(&start));
    }
}

#[test]
fn no_clicks_give_a_proposal() {
    let (images, truths) = grains(11, 1);
    assert!(
        f_measure(&segmented(&images[0], &[], Start::Watershed).finished.labels, &truths[0]) > 0.88
    );
}

#[test]
fn add_and_remove_follow_the_image() {
    let [tiles, with_corner] =
        tiles(|labels| labels.slice_mut(s![40..62, 80..100]).fill(Label(20)));
    assert_corrects(tiles.clone(), Edit::Add { x: 88, y: 50 }, &with_corner);
    assert_corrects(with_corner, Edit::Remove { x: 88, y: 50 }, &tiles);
}

#[test]
fn a_rough_stroke_splits_along_the_line_and_merge_undoes_it() {
    let [tiles, split] = tiles(|labels| labels.slice_mut(s![40..80, 105..120]).fill(Label(20)));
    assert_corrects(
        tiles.clone(),
        Edit::Split { stroke: vec![[103, 46], [107, 60], [106, 75]] },
        &split,
    );
    assert_corrects(split, Edit::Merge { points: [[90, 60], [110, 60]] }, &tiles);
}

#[test]
fn pull_moves_a_boundary_to_the_line_through_the_point() {
    let [tiles, bent] = tiles(|labels| {
        (40..80).for_each(|y: usize| {
            labels.slice_mut(s![y, 80..90 - y.abs_diff(60) / 2]).fill(Label(6))
        });
    });
    assert_corrects(tiles, Edit::Pull { x: 89, y: 60 }, &bent);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_click_keeps_its_label(seed: u64, count in 0..12usize, by_voronoi: bool) {
        let (scene, mut random) = (awkward(seed), random(seed));
        let mut below = |side: usize| random.random_range(0..side as u32);
        let mut points: Vec<Click> = (0..count)
            .map(|_| Click { x: below(scene.ncols()), y: below(scene.nrows()), label: Label(u32::MAX - below(5)) })
            .collect();
        points.sort_by_key(|point| (point.x, point.y));
        points.dedup_by_key(|point| (point.x, point.y));
        let start = if by_voronoi { Start::Voronoi } else { Start::Watershed };
        let labels = segmented(&drawing(&scene, seed), &points, start).finished.labels;
        prop_assert!(points.iter().all(|point| labels[(point.y as usize, point.x as usize)] == point.label));
        prop_assert!(points.is_empty() || naive::ids(&labels) == points.iter().map(|point| point.label).collect());
    }

    #[test]
    fn an_edit_changes_the_ids_that_it_names_or_nothing(seed: u64) {
        let (before, mut random) = (awkward(seed), random(seed));
        let mut spot = || [before.ncols(), before.nrows()].map(|side| random.random_range(0..side as u32));
        let ([x, y], points) = (spot(), [spot(), spot()]);
        let stroke = points.to_vec();
        for edit in [Edit::Add { x, y }, Edit::Remove { x, y }, Edit::Merge { points }, Edit::Split { stroke }, Edit::Pull { x, y }] {
            let mut labels = before.clone();
            let Ok(edited) = apply(&mut labels, &drawing(&before, seed), &edit, 500) else {
                prop_assert_eq!(labels, &before);
                continue;
            };
            let changed = &naive::ids(&labels) ^ &naive::ids(&before);
            prop_assert!(changed.iter().all(|id| edited.ids.contains(id)), "{:?} changed {:?}", edit, changed);
            prop_assert_eq!(changed.contains(&Label(500)), edited.next_id == 501);
        }
    }
}
