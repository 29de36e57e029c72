//! Scoring labels, over HTTP and on the command line.

use ringcut::{Label, LabelMap, formats};
use serde_json::{Value, json};

use crate::support::{Form, Grains, Server, id, ringcut};

fn with_truths(form: Form, field: &str, grains: &Grains, slices: &[usize]) -> Form {
    let add =
        |form: Form, (n, &slice)| form.file(field, &format!("{n}.png"), grains.template(slice));
    slices.iter().enumerate().fold(form, add)
}

#[test]
fn uploaded_labels_are_scored_slice_by_slice() {
    let (server, grains) = (Server::start(), Grains::new(3));
    let form = with_truths(
        with_truths(Form::new(), "labels", &grains, &[0, 0]),
        "truth",
        &grains,
        &[0, 2],
    );
    let job = server.run("evaluate", &form.text("tolerance", 1));
    let scores = server.result(&job, "scores.json").json();
    let wanted = ringcut::measure::score(&grains.truths[0], &grains.truths[2], 1.0);
    assert_eq!([&scores["slices"][0]["f"], &scores["slices"][1]["f"]], [1.0, wanted.f]);
    assert_eq!(scores["slices"][1]["topology"], json!(wanted.topology));
    assert_eq!(job["result"]["f"], (1.0 + wanted.f) / 2.0);
}

#[test]
fn a_job_is_scored_where_it_has_a_truth_and_its_template_does_not_count() {
    let (server, grains) = (Server::start(), Grains::new(3));
    let scored = Form::new().text("job", id(&server.run("propagate", &grains.form())));
    let outline = |slice: usize| formats::regions_geojson(&grains.truths[slice], 0).unwrap();
    let form = scored.file("truth", "a.geojson", outline(0)).file("truth", "b.geojson", outline(2));
    assert_eq!(
        server.submit("evaluate", &form).problem(422, "invalid_value")["field"],
        "truth_slice"
    );

    let job = server.run("evaluate", &form.text("truth_slice", 0).text("truth_slice", 2));
    let slices = &server.result(&job, "scores.json").json()["slices"];
    assert_eq!((&slices[0]["template"], &slices[0]["f"]), (&json!(true), &json!(1.0)));
    assert_eq!((&slices[1]["slice"], &slices[1]["f"]), (&json!(2), &job["result"]["f"]));
}

/// Each digit is a column of 10 pixels.
fn with_columns(form: Form, field: &str, slices: &[&str]) -> Form {
    slices.iter().enumerate().fold(form, |form, (n, digits)| {
        let id = |x: usize| Label(u32::from(digits.as_bytes()[x] - b'0'));
        let labels = LabelMap::from_shape_fn((10, digits.len()), |(_, x)| id(x));
        let kind = format!("{field}_kind");
        let form = if n == 0 { form.text(&kind, "labels") } else { form };
        form.file(field, &format!("{n}.png"), formats::labels_png(&labels).unwrap())
    })
}

fn columns(labels: &[&str], truth: &[&str]) -> Form {
    with_columns(with_columns(Form::new(), "labels", labels), "truth", truth)
}

#[test]
fn mistakes_are_pooled_and_the_background_is_no_segment() {
    let server = Server::start();
    let form = || columns(&["11220003344", "22110003300"], &["11220003344"; 2]);
    let job = server.run("evaluate", &form());
    let names = ["mistakes", "missed", "extra", "slipped", "background_error"];
    assert_eq!(names.map(|name| &job["result"][name]), [37.5, 12.5, 0.0, 25.0, 0.125]);
    assert_eq!(job["settings"]["background"], 0);
    let scores = server.result(&job, "scores.json").json();
    assert_eq!(scores["mean"], job["result"]);
    assert_eq!(scores["slices"][1]["mistakes"], 75.0);
    assert_eq!(
        scores["slices"][1]["counts"],
        json!({"missed": 1, "extra": 0, "slipped": 2, "out_of": 4})
    );

    let job = server.run("evaluate", &form().text("background", "none"));
    assert!(job["settings"]["background"].is_null() && job["result"]["background_error"].is_null());
    assert_eq!(job["result"]["slipped"], 30.0, "0 is now a segment, and passes to another");
    assert_eq!(server.run("evaluate", &form().text("background", 3))["settings"]["background"], 3);
    let refused = server.submit("evaluate", &form().text("background", "black"));
    assert_eq!(refused.problem(422, "invalid_value")["field"], "background");
}

#[test]
fn neither_a_division_nor_a_renumbered_truth_is_a_slip() {
    let server = Server::start();
    let result = |form: Form| server.run("evaluate", &form)["result"].clone();
    let division = columns(&["11112233", "11442233"], &["11112233", "55662233"]);
    assert_eq!(result(division)["slipped"], 0.0);
    let backward = columns(&["11112233", "11442233"], &["55662233", "11112233"]);
    assert_eq!(result(backward.text("truth_slice", 1).text("truth_slice", 0))["slipped"], 0.0);
    let renumbered = result(columns(&["112233"; 2], &["112233", "223311"]));
    assert_eq!((&renumbered["slipped"], &renumbered["mistakes"]), (&Value::Null, &json!(0.0)));
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let (server, grains) = (Server::start(), Grains::new(1));
    let truth = with_truths(Form::new(), "truth", &grains, &[0]);
    assert_eq!(server.submit("evaluate", &truth).json()["field"], "labels");
    let smaller = with_truths(truth, "labels", &Grains::sized(64, 48, 1), &[0]);
    let problem = server.submit("evaluate", &smaller).problem(422, "size_mismatch");
    assert!(problem["detail"].as_str().unwrap().contains("128 x 96 and the labels are 64 x 48"));
}

#[test]
fn the_commands_generate_and_score() {
    let directory = tempfile::tempdir().unwrap();
    let run = |arguments: &str| {
        ringcut().current_dir(&directory).args(arguments.split(' ')).output().unwrap()
    };
    let synth = "synth --output made --width 80 --height 60 --slices 2";
    assert!(run(synth).status.success());
    assert!(!run(synth).status.success(), "it wrote over its own files");

    let evaluate = "evaluate --labels made/truth/000.png made/truth/001.png --truth made/truth/000.png made/truth/001.png";
    let table = String::from_utf8(run(evaluate).stdout).unwrap();
    let means: Vec<_> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(means[..6], ["mean", "0.0", "0.0", "0.0", "0.0", "-"]);
    assert_eq!(means[6..], ["1.0000", "1.0000", "1.0000", "0.0", "0.0000", "0.0"]);
    let scores: Value = serde_json::from_slice(&run(&format!("{evaluate} --json")).stdout).unwrap();
    assert_eq!(scores["slices"][1]["recall"], 1.0);
}
