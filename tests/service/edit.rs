use ringcut::{Label, LabelMap, formats};
use serde_json::{Value, json};

use crate::segment::labels;
use crate::support::{Form, Grains, Reply, Server, id};

/// Three bright fields side by side, whose dark walls are at x = 40 and x = 80.
fn fields(server: &Server, label_at: fn(usize) -> u32) -> Value {
    let image = ndarray::Array2::from_shape_fn((60, 120), |(y, x)| {
        (if [39, 40, 79, 80].contains(&x) { 40 } else { 200 }) + ((7 * x + 13 * y) % 5) as u8
    });
    let template = LabelMap::from_shape_fn((60, 120), |(_, x)| Label(label_at(x)));
    let form = Form::new().file("images", "0.png", formats::grey_png(image.view()).unwrap()).file(
        "template",
        "labels.png",
        formats::labels_png(&template).unwrap(),
    );
    server.run("propagate", &form.text("template_slice", 0))
}

fn try_edits(server: &Server, job: &Value, form: Form, edits: &Value) -> Reply {
    server.submit(&format!("{}/edit", id(job)), &form.text("edits", edits))
}

fn edit(server: &Server, job: &Value, edits: &Value) -> Value {
    server.succeeded(&try_edits(server, job, Form::new(), edits).expect(202).json())
}

#[test]
fn each_edit_does_what_it_says_and_leaves_the_job_intact() {
    let server = Server::start();
    // Label 1 ends too early, and label 2 runs over a wall.
    let job = fields(&server, |x| if x < 30 { 1 } else { 2 });
    let before = server.everything(&job);
    let row = |correction: Value| {
        let edited = edit(&server, &job, &json!([correction]));
        assert_eq!(edited["parent"], job["id"]);
        let labels = labels(&server, &edited, 0);
        [10, 36, 60, 77, 83, 100].map(|x| labels[[30, x]].0)
    };
    assert_eq!(row(json!({"kind": "merge", "points": [[60, 30], [10, 30]]})), [2; 6]);
    assert_eq!(row(json!({"kind": "remove", "x": 60, "y": 30})), [1; 6]);
    assert_eq!(row(json!({"kind": "pull", "x": 39, "y": 30})), [1, 1, 2, 2, 2, 2]);
    assert_eq!(row(json!({"kind": "split", "stroke": [[81, 0], [79, 59]]})), [1, 2, 2, 2, 3, 3]);
    assert!(matches!(row(json!({"kind": "add", "x": 100, "y": 30})), [1, 2, 2, 2, _, 3]));
    assert!(server.everything(&job) == before);
}

#[test]
fn edits_in_one_request_equal_edits_in_turn() {
    let server = Server::start();
    let job = fields(&server, |x| 1 + x as u32 / 40);
    let edits = json!([
        {"kind": "add", "x": 20, "y": 30},
        {"kind": "remove", "x": 20, "y": 30},
        {"kind": "add", "x": 100, "y": 30},
    ]);
    let together = edit(&server, &job, &edits);
    assert_eq!(together["result"]["ids"], json!([[1, 4], [4], [3, 5]]));
    let each = edits.as_array().unwrap().iter();
    let in_turn = each.fold(job, |job, one| edit(&server, &job, &json!([one])));
    assert_eq!(labels(&server, &in_turn, 0), labels(&server, &together, 0));
}

#[test]
fn edits_that_cannot_be_made_are_refused_and_make_no_job() {
    let server = Server::start();
    let job = fields(&server, |x| 1 + x as u32 / 40);
    let add = json!({"kind": "add", "x": 20, "y": 30});
    for (edits, cause) in [
        (json!([]), "1 to 1000"),
        (json!([{"kind": "paint"}]), "paint"),
        (json!([{"kind": "pull", "x": 120, "y": 0}]), "outside the image"),
        (json!([{"kind": "split", "stroke": []}]), "does not cut"),
        (json!([add, {"kind": "merge", "points": [[50, 1], [51, 1]]}]), "Edit 1"),
    ] {
        let reply = try_edits(&server, &job, Form::new(), &edits);
        assert_eq!(reply.problem(422, "invalid_value")["field"], "edits");
        assert!(reply.text().contains(cause), "{}", reply.text());
    }
    let reply = try_edits(&server, &job, Form::new().text("slice", 1), &json!([add]));
    assert_eq!(reply.problem(422, "invalid_value")["field"], "slice");
    assert_eq!(server.get("/v1/jobs?kind=edit").json()["jobs"], json!([]));
}

#[test]
fn an_edit_is_propagated_onward_without_an_upload() {
    let (server, grains) = (Server::start(), Grains::new(5));
    let job = server.run("propagate", &grains.form());
    let add = json!([{"kind": "add", "x": 64, "y": 48}]);
    let edited = try_edits(&server, &job, Form::new().text("slice", 2), &add).expect(202).json();
    let edited = server.succeeded(&edited);
    let corrected = labels(&server, &edited, 0);
    let born = corrected[[48, 64]];
    assert!((0..5).all(|slice| labels(&server, &job, slice).iter().all(|&label| label != born)));
    let image = |job, slice| server.result(job, &format!("slices/{slice}/image.png")).ok();
    assert!(image(&edited, 0) == image(&job, 2));

    let revise =
        |form: Form| server.run(&format!("{}/revise", id(&job)), &form.text("template_slice", 2));
    let stored = revise(Form::new().text("template_from", id(&edited)));
    let file = formats::labels_png(&corrected).unwrap();
    let uploaded = revise(Form::new().file("template", "corrected.png", file));
    assert!(server.everything(&stored) == server.everything(&uploaded));
}

#[test]
fn a_template_can_be_read_and_corrected_before_it_is_used() {
    let (server, grains) = (Server::start(), Grains::new(2));
    let stack = server.run("stack", &grains.with_images(Form::new(), 0..2));
    let (slice, merge) =
        (Form::new().text("slice", 1), json!([{"kind": "merge", "points": [[0, 0], [127, 95]]}]));
    try_edits(&server, &stack, slice.clone(), &merge).problem(422, "missing_field");
    let form = slice.file("template", "truth.png", grains.template(1));
    let read = server.run(&format!("{}/edit", id(&stack)), &form);
    assert_eq!(labels(&server, &read, 0), grains.truths[1]);
    let merged = server.succeeded(&try_edits(&server, &stack, form, &merge).expect(202).json());
    assert_eq!(labels(&server, &merged, 0)[[95, 127]], grains.truths[1][[0, 0]]);
}
