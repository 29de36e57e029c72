use std::collections::BTreeMap;

use ndarray::Array2;
use ringcut::formats::{ImageStack, Source, StackOptions};
use serde_json::Value;

use crate::support::{Form, Grains, Server, Storage, id, read_labels};

fn map(server: &Server, job: &Value, slice: usize, name: &str) -> Array2<f32> {
    let file = Source::bytes("map", server.result(job, &format!("slices/{slice}/{name}")).ok());
    ImageStack::single(file, &StackOptions::default()).unwrap().probability(0).unwrap()
}

fn files(server: &Server, job: &Value, slices: impl Iterator<Item = usize>) -> Vec<[Vec<u8>; 3]> {
    let names = ["confidence.npy", "boundary.npy", "areas.json"];
    slices
        .map(|n| names.map(|name| server.result(job, &format!("slices/{n}/{name}")).ok()))
        .collect()
}

#[test]
fn confidence_is_low_where_labels_are_wrong_and_changes_no_label() {
    let (server, grains) = (Server::start(), Grains::sized(200, 160, 5));
    for topology in ["adaptive", "strict"] {
        let form = grains.form().text("topology", topology);
        let plain = server.run("propagate", &form);
        server.result(&plain, "slices/4/confidence.png").problem(404, "not_found");
        let job = server.run("propagate", &form.text("uncertainty", true));
        assert!(server.everything(&job) == server.everything(&plain));
        assert!(job["links"]["slices/{n}/confidence.png"].is_string());

        let labels = read_labels(server.result(&job, "slices/4/labels.npy").ok());
        let confidence = map(&server, &job, 4, "confidence.npy");
        let doubt = |is_right: bool| {
            let pixels = labels.iter().zip(&grains.truths[4]).zip(&confidence);
            let chosen = pixels.filter(|((found, truth), _)| (found == truth) == is_right);
            chosen.map(|(_, sure)| 1.0 - sure).collect::<ndarray::Array1<f32>>().mean().unwrap()
        };
        assert!(doubt(false) > 2.0 * doubt(true), "{} against {}", doubt(false), doubt(true));
        let rounding = map(&server, &job, 4, "confidence.png") - &confidence;
        assert!(rounding.iter().all(|error| error.abs() < 1e-4));

        let outline = ringcut::evidence::outline(&ringcut::labels::Runs::new(labels.view()));
        let outline = outline.mapv(|mark| f32::from(mark > 0));
        let boundary = map(&server, &job, 4, "boundary.tif");
        assert!((&boundary * &outline).sum() > 0.5 * outline.sum());
    }
}

#[test]
fn intervals_hold_nine_true_areas_in_ten_and_are_not_too_wide() {
    let (server, grains) = (Server::start(), Grains::sized(320, 240, 6));
    let job = server.run("propagate", &grains.form().text("uncertainty", true));
    let (mut segments, mut held, mut widths, mut true_areas) = (0, 0, 0, 0);
    for (slice, truth) in grains.truths.iter().enumerate().skip(1) {
        let labels = read_labels(server.result(&job, &format!("slices/{slice}/labels.npy")).ok());
        let areas = server.result(&job, &format!("slices/{slice}/areas.json")).json();
        for segment in areas.as_array().unwrap() {
            // A segment that is born in the stack has another label in the truth.
            let (label, mut overlaps) =
                (segment["label"].as_u64().unwrap() as u32, BTreeMap::new());
            for (_, grain) in labels.iter().zip(truth).filter(|(found, _)| found.0 == label) {
                *overlaps.entry(grain).or_insert(0) += 1;
            }
            let area: u64 = overlaps.values().sum();
            assert_eq!(segment["area"], area);
            let (grain, _) = overlaps.into_iter().max_by_key(|&(_, pixels)| pixels).unwrap();
            let true_area = truth.iter().filter(|&other| other == grain).count() as u64;
            let [least, most] = [0, 1].map(|end| segment["interval"][end].as_u64().unwrap());
            segments += 1;
            held += u32::from((least..=most).contains(&true_area));
            widths += most - least;
            true_areas += true_area;
        }
    }
    let coverage = f64::from(held) / f64::from(segments);
    assert!(segments >= 100 && (0.85..0.99).contains(&coverage), "{held} of {segments}");
    let relative_width = widths as f64 / true_areas as f64;
    assert!(relative_width < 0.4, "the intervals span {relative_width} of the areas");
}

#[test]
fn revisions_give_the_confidence_of_the_whole_job() {
    let (server, grains) = (Server::start(), Grains::new(10));
    let first = || grains.with_template(Form::new(), 2).text("uncertainty", true);
    let revise = |job: &Value, form| server.run(&format!("{}/revise", id(job)), &form);
    let job = server.run("propagate", &grains.with_images(first(), 0..6));
    let job = revise(&job, grains.with_images(Form::new(), 6..10));
    let whole = server.run("propagate", &grains.with_images(first(), 0..10));
    assert!(files(&server, &job, 0..10) == files(&server, &whole, 0..10));

    let job = revise(&job, grains.with_template(Form::new(), 7));
    let whole = grains.with_template(grains.with_images(first(), 0..10), 7);
    assert!(files(&server, &job, 0..10) == files(&server, &server.run("propagate", &whole), 0..10));
}

#[cfg(unix)]
#[test]
fn a_resumed_job_gives_the_same_confidence() {
    let (storage, form) = (Storage::new(), Grains::new(6).long_form(300).text("uncertainty", true));
    let server = storage.serve(&["--drain", "0s", "--threads", "1"]);
    let job = server.enqueue("propagate", &form);
    server.reached(&job, 2);
    assert!(server.terminate().success());

    let server = storage.serve(&[]);
    let job = server.succeeded(&job);
    let reused = job["result"]["reused"].as_u64().unwrap() as usize;
    let around = || reused - 1..(reused + 3).min(300);
    let whole = server.run("propagate", &form);
    assert!(files(&server, &job, around()) == files(&server, &whole, around()));
}
