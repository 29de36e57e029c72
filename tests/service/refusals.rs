use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::support::{Form, Grains, Server, Storage};

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let (server, grains) = (Server::start(), Grains::new(1));
    let mut claims_too_much = Vec::new();
    let mut writer =
        png::Encoder::new(&mut claims_too_much, 60_000, 60_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
    drop(writer);
    let other_size = Grains::sized(64, 48, 1);
    for (content, status, code, words) in [
        (&[][..], 422, "empty_file", &["empty"][..]),
        (b"<html>Sign in</html>", 422, "not_an_image", &[]),
        (&other_size.images[0], 422, "size_mismatch", &["64 x 48", "128 x 96"]),
        (&claims_too_much, 413, "too_large", &["60000"]),
    ] {
        let form = grains.form().file("images", "../Probe ä.png", content);
        let problem = server.submit("propagate", &form).problem(status, code);
        assert_eq!(problem["file"], "../Probe ä.png");
        assert!(
            words.iter().all(|word| problem["detail"].as_str().unwrap().contains(word)),
            "{problem}"
        );
    }
    let form = grains.with_images(other_size.with_template(Form::new(), 0), 0..1);
    assert_eq!(
        server.submit("propagate", &form).problem(422, "size_mismatch")["file"],
        "truth.png"
    );
    assert_eq!(server.get("/v1/jobs").json()["jobs"], json!([]));
}

#[test]
fn damage_that_only_decoding_finds_fails_that_job() {
    let (server, mut grains) = (Server::start(), Grains::new(2));
    grains.images[1][200..2000].fill(0xff);
    let job = server.ended(&server.enqueue("propagate", &grains.form()));
    assert_eq!(job["status"], "failed");
    assert_eq!(
        (&job["error"]["code"], &job["error"]["file"]),
        (&json!("damaged_file"), &json!("1.png"))
    );
    server.result(&job, "slices/1/labels.png").problem(409, "no_result");
}

#[test]
fn a_bad_field_is_named() {
    let (server, grains) = (Server::start(), Grains::new(2));
    let images = grains.with_images(Form::new(), 0..2);
    let form = images.clone().file("template", "truth.png", grains.template(0));
    let with = |field, value: &str| form.clone().text(field, value);
    for (form, code, field) in [
        (with("topolgy", "strict"), "unknown_field", "topolgy"),
        (with("topology", "loose"), "invalid_value", "topology"),
        (with("topology", "strict").text("topology", "strict"), "invalid_value", "topology"),
        (with("max_shift", "0"), "invalid_value", "max_shift"),
        (with("max_shift", "2.5"), "invalid_value", "max_shift"),
        (with("template_slice", "2"), "invalid_value", "template_slice"),
        (with("template_slice", "-1"), "invalid_value", "template_slice"),
        (with("template_slice", "0").text("template_slice", 1), "invalid_value", "template_slice"),
        (with("crop", "1,2,3").text("channel", 0), "invalid_value", "crop"),
        (with("uncertainty", "perhaps"), "invalid_value", "uncertainty"),
        (with("metadata", r#"{"run": 7}"#), "invalid_value", "metadata"),
        (with("metadata", r#"{"run": "\u0000"}"#), "invalid_value", "metadata"),
        (with("images", "slice.png"), "invalid_value", "images"),
        (with("webhook", "https://lims.example/"), "invalid_value", "webhook"),
        (images, "missing_field", "template"),
        (grains.with_template(Form::new(), 0), "missing_field", "images"),
    ] {
        assert_eq!(server.submit("propagate", &form).problem(422, code)["field"], field);
    }
}

#[test]
fn the_framework_s_refusals_are_problems_too() {
    let server = Server::start();
    server.get("/v2").problem(404, "not_found");
    server.get("/v1/jobs/%00").problem(404, "not_found");
    server.get("/v1/jobs/%ff").problem(400, "malformed_request");
    let reply = server.request("DELETE", "/v1/jobs", &[], &[]);
    reply.problem(405, "method_not_allowed");
    assert!(reply.header("allow").contains("GET"));
    let post = |media_type, body: &[u8]| {
        server.request("POST", "/v1/jobs/propagate", &[("content-type", media_type)], body)
    };
    post("application/json", b"{}").problem(415, "unsupported_media_type");
    post(Form::MEDIA_TYPE, &Grains::new(1).form().body()[..500]).problem(400, "malformed_request");
    let problem = post(Form::MEDIA_TYPE, &vec![b'x'; 20 << 20]).problem(400, "malformed_request");
    assert!(problem["detail"].as_str().unwrap().contains("boundary"));
}

/// Sends the start of a request, and reads until the server hangs up.
fn send_start(server: &Server, length: u64, start: &[u8]) -> String {
    let mut socket = TcpStream::connect(&server.url["http://".len()..]).unwrap();
    let head = format!(
        "POST /v1/jobs/propagate HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
        Content-Type: {}\r\nContent-Length: {length}\r\n\r\n",
        Form::MEDIA_TYPE
    );
    socket.write_all(&[head.as_bytes(), start].concat()).unwrap();
    let mut answer = Vec::new();
    let mut byte = [0];
    while !answer.ends_with(b"}") && socket.read(&mut byte).unwrap() == 1 {
        answer.extend(byte);
    }
    String::from_utf8(answer).unwrap()
}

#[test]
fn uploads_that_stall_or_cannot_fit_are_refused_and_leave_nothing() {
    let storage = Storage::sqlite();
    let server = storage.serve(&["--stall-timeout", "2s", "--max-upload", "4 EiB"]);
    let body = Grains::new(3).long_form(100).body();
    let answer = send_start(&server, body.len() as u64, &body[..body.len() - 100]);
    assert!(answer.starts_with("HTTP/1.1 408") && answer.contains("upload_stalled"), "{answer}");
    let answer = send_start(&server, 1 << 61, &[]);
    assert!(answer.starts_with("HTTP/1.1 507") && answer.contains("disk_full"), "{answer}");
    assert!(storage.blobs().is_empty());

    let mut silent = TcpStream::connect(&server.url["http://".len()..]).unwrap();
    silent.write_all(b"GET /healthz HT").unwrap();
    silent.read_to_end(&mut Vec::new()).unwrap();

    let strict = Server::with(&["--max-upload", "100 kB"]);
    strict.submit("propagate", &Grains::new(3).long_form(100)).problem(413, "too_large");
}

#[test]
fn a_full_queue_refuses_before_the_files_are_sent() {
    let server = Server::with(&["--workers", "0", "--max-queue", "1"]);
    server.enqueue("propagate", &Grains::new(1).form());
    let answer = send_start(&server, 1 << 20, &[]);
    assert!(answer.starts_with("HTTP/1.1 429"), "{answer}");
}
