use ndarray::Array2;
use ringcut::formats::{self, ImageStack, Source, StackOptions};
use serde_json::{Value, json};

use crate::support::{Form, Server, eventually, id, ringcut};

const DIM: (usize, usize) = (40, 56);

fn disc((y, x): (usize, usize), center: f32) -> bool {
    (y as f32 - 20.0).hypot(x as f32 - center) < 10.0
}

fn png(value: impl Fn((usize, usize)) -> u8) -> Vec<u8> {
    formats::grey_png(Array2::from_shape_fn(DIM, value).view()).unwrap()
}

fn npy(value: impl Fn((usize, usize)) -> f32) -> Vec<u8> {
    formats::float_npy(Array2::from_shape_fn(DIM, value).view()).unwrap()
}

/// A bright disc under a coarse pattern.
fn image() -> Vec<u8> {
    png(|(y, x)| 120 * u8::from(disc((y, x), 20.0)) + ((y * 37 + x * x * 11) % 90) as u8)
}

fn form() -> Form {
    Form::new().text("max_seconds", 3600)
}

pub fn read_map(file: Vec<u8>) -> Array2<f32> {
    let stack = ImageStack::single(Source::bytes("map", file), &StackOptions::default());
    stack.unwrap().probability(0).unwrap()
}

fn marginal(server: &Server, job: &Value) -> Array2<f32> {
    read_map(server.result(job, "marginal.npy").ok())
}

#[test]
fn scribbles_on_an_image_give_every_result() {
    let server = Server::start();
    // The last mark goes against the image.
    let marks = png(|at| match at {
        (20, 15..25) => 1,
        (5, 30..50) | (15, 20) => 2,
        _ => 0,
    });
    let form = form().file("image", "disc.png", image()).file("scribbles", "marks.png", marks);
    let job = server.run("sample", &form);
    assert_eq!(job["converged"], true);
    assert_eq!(job["progress"], json!({"done": 100, "total": 100}));
    assert_eq!(
        (&job["settings"]["topology"], &job["settings"]["neighbors"]),
        (&json!("free"), &json!(8))
    );
    assert_eq!(job["input"]["scribbles"]["object_pixels"], 10);
    let number = |name: &str| job["result"][name].as_f64().unwrap();
    assert!(number("standard_error") <= 0.05 && number("r_hat") <= 1.1);
    assert!(number("effective_sample_size") > 10.0);

    let marginal = marginal(&server, &job);
    assert_eq!((marginal[(20, 20)], marginal[(15, 20)]), (1.0, 0.0));
    assert!(marginal.indexed_iter().filter(|&(at, &p)| (p > 0.5) != disc(at, 20.0)).count() < 20);
    assert_eq!(read_map(server.result(&job, "marginal.tif").ok()), marginal);
    let rounded = read_map(server.result(&job, "marginal.png").ok());
    assert!((rounded - &marginal).iter().all(|error| error.abs() < 1e-4));
    for (query, level) in [("", 0.5), ("?level=0.99", 0.99)] {
        let mask = read_map(server.result(&job, &format!("mask.png{query}")).ok());
        assert_eq!(mask, marginal.mapv(|p| f32::from(p >= level)));
    }
    let boundary = read_map(server.result(&job, "boundary.npy").ok());
    assert!(boundary[(20, 10)] + boundary[(20, 11)] > 1.0 && boundary[(20, 50)] < 0.1);
    let best = read_map(server.result(&job, "best.png").ok());
    assert_eq!((best[(20, 20)], best[(20, 50)]), (1.0, 0.0));

    let area = server.result(&job, "area.json").json();
    let [low, high] = [0, 1].map(|end| area["interval"][end].as_f64().unwrap());
    assert!((number("area_mean") - f64::from(marginal.sum())).abs() < 0.1);
    assert!(low < number("area_mean") && number("area_mean") < high);
    assert_eq!(server.result(&job, "trace.json").json()["energy"].as_array().unwrap().len(), 8);
    let pages = Source::bytes("samples.tif", server.result(&job, "samples.tif").ok());
    let pages = ImageStack::open(vec![pages], &StackOptions::default()).unwrap();
    let last = read_map(server.result(&job, "samples/31/mask.png").ok());
    assert_eq!(pages.image(31).unwrap().plane(0), last);
    server.result(&job, "samples/32/mask.png").problem(404, "not_found");
    for link in job["links"].as_object().unwrap().values() {
        server.get(&link.as_str().unwrap().replace("{n}", "0")).expect(200);
    }
}

#[test]
fn probabilities_are_never_rescaled() {
    let server = Server::start();
    let exact = form().text("smoothness", 0).text("tolerance", 0.02);
    let floats = npy(|(_, x)| if x < 28 { 0.2 } else { 0.4 });
    let bytes = png(|(_, x)| if x < 28 { 51 } else { 102 });
    for (name, file) in [("p.npy", floats), ("p.png", bytes)] {
        let job = server.run("sample", &exact.clone().file("probability", name, file));
        let found = marginal(&server, &job);
        for (half, expected) in found.axis_chunks_iter(ndarray::Axis(1), 28).zip([0.2, 0.4]) {
            assert!((half.mean().unwrap() - expected).abs() < 0.01, "{name}");
        }
    }
}

#[test]
fn a_run_that_cannot_converge_shows_its_marginal_and_says_so() {
    let server = Server::start();
    // One piece holds either disc, and cannot get across.
    let rivals = npy(|at| if disc(at, 12.0) || disc(at, 43.0) { 0.6 } else { 1e-6 });
    let form = Form::new()
        .file("probability", "rivals.npy", rivals)
        .file("template", "left.png", png(|at| u8::from(disc(at, 12.0))))
        .text("topology", "preserve")
        .text("smoothness", 1);

    let job = server.enqueue("sample", &form.clone().text("max_seconds", 3600));
    eventually("there is a running marginal", || {
        (server.result(&job, "marginal.npy").status == 200).then_some(())
    });
    assert_eq!(server.result(&job, "convergence.json").json()["converged"], false);
    assert_eq!(server.job(&job)["status"], "running");
    server.result(&job, "best.png").problem(409, "not_ready");
    server.request("POST", &format!("/v1/jobs/{}/cancel", id(&job)), &[], &[]);
    assert_eq!(server.ended(&job)["status"], "canceled");
    server.result(&job, "marginal.npy").problem(409, "no_result");

    let job = server.run("sample", &form.text("max_seconds", 0.3));
    assert_eq!(job["converged"], false);
    assert!(job["warnings"][0].as_str().unwrap().contains("did not converge"));
    assert_eq!(job["result"]["start"], json!({"pieces": 1, "holes": 0}));
}

#[test]
fn what_is_wrong_is_refused_at_once() {
    let server = Server::start();
    let with_image = || Form::new().file("image", "disc.png", image());
    let small = formats::grey_png(Array2::zeros((3, 3)).view()).unwrap();
    for (form, code, field) in [
        (Form::new().text("seed", 1), "missing_field", "image"),
        (with_image().file("probability", "p.png", image()), "invalid_value", "probability"),
        (
            Form::new().file("probability", "logits.npy", npy(|_| 2.5)),
            "invalid_value",
            "probability",
        ),
        (with_image().file("template", "small.png", small), "size_mismatch", "template"),
        (with_image().file("scribbles", "marks.png", image()), "invalid_value", "scribbles"),
        (with_image().text("neighbors", 6), "invalid_value", "neighbors"),
        (with_image().text("tolerance", 0), "invalid_value", "tolerance"),
        (with_image().text("topology", "strict"), "invalid_value", "topology"),
    ] {
        assert_eq!(server.submit("sample", &form).problem(422, code)["field"], field);
    }
}

#[test]
fn the_command_gives_the_same_bytes_as_the_service() {
    let (server, directory) = (Server::start(), tempfile::tempdir().unwrap());
    let job = server.run("sample", &form().file("image", "disc.png", image()).text("seed", 5));
    std::fs::write(directory.path().join("disc.png"), image()).unwrap();
    let line = "sample disc.png --seed 5 --max-seconds 3600 --level 0.9 --output out";
    let output = ringcut().current_dir(&directory).args(line.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    for (name, query) in [("marginal.tif", ""), ("mask.png", "?level=0.9"), ("area.json", "")] {
        let written = std::fs::read(directory.path().join("out").join(name)).unwrap();
        assert_eq!(written, server.result(&job, &format!("{name}{query}")).ok(), "{name}");
    }
}
