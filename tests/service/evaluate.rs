//! Scoring labels, over HTTP and on the command line.

use ringcut::formats;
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
    assert_eq!(means, ["mean", "1.0000", "1.0000", "1.0000", "0.0", "0.0000", "0.0"]);
    let scores: Value = serde_json::from_slice(&run(&format!("{evaluate} --json")).stdout).unwrap();
    assert_eq!(scores["slices"][1]["recall"], 1.0);
}
