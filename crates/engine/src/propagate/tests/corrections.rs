use super::*;
use crate::synth::{self, Scene};
use crate::testing::scenes::{agreement, generated, grains, mistakes};

/// The largest segment that touches the one at a place.
fn neighbor(labels: &LabelMap, of: Label) -> Label {
    let others = naive::adjacent(labels).into_iter().filter(|pair| pair.contains(&of)).flatten();
    let area = |id: &Label| labels.iter().filter(|&other| other == id).count();
    others.filter(|&id| id != of).max_by_key(area).unwrap()
}

fn merged(labels: &LabelMap, at: [usize; 2]) -> LabelMap {
    let (kept, gone) = (labels[at], neighbor(labels, labels[at]));
    labels.mapv(|id| if id == gone { kept } else { id })
}

#[test]
fn a_corrected_slice_comes_back_as_it_was_sent() {
    let settings = synth::Settings {
        scene: Scene::Epithelium,
        width: 224,
        height: 160,
        slices: 20,
        grain: 20.0,
        ..Default::default()
    };
    let (cells, cell_truths, _) = generated(&settings);
    for (images, truths) in [grains(2, 20), (cells, cell_truths)] {
        let first = template(0, &truths[0]);
        let correction =
            merged(&run(&images, std::slice::from_ref(&first), ADAPTIVE)[19].labels, [80, 110]);
        let slices = run(&images, &[first, template(19, &correction)], ADAPTIVE);
        assert!(slices[19].labels == correction && slices[19].report.renumbered.is_empty());
        assert_events_replay(&slices);
        assert!(
            slices.iter().flat_map(|slice| &slice.events).is_sorted_by_key(|event| event.slice)
        );
    }
}

#[test]
fn slices_beyond_another_template_stay_as_they_were() {
    let (images, truths) = grains(3, 13);
    let middle = template(6, &truths[6]);
    let before = run(&images, std::slice::from_ref(&middle), ADAPTIVE);
    for (slice, far_side) in [(2, 6..13), (10, 0..7)] {
        let correction = template(slice, &merged(&before[slice].labels, [80, 110]));
        let after = run(&images, &[middle.clone(), correction], ADAPTIVE);
        assert!(far_side.into_iter().all(|far| after[far].labels == before[far].labels), "{slice}");
    }
}

#[test]
fn a_merge_across_a_line_holds_in_both_directions() {
    (1..=5).for_each(assert_merge_holds);
}

fn assert_merge_holds(seed: u64) {
    let (images, truths) = grains(seed, 11);
    let correction = merged(&truths[7], [80, 110]);
    let (kept, gone) = (truths[7][[80, 110]], neighbor(&truths[7], truths[7][[80, 110]]));
    let slices = run(&images, &[template(0, &truths[0]), template(7, &correction)], ADAPTIVE);
    for slice in [5, 6, 8, 9] {
        let both = truths[slice]
            .iter()
            .zip(&slices[slice].labels)
            .filter(|(id, _)| [kept, gone].contains(id));
        assert!(
            10 * both.clone().filter(|(_, found)| **found == kept).count() > 8 * both.count(),
            "{seed} on {slice}"
        );
    }
}

#[test]
fn equal_ids_are_one_segment_only_if_they_can_be() {
    let (images, truths) = grains(6, 7);
    let with_new = |slice: usize, left: usize| {
        let mut labels = truths[slice].clone();
        labels.slice_mut(ndarray::s![70..82, left..left + 12]).fill(Label(9000));
        template(slice, &labels)
    };
    for (left, is_same) in [(24, true), (190, false)] {
        let slices = run(&images, &[with_new(1, 20), with_new(5, left)], ADAPTIVE);
        assert_eq!(slices[5].labels[[75, left + 5]] == Label(9000), is_same);
        assert_eq!(slices[5].report.renumbered.len(), usize::from(!is_same));
    }
}

#[test]
fn ids_that_were_sent_win_over_ids_that_were_made_up() {
    let (images, truths) = grains(8, 9);
    let most = truths[1].iter().max().unwrap();
    let templates =
        [template(1, &truths[1].mapv(|id| Label(most.0 + 1 - id.0))), template(6, &truths[6])];
    let expertise = Expertise { generated: &[Some(1)], ..Expertise::default() };
    let slices = Vec::from_iter(
        arrays_with(&images, &templates, ADAPTIVE, expertise)
            .unwrap()
            .slices
            .into_iter()
            .map(Slice::from),
    );
    assert_eq!(slices[6].labels, truths[6]);
    assert!(!slices[1].report.renumbered.is_empty() && slices[6].report.renumbered.is_empty());
    let sent = naive::ids(&truths[6]);
    let lasting =
        |labels: &LabelMap| labels.mapv(|id| if sent.contains(&id) { id } else { Label(0) });
    assert!(agreement(&lasting(&slices[1].labels), &lasting(&truths[1])) > 0.9);
    assert_events_replay(&slices);
}

#[test]
fn a_daughter_takes_her_id_where_she_is_born_and_not_at_the_seam() {
    let settings = synth::Settings {
        scene: Scene::Nuclei,
        width: 220,
        height: 180,
        slices: 16,
        grain: 16.0,
        ..Default::default()
    };
    let (images, truths, parents) = generated(&settings);
    assert!(parents.len() > 20);
    let slices = run(&images, &[template(0, &truths[0]), template(15, &truths[15])], ADAPTIVE);
    assert!(slices[15].labels == truths[15]);
    assert!(mistakes(slices.iter().map(|slice| &slice.labels), &truths, parents).slipped <= 3);
}

#[test]
fn strict_topology_reports_what_changes_at_a_seam() {
    let (images, truths) = grains(7, 6);
    let slices = run(&images, &[template(0, &truths[0]), template(5, &truths[5])], STRICT);
    let counts = slices.iter().map(|slice| slice.report.seam_events);
    assert!(counts.eq(slices.iter().map(|slice| slice.events.len())));
    assert!(slices[2].report.seam_events > 0);
    assert_events_replay(&slices);
}
