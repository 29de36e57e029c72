//! What a job tells its user when the stack or a template is not what it should be.

use ringcut::{Label, formats};
use serde_json::{Value, json};

use crate::support::{Form, Grains, Server};

fn only_warning(job: &Value) -> &str {
    assert_eq!(job["warnings"].as_array().unwrap().len(), 1, "{}", job["warnings"]);
    job["warnings"][0].as_str().unwrap()
}

#[test]
fn a_slice_of_something_else_and_a_duplicate_are_named() {
    let server = Server::start();
    let grains = || Grains::sized(200, 150, 7);
    assert_eq!(server.run("propagate", &grains().form())["warnings"], json!([]));
    let other =
        ringcut::synth::Settings { width: 200, height: 150, seed: 99, ..Default::default() };
    for (image, flag, words) in [
        (Grains::of(&other).images.remove(0), "foreign", "do not continue the stack: [3]"),
        (grains().images.remove(2), "duplicate", "exact copies of their neighbors: [3]"),
    ] {
        let mut grains = grains();
        grains.images[3] = image;
        let job = server.run("propagate", &grains.form());
        assert!(only_warning(&job).contains(words), "{}", job["warnings"]);
        assert_eq!(job["result"]["flagged"], json!([3]));
        let report = &server.result(&job, "slices.json").json()[3];
        assert_eq!([&report["flag"], &report["method"]], [flag, "copied"]);
    }
}

#[test]
fn a_template_that_is_turned_misplaced_or_partial_gets_a_warning() {
    let (server, grains) = (Server::start(), Grains::sized(200, 150, 5));
    let first = &grains.truths[0];
    let drawn = [first[[40, 50]], first[[100, 60]], first[[70, 150]]];
    for (labels, words) in [
        (first.slice(ndarray::s![..;-1, ..]).to_owned(), "flipped top to bottom"),
        (grains.truths[4].clone(), "fits slice 4 better"),
        (first.mapv(|_| Label(0)), "has no boundary"),
        (first.mapv(|id| if drawn.contains(&id) { id } else { Label(0) }), "only the drawn ones"),
    ] {
        let form = Form::new().file("template", "t.png", formats::labels_png(&labels).unwrap());
        let job =
            server.run("propagate", &grains.with_images(form.text("template_slice", 0), 0..5));
        assert!(job["warnings"][0].as_str().unwrap().contains(words), "{}", job["warnings"]);
    }
}

#[test]
fn strict_topology_warns_of_a_seam_and_events_stay_in_order() {
    let (server, grains) = (Server::start(), Grains::new(10));
    let form = grains.with_template(grains.with_template(Form::new(), 2), 8);
    let form = grains.with_images(form, 0..10);
    let strict = server.run("propagate", &form.clone().text("topology", "strict"));
    assert!(only_warning(&strict).contains("differ in topology"), "{}", strict["warnings"]);
    let events = server.result(&server.run("propagate", &form), "events.json").json();
    let slices = events.as_array().unwrap().iter().map(|event| event["slice"].as_u64().unwrap());
    assert!(slices.clone().is_sorted() && slices.count() > 9);
}

#[test]
fn only_the_user_makes_three_images_stereo() {
    let (server, grains) = (Server::start(), Grains::new(3));
    for (motion, method) in [("auto", "segmented"), ("stereo", "stereo")] {
        let job = server.run("propagate", &grains.form().text("motion", motion));
        assert_eq!(job["settings"]["motion"], motion);
        assert_eq!(server.result(&job, "slices.json").json()[1]["method"], method);
    }
}
