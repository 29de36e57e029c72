use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::Value;
use ureq::http::{HeaderMap, HeaderName};

use crate::support::{Grains, Server, Storage, eventually};

const SECRET: &str = "whsec_dGhpcyBzZWNyZXQgaXMgb25seSBmb3IgdGhlIHRlc3Rz";

/// A client's endpoint, on loopback.
struct Receiver(TcpListener);

impl Receiver {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn host(&self) -> String {
        self.0.local_addr().unwrap().to_string()
    }

    /// Answers the next request. Returns its `webhook-id` and body, after checking the signature.
    fn answer(&self, head: &str) -> (String, Value) {
        let (socket, _) = eventually("a webhook arrives", || self.0.accept().ok());
        socket.set_nonblocking(false).unwrap();
        let mut reader = BufReader::new(&socket);
        let lines = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let header = |line: String| {
            let (name, value) = line.split_once(": ")?;
            Some((name.parse::<HeaderName>().ok()?, value.parse().ok()?))
        };
        let headers: HeaderMap = lines.filter_map(header).collect();
        let mut body = vec![0; headers["content-length"].to_str().unwrap().parse().unwrap()];
        reader.read_exact(&mut body).unwrap();
        write!(&socket, "HTTP/1.1 {head}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            .unwrap();
        standardwebhooks::Webhook::new(SECRET).unwrap().verify(&body, &headers).unwrap();
        (headers["webhook-id"].to_str().unwrap().into(), serde_json::from_slice(&body).unwrap())
    }
}

fn await_count(server: &Server, result: &str) {
    let line = format!("ringcut_webhooks_total{{result=\"{result}\"}} 1");
    eventually("the try is counted", || {
        server.get("/metrics").text().contains(&line).then_some(())
    });
}

#[test]
fn a_webhook_is_signed_and_retried_across_a_restart_and_never_redirected() {
    let (storage, listed, unlisted) = (Storage::new(), Receiver::new(), Receiver::new());
    let flags = ["--webhook-host", &listed.host(), "--webhook-secret", SECRET];
    let to = |receiver: &Receiver| {
        Grains::new(1).form().text("webhook", format!("http://{}/done", receiver.host()))
    };
    let server = storage.serve(&flags);
    assert_eq!(
        server.submit("propagate", &to(&unlisted)).problem(422, "invalid_value")["field"],
        "webhook"
    );

    let job = server.run("propagate", &to(&listed));
    let first = listed.answer(&format!("307 Moved\r\nLocation: http://{}/", unlisted.host()));
    assert_eq!((&first.1["type"], &first.1["data"]), (&"job.succeeded".into(), &job));
    await_count(&server, "deferred");
    drop(server);
    while listed.0.accept().is_ok() {}

    let server = storage.serve(&flags);
    assert_eq!(listed.answer("204 No Content"), first);
    await_count(&server, "delivered");
    assert!(unlisted.0.accept().is_err());
}

#[test]
fn gone_ends_the_retries() {
    let receiver = Receiver::new();
    let server = Server::with(&[
        "--workers",
        "0",
        "--webhook-host",
        &receiver.host(),
        "--webhook-secret",
        SECRET,
    ]);
    let form = Grains::new(1).form().text("webhook", format!("http://{}/", receiver.host()));
    server.cancel(&server.enqueue("propagate", &form)).expect(200);
    assert_eq!(receiver.answer("410 Gone").1["type"], "job.canceled");
    await_count(&server, "abandoned");
}
