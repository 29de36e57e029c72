use ringcut::{formats, synth};
use serde_json::json;

use crate::support::{Form, Grains, Server, id, read_labels};

#[test]
fn one_call_labels_a_stack() {
    let (server, grains) = (Server::start(), Grains::new(4));
    let reply = server.submit("propagate", &grains.form().header("prefer", "wait=170")).expect(202);
    let job = reply.json();
    assert_eq!(reply.header("location"), format!("/v1/jobs/{}", id(&job)));
    assert_eq!(job["status"], "succeeded");
    assert_eq!(job["progress"], json!({"done": 4, "total": 4}));
    assert_eq!(job["settings"]["topology"], "adaptive");
    assert_eq!(job["settings"]["boundary"], "bright");
    assert_eq!(job["input"]["images"]["files"], json!(["0.png", "1.png", "2.png", "3.png"]));

    assert_eq!(read_labels(server.result(&job, "slices/0/labels.png").ok()), grains.truths[0]);
    let last = read_labels(server.result(&job, "slices/3/labels.png").ok());
    let right = |labels: &ringcut::LabelMap| {
        labels.iter().zip(&grains.truths[3]).filter(|(a, b)| a == b).count()
    };
    assert!(right(&last) > right(&grains.truths[0]), "no better than a copy of the template");
    for ending in ["tif", "npy"] {
        assert_eq!(
            read_labels(server.result(&job, &format!("slices/3/labels.{ending}")).ok()),
            last
        );
    }
    for link in job["links"].as_object().unwrap().values() {
        server.get(&link.as_str().unwrap().replace("{n}", "1")).expect(200);
    }
    server.result(&job, "slices/4/labels.png").problem(404, "not_found");
}

#[test]
fn large_ids_come_back_or_are_refused() {
    let (server, grains) = (Server::start(), Grains::new(2));
    let template = grains.truths[0].mapv(|label| ringcut::Label(4_000_000_000 + label.0));
    let form = Form::new().file("template", "ids.npy", formats::labels_npy(&template).unwrap());
    let job = server.run("propagate", &grains.with_images(form.text("template_slice", 0), 0..2));
    assert_eq!(read_labels(server.result(&job, "slices/0/labels.tif").ok()), template);
    server.result(&job, "slices/0/labels.png").problem(422, "format_too_narrow");
}

#[test]
fn reports_and_events_cover_the_slices_in_order() {
    let (server, mut grains) = (Server::start(), Grains::new(10));
    grains.images[7] = formats::grey_png(ndarray::Array2::from_elem((96, 128), 90).view()).unwrap();
    let job =
        server.run("propagate", &grains.with_images(grains.with_template(Form::new(), 3), 0..10));
    assert_eq!(job["result"]["flagged"], json!([7]));
    assert_eq!(job["result"]["worth_checking"][0], 7);
    assert!(job["result"]["provisional"].as_array().unwrap().contains(&json!(9)));

    let slices = |path| -> Vec<u64> {
        let list = server.result(&job, path).expect(200).json();
        list.as_array().unwrap().iter().map(|item| item["slice"].as_u64().unwrap()).collect()
    };
    assert_eq!(slices("slices.json"), (0..10).collect::<Vec<_>>());
    let events = slices("events.json");
    assert!(!events.is_empty() && events.is_sorted(), "{events:?}");
}

#[test]
fn several_templates_are_each_their_slice_s_result() {
    let (server, grains) = (Server::start(), Grains::new(6));
    let job = server.run("propagate", &grains.with_template(grains.form(), 4));
    assert_eq!(job["settings"]["template_slice"], json!([0, 4]));
    for slice in [0, 4] {
        let labels = read_labels(server.result(&job, &format!("slices/{slice}/labels.npy")).ok());
        let borders = |labels: &ringcut::LabelMap| -> Vec<bool> {
            labels.iter().zip(labels.iter().skip(1)).map(|(a, b)| a != b).collect()
        };
        assert_eq!(borders(&labels), borders(&grains.truths[slice]));
    }
}

#[test]
fn a_background_is_found_reported_and_can_be_denied() {
    let settings =
        synth::Settings { scene: synth::Scene::Nuclei, grain: 16.0, ..Default::default() };
    let (server, nuclei) = (
        Server::start(),
        Grains::of(&synth::Settings { width: 160, height: 120, slices: 3, ..settings }),
    );
    let job = server.run("propagate", &nuclei.form());
    assert_eq!(
        (&job["settings"]["background"], &job["result"]["partial"]),
        (&json!(0), &json!(false))
    );
    let last = read_labels(server.result(&job, "slices/2/labels.png").ok());
    let differing = last.iter().zip(&nuclei.truths[2]).filter(|(a, b)| (a.0 == 0) != (b.0 == 0));
    assert!(differing.count() < last.len() / 50);
    let methods = server.result(&job, "slices.json").json();
    assert_eq!([&methods[0]["method"], &methods[1]["method"]], ["template", "segmented"]);

    let job = server.run("propagate", &nuclei.form().text("background", "none"));
    assert_eq!(job["settings"]["background"], json!(null));
    let both = nuclei.form().text("background", 7).text("unlabeled", 7);
    server.submit("propagate", &both).problem(422, "invalid_value");
}

#[test]
fn another_job_s_look_takes_the_place_of_a_template() {
    let (server, grains) = (Server::start(), Grains::new(4));
    let from =
        |job: &serde_json::Value| grains.with_images(Form::new().text("model_from", id(job)), 0..3);
    let teacher = server.run("propagate", &grains.form());
    let job = server.run("propagate", &from(&teacher));
    assert_eq!(job["settings"]["model_from"], id(&teacher));
    let last = read_labels(server.result(&job, "slices/2/labels.png").ok());
    assert!(ringcut::measure::score(&last, &grains.truths[2], 3.0).f > 0.93);

    // A revision keeps the look, though the job that lent it is gone.
    server.delete(&teacher).expect(204);
    let revised =
        server.run(&format!("{}/revise", id(&job)), &grains.with_images(Form::new(), 3..4));
    assert_eq!(revised["progress"]["done"], 4);

    let strict = server.run("propagate", &grains.form().text("topology", "strict"));
    server.submit("propagate", &from(&strict)).problem(422, "invalid_value");
}
