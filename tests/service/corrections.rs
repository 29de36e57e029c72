//! The ids that edits give, and what a revision does with them.

use std::collections::BTreeSet;

use ringcut::{Label, formats};
use serde_json::{Value, json};

use crate::segment::labels;
use crate::support::{Form, Grains, Server, id, read_labels};

fn add(server: &Server, job: &Value, slice: usize, [y, x]: [usize; 2]) -> Value {
    let edits = json!([{"kind": "add", "x": x, "y": y}]);
    server.run(&format!("{}/edit", id(job)), &Form::new().text("slice", slice).text("edits", edits))
}

fn revise(server: &Server, job: &Value, edits: &[(usize, &Value)]) -> Value {
    let form = edits.iter().fold(Form::new(), |form, (slice, edit)| {
        form.text("template_from", id(edit)).text("template_slice", slice)
    });
    server.run(&format!("{}/revise", id(job)), &form)
}

#[test]
fn sibling_edits_give_different_ids_and_come_back_as_they_were() {
    let (server, grains) = (Server::start(), Grains::new(10));
    let job = server.run("propagate", &grains.form());
    let places = [(3, [30, 30]), (8, [60, 100])];
    let [first, second] = places.map(|(slice, at)| add(&server, &job, slice, at));
    let revised = revise(&server, &job, &[(3, &first), (8, &second)]);
    assert_eq!(labels(&server, &revised, 3), labels(&server, &first, 0));
    assert_eq!(labels(&server, &revised, 8), labels(&server, &second, 0));
    let [one, other] = places.map(|(slice, at)| labels(&server, &revised, slice)[at]);
    assert_ne!(one, other);
    assert_eq!(revised["warnings"], json!([]));
}

#[test]
fn a_correction_leaves_the_far_side_of_a_template_alone() {
    let (server, grains) = (Server::start(), Grains::new(11));
    let form = grains.with_images(grains.with_template(Form::new(), 5), 0..11);
    let job = server.run("propagate", &form);
    for (slice, far_side) in [(2, 5..11), (8, 0..6)] {
        let revised = revise(&server, &job, &[(slice, &add(&server, &job, slice, [48, 64]))]);
        for far in far_side {
            assert!(labels(&server, &revised, far) == labels(&server, &job, far), "{slice} {far}");
        }
    }
}

#[test]
fn new_ids_fit_as_many_bits_as_the_template_s() {
    let (server, grains) = (Server::start(), Grains::new(6));
    for (top, ending) in [(65_535, "png"), (u32::MAX, "tif")] {
        let middle = grains.truths[0][[48, 64]];
        let template = grains.truths[0].mapv(|id| if id == middle { Label(top) } else { id });
        let form = Form::new().file("template", "t.npy", formats::labels_npy(&template).unwrap());
        let job =
            server.run("propagate", &grains.with_images(form.text("template_slice", 0), 0..6));
        let ids = |job: &Value, slice: usize| {
            let file = server.result(job, &format!("slices/{slice}/labels.{ending}")).ok();
            BTreeSet::from_iter(read_labels(file))
        };
        assert!(ids(&job, 5).difference(&ids(&job, 0)).count() > 0, "nothing was born");
        let used = BTreeSet::from_iter((0..6).flat_map(|slice| ids(&job, slice)));
        assert_eq!(ids(&add(&server, &job, 2, [30, 30]), 0).difference(&used).count(), 1);
    }
}

#[test]
fn a_label_file_keeps_its_ids_on_a_stack_that_ringcut_numbered() {
    let (server, grains) = (Server::start(), Grains::new(6));
    let found = server.run("segment", &Form::new().file("image", "0.png", &grains.images[0]));
    let form = Form::new().text("template_from", id(&found)).text("template_slice", 0);
    let job = server.run("propagate", &grains.with_images(form, 0..6));
    let revised =
        server.run(&format!("{}/revise", id(&job)), &grains.with_template(Form::new(), 4));
    assert_eq!(labels(&server, &revised, 4), grains.truths[4]);
}

#[test]
fn two_numberings_of_the_user_s_that_conflict_get_a_warning() {
    let (server, grains) = (Server::start(), Grains::new(5));
    let most = grains.truths[4].iter().max().unwrap().0;
    let other = formats::labels_png(&grains.truths[4].mapv(|id| Label(most + 1 - id.0))).unwrap();
    let form = grains.form().file("template", "other.png", other).text("template_slice", 4);
    let job = server.run("propagate", &form);
    assert!(job["warnings"][0].as_str().unwrap().contains("renumbered"), "{}", job["warnings"]);
}
