//! The generated volume.

use crate::Label;
use crate::measure::{Measurements, score};
use crate::synth::{Lines, Scene, Settings, Volume};
use crate::testing::naive;

fn small() -> Settings {
    Settings { width: 300, height: 200, grain: 12.0, spacing: 1.0, ..Settings::default() }
}

#[test]
fn a_seed_fixes_the_stack() {
    let image = |settings: Settings| Volume::new(&settings).slice(2).image;
    assert_eq!(image(small()), image(small()));
    assert_ne!(image(small()), image(Settings { seed: 2, ..small() }));
    assert_eq!(image(small()), 255 - image(Settings { boundary: Lines::Dark, ..small() }));
}

#[test]
fn grains_have_the_size_asked_for_and_keep_their_ids() {
    let volume = Volume::new(&small());
    let (first, next) = (volume.slice(0).truth, volume.slice(1).truth);
    let grain = (first.len() as f64 / Measurements::of(&first).segments.len() as f64).sqrt();
    assert!((grain / 12.0 - 1.0).abs() < 0.1, "{grain}");
    let kept = first.iter().zip(&next).filter(|(a, b)| a == b).count() as f64 / first.len() as f64;
    assert!((0.7..0.97).contains(&kept), "{kept}");
    assert!(score(&first, &next, 3.0).topology.total > 0);
    assert!(first.iter().all(|&id| (1..=volume.largest_id()).contains(&id.into())));
}

#[test]
fn without_noise_only_boundaries_are_bright() {
    let section = Volume::new(&Settings { noise: 0.0, ..small() }).slice(0);
    for (labels, pixels) in
        section.truth.windows((5, 5)).into_iter().zip(section.image.windows((5, 5)))
    {
        if labels[[2, 2]] != labels[[2, 3]] {
            assert!(pixels[[2, 2]] > 100);
        } else if labels.iter().all(|&id| id == labels[[2, 2]]) {
            assert!(pixels[[2, 2]] < 55);
        }
    }
}

#[test]
fn settings_out_of_range_are_named() {
    assert!(Settings { grain: f32::NAN, ..small() }.check().unwrap_err().starts_with("grain"));
    assert!(Settings { width: 0, ..small() }.check().unwrap_err().starts_with("width"));
}

#[test]
fn every_scene_has_segments_that_last_and_a_background_if_it_says_so() {
    use Scene::*;
    for (scene, varied) in
        [Grains, Foam, Twins, Tubes, Porous, Particles, Epithelium, Nuclei, Rods, Spots]
            .into_iter()
            .zip([true, false].into_iter().cycle())
    {
        let volume = Volume::new(&Settings { scene, varied, slices: 2, ..small() });
        let [first, next] = [0, 1].map(|slice| naive::ids(&volume.slice(slice).truth));
        let divided = std::collections::BTreeSet::from_iter(volume.parents().into_values());
        let lasting = first.iter().filter(|id| next.contains(id) || divided.contains(id));
        assert!(first.len() > 2 && 2 * lasting.count() > first.len(), "{scene:?}");
        assert_eq!(first.contains(&Label(0)), scene.has_background(), "{scene:?}");
        assert!(u64::from(*first.last().unwrap()) <= volume.largest_id(), "{scene:?}");
    }
}

#[test]
fn a_mother_ends_where_her_two_daughters_begin() {
    let volume = Volume::new(&Settings { scene: Scene::Nuclei, slices: 4, ..small() });
    let [before, after] = [2, 3].map(|slice| naive::ids(&volume.slice(slice).truth));
    let parents = volume.parents();
    let mothers: Vec<Label> =
        after.difference(&before).filter_map(|id| parents.get(id).copied()).collect();
    assert!(!mothers.is_empty());
    for mother in mothers {
        assert!(
            !after.contains(&mother)
                && parents.values().filter(|&&other| other == mother).count() == 2
        );
    }
}
