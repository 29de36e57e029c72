//! The guards. `scripts/label_studio_test.py` runs the rest against a real Label Studio.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::support::{Reply, Server};

const CONFIG: &str = r#"<View><Image name="i" value="$image"/>
    <PolygonLabels name="p" toName="i"><Label value="Grain"/></PolygonLabels></View>"#;

fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

fn backend(studio: &str, flags: &[&str]) -> Server {
    Server::with(
        &[&["--label-studio-url", studio, "--label-studio-token", "token"], flags].concat(),
    )
}

fn click(server: &Server, config: &str, image: &str) -> Reply {
    let click = json!({"type": "keypointlabels", "value": {"x": 50, "y": 50}});
    let body = json!({
        "project": "1.1700000000",
        "label_config": config,
        "tasks": [{"id": 1, "data": {"image": image}}],
        "params": {"context": {"result": [click]}},
    });
    let headers = [("content-type", "application/json")];
    server.request("POST", "/label-studio/predict", &headers, body.to_string().as_bytes())
}

#[test]
fn it_is_off_by_default_and_serves_only_the_first_key() {
    Server::start().get("/label-studio/health").problem(404, "not_found");
    let (_studio, url) = listener();
    let server = backend(&url, &["--api-key", "the-first-key,the-second-key"]);
    let health =
        |key| server.request("GET", "/label-studio/health", &[("authorization", key)], &[]);
    assert_eq!(health("Bearer the-first-key").json()["status"], "UP");
    health("Bearer the-second-key").problem(401, "unauthorized");
}

#[test]
fn a_config_without_polygons_is_refused() {
    let (_studio, url) = listener();
    let reply = click(&backend(&url, &[]), &CONFIG.replace("Polygon", "Brush"), "/data/1.png");
    assert_eq!(reply.problem(422, "invalid_value")["field"], "label_config");
}

#[test]
fn images_come_only_from_the_configured_address() {
    let ((studio, url), (elsewhere, foreign)) = (listener(), listener());
    let server = backend(&url, &[]);
    let host = foreign.trim_start_matches("http://");
    for image in [&foreign, &format!("//{host}"), &format!("\\\\{host}"), &format!("{url}@{host}")]
    {
        click(&server, CONFIG, image).problem(422, "invalid_value");
    }

    let redirecting = std::thread::spawn(move || {
        let (mut socket, _) = studio.accept().unwrap();
        BufReader::new(&socket).lines().find(|line| line.as_ref().unwrap().is_empty());
        write!(socket, "HTTP/1.1 302 Found\r\nLocation: {foreign}\r\nContent-Length: 0\r\n\r\n")
    });
    let reply = click(&server, CONFIG, "/data/1.png");
    assert!(reply.problem(503, "unavailable")["detail"].as_str().unwrap().contains("redirect"));
    redirecting.join().unwrap().unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    assert_eq!(elsewhere.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
