use super::*;
use crate::testing::scenes::{agreement, f_measure, grains};

#[test]
fn two_templates_share_the_slices_between_them() {
    let (images, truths) = grains(8, 9);
    let both = [template(1, &truths[1]), template(7, &truths[7])];
    let slices = run(&images, &both, ADAPTIVE);
    assert_eq!([&slices[1].labels, &slices[7].labels], [&truths[1], &truths[7]]);
    assert_eq!(slices[7].report.renumbered, []);
    assert_events_replay(&slices);
    for (slice, truth) in slices.iter().zip(&truths) {
        assert!(f_measure(&slice.labels, truth) > 0.92 && agreement(&slice.labels, truth) > 0.88);
    }
}

#[test]
fn a_template_with_other_numbers_takes_the_earlier_ones() {
    let (images, truths) = grains(8, 7);
    let most = truths[5].iter().max().unwrap();
    let mirrored = truths[5].mapv(|id| Label(most.0 + 1 - id.0));
    // Strict walks cannot follow the grains that come and go on the way.
    for (first, settings, percent) in
        [(template(0, &truths[0]), ADAPTIVE, 95), (unseen(&truths[0]), STRICT, 80)]
    {
        let slices = run(&images, &[template(5, &mirrored), first], settings);
        assert_events_replay(&slices);
        let first = naive::ids(&truths[0]);
        let lasting = slices[5].labels.iter().zip(&truths[5]).filter(|(_, id)| first.contains(id));
        let kept = lasting.clone().filter(|(found, id)| found == id).count();
        assert!(
            kept * 100 > lasting.clone().count() * percent,
            "{kept} of {} with {settings:?}",
            lasting.count()
        );
        let renumbered = &slices[5].report.renumbered;
        let used =
            |sent| renumbered.iter().find(|one| one.sent == sent).map_or(sent, |one| one.used);
        assert_eq!(mirrored.mapv(used), slices[5].labels);
        assert_eq!(naive::ids(&mirrored).len(), slices[5].report.segments);
    }
}

#[test]
fn a_revision_equals_the_same_job_submitted_whole() {
    let (images, truths) = grains(9, 8);
    let at = |slices: &[usize]| -> Vec<Template> {
        slices.iter().map(|&slice| template(slice, &truths[slice])).collect()
    };
    let revisions = [
        (at(&[1]), 5, at(&[1]), 3),
        (at(&[4]), 5, at(&[4]), 5),
        (at(&[0]), 1, at(&[0]), 1),
        (vec![unseen(&truths[0])], 3, vec![unseen(&truths[0])], 1),
        (at(&[1, 3]), 8, at(&[1, 3, 6]), 4),
        (at(&[2]), 8, at(&[2, 3]), 3),
        (at(&[3]), 8, at(&[0, 3]), 0),
    ];
    for (old, count, new, fewest_reused) in revisions {
        for settings in [ADAPTIVE, STRICT] {
            let before = run(&images[..count], &old, settings);
            let kept = unchanged_slices(settings, (&old, count), (&new, images.len()));
            assert!(kept.len() >= fewest_reused);
            assert!(
                count == images.len()
                    || kept.iter().all(|&slice| !before[slice].report.provisional)
            );
            let stored = kept.into_iter().map(|slice| (slice, before[slice].clone())).collect();
            assert!(resume(&images, &new, settings, stored) == run(&images, &new, settings));
        }
    }
}

#[test]
fn an_interrupted_run_goes_on_to_the_same_result() {
    let (mut images, truths) = grains(10, 9);
    images[7] = Image::grey(ndarray::Array2::zeros(truths[7].dim()));
    let templates = [template(2, &truths[2]), template(5, &truths[5])];
    let whole = run(&images, &templates, ADAPTIVE);
    let order = [2, 1, 0, 3, 4, 5, 6, 7, 8];
    for done in 1..order.len() {
        let stored = order[..done].iter().map(|&slice| (slice, whole[slice].clone())).collect();
        assert!(resume(&images, &templates, ADAPTIVE, stored) == whole, "after {done}");
    }
}
