use std::collections::BTreeSet;

use ringcut::LabelMap;
use ringcut::measure::Measurements;
use serde_json::{Value, json};

use crate::support::{Form, Grains, Server, id, read_labels, ringcut};

/// For each label that is wide enough, `(label, [x, y])` at the middle of the largest square in it.
fn middles(labels: &LabelMap) -> Vec<(u32, [usize; 2])> {
    let mut middles = std::collections::BTreeMap::new();
    for side in (3..16).step_by(2) {
        let across = labels.ncols() + 1 - side;
        for (index, square) in labels.windows((side, side)).into_iter().enumerate() {
            if square.iter().all(|&label| label == square[[0, 0]]) {
                middles.insert(
                    square[[0, 0]],
                    [index % across, index / across].map(|at| at + side / 2),
                );
            }
        }
    }
    middles.into_iter().map(|(label, at)| (label.0, at)).collect()
}

pub fn labels(server: &Server, job: &Value, slice: usize) -> LabelMap {
    read_labels(server.result(job, &format!("slices/{slice}/labels.npy")).ok())
}

fn points(truth: &LabelMap) -> Value {
    middles(truth).iter().map(|(label, [x, y])| json!({"x": x, "y": y, "label": label})).collect()
}

fn image(grains: &Grains, slice: usize) -> Form {
    Form::new().file("image", "slice.png", &grains.images[slice])
}

#[test]
fn clicks_keep_their_labels_and_the_result_keeps_the_start_s_graph() {
    let (server, grains) = (Server::start(), Grains::new(1));
    let truth = &grains.truths[0];
    for (start, least_right) in [("watershed", 0.9), ("voronoi", 0.6)] {
        let form = image(&grains, 0).text("points", points(truth)).text("start", start);
        let job = server.run("segment", &form);
        let found = labels(&server, &job, 0);
        assert!(middles(truth).iter().all(|&(label, [x, y])| found[[y, x]].0 == label));
        let right = found.iter().zip(truth).filter(|(found, truth)| found == truth).count();
        assert!(right as f64 > least_right * truth.len() as f64, "{start}: {right}");

        let edges = |labels: &LabelMap| -> Value {
            Measurements::of(labels).contacts.iter().map(|contact| json!(contact.labels)).collect()
        };
        let graph = server.result(&job, "start/graph.json").json();
        assert_eq!(
            graph["edges"],
            edges(&read_labels(server.result(&job, "start/labels.png").ok()))
        );
        assert_eq!(graph["edges"], edges(&found));
        assert_eq!(job["result"]["segments"], middles(truth).len());
    }
}

#[test]
fn points_may_come_as_a_part_each() {
    let (server, grains) = (Server::start(), Grains::new(1));
    let points = points(&grains.truths[0]);
    let each = points.as_array().unwrap().iter();
    let form = each.fold(image(&grains, 0), |form, point| form.text("points", point));
    let [parts, whole] = [form, image(&grains, 0).text("points", points)];
    let found = |form| labels(&server, &server.run("segment", form), 0);
    assert_eq!(found(&parts), found(&whole));
}

#[test]
fn without_points_a_segmentation_is_proposed() {
    let (server, grains) = (Server::start(), Grains::sized(256, 192, 1));
    let found = labels(&server, &server.run("segment", &image(&grains, 0)), 0);
    let middles = middles(&grains.truths[0]);
    let apart: BTreeSet<_> = middles.iter().map(|&(_, [x, y])| found[[y, x]]).collect();
    let all: BTreeSet<_> = found.iter().collect();
    assert!(4 * apart.len() >= 3 * middles.len() && all.len() <= 2 * middles.len(), "{all:?}");
}

#[test]
fn points_that_cannot_be_used_are_refused() {
    let (server, grains) = (Server::start(), Grains::new(1));
    for (points, cause) in [
        (r#"[{"x":128,"y":0,"label":1}]"#, "outside the image"),
        (r#"[{"x":1,"y":1,"label":1},{"x":1,"y":1,"label":2}]"#, "two labels"),
        (r#"[{"x":-1,"y":1,"label":1}]"#, "-1"),
        (r#"[{"x":1,"y":1}]"#, "label"),
        ("1,1,1", "JSON"),
    ] {
        let reply = server.submit("segment", &image(&grains, 0).text("points", points));
        assert_eq!(reply.problem(422, "invalid_value")["field"], "points");
        assert!(reply.text().contains(cause), "{}", reply.text());
    }
}

#[test]
fn a_stored_stack_gives_what_uploads_give() {
    let (server, grains) = (Server::start(), Grains::new(4));
    let stack = server.run("stack", &grains.with_images(Form::new(), 0..4));
    let route = |job: &Value, action: &str| format!("{}/{action}", id(job));
    server
        .submit(&route(&stack, "propagate"), &Form::new().text("topology", "strict"))
        .problem(422, "missing_field");
    let clicks = Form::new().text("points", points(&grains.truths[2]));
    server.submit(&route(&stack, "segment"), &clicks).problem(422, "missing_field");
    let clicked = server.run(&route(&stack, "segment"), &clicks.text("slice", 2));
    server.delete(&stack).expect(204);

    let uploaded =
        server.run("segment", &image(&grains, 2).text("points", points(&grains.truths[2])));
    let overlay = |job| server.result(job, "slices/0/overlay.png").ok();
    assert!(overlay(&clicked) == overlay(&uploaded));
    assert_eq!(server.result(&clicked, "coco.json").json()["images"][0]["file_name"], "2.png");

    let carried = server.run(&route(&clicked, "propagate"), &Form::new());
    let template = Form::new().text("template_from", id(&uploaded)).text("template_slice", 2);
    let whole = server.run("propagate", &grains.with_images(template, 0..4));
    assert!(server.everything(&carried) == server.everything(&whole));
}

#[test]
fn runs_unpack_to_the_labels() {
    let (server, grains) = (Server::start(), Grains::new(1));
    let runs = server.result(&server.run("propagate", &grains.form()), "slices/0/runs.json").json();
    let numbers = |name| serde_json::from_value::<Vec<u32>>(runs[name].clone()).unwrap();
    let pixels = (numbers("labels").into_iter().zip(numbers("lengths")))
        .flat_map(|(label, length)| std::iter::repeat_n(label, length as usize));
    assert!(pixels.eq(grains.truths[0].iter().map(|label| label.0)));
}

#[test]
fn the_command_reads_points_that_windows_saved() {
    let (directory, grains) = (tempfile::tempdir().unwrap(), Grains::new(1));
    let points = points(&grains.truths[0]);
    let text = format!("\u{feff}{points}\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(directory.path().join("points.json"), utf16).unwrap();
    std::fs::write(directory.path().join("slice.png"), &grains.images[0]).unwrap();
    let line = "segment slice.png --points points.json -o out";
    assert!(ringcut().current_dir(&directory).args(line.split(' ')).status().unwrap().success());

    let server = Server::start();
    let job = server.run("segment", &image(&grains, 0).text("points", points));
    let written = std::fs::read(directory.path().join("out/labels.tif")).unwrap();
    assert!(written == server.result(&job, "labels.tif").ok());
}
