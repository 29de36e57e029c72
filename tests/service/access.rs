use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::{Form, Grains, Server, Storage, id};

#[test]
fn a_key_sees_only_its_owner_s_jobs() {
    let keys = "ada:ada-old-key,ada:ada-new-key,another-key";
    let (mut server, grains) = (Server::with(&["--api-key", keys]), Grains::new(1));
    let refused = server.submit("propagate", &grains.form());
    refused.problem(401, "unauthorized");
    assert!(refused.header("www-authenticate").starts_with("Basic"));
    server.get("/metrics").problem(401, "unauthorized");
    for open in ["/healthz", "/readyz", "/openapi.json", "/docs"] {
        server.get(open).expect(200);
    }
    let sign_in =
        |server: &mut Server, value: String| server.headers = vec![("authorization", value)];
    sign_in(&mut server, "Bearer ada-old-kez".into());
    server.get("/v1/jobs").problem(401, "unauthorized");

    sign_in(&mut server, "Bearer ada-old-key".into());
    let form = grains.form().header("idempotency-key", "first");
    let job = server.run("propagate", &form);
    for pair in ["anyone:ada-new-key", "ada-new-key:"] {
        sign_in(&mut server, format!("Basic {}", BASE64_STANDARD.encode(pair)));
        server.result(&job, "slices/0/labels.png").expect(200);
    }

    sign_in(&mut server, "Bearer another-key".into());
    assert_eq!(server.get("/v1/jobs").json()["jobs"], json!([]));
    let images = grains.with_images(Form::new(), 0..1);
    let links = job["links"].as_object().unwrap().values();
    let reads = links.map(|link| server.get(&link.as_str().unwrap().replace("{n}", "0")));
    for reply in reads.chain([
        server.result(&job, "progress"),
        server.cancel(&job),
        server.delete(&job),
        server.submit(&format!("{}/revise", id(&job)), &images),
        server.submit("propagate", &images.clone().text("template_from", id(&job))),
    ]) {
        reply.problem(404, "not_found");
    }
    assert_ne!(id(&server.enqueue("propagate", &form)), id(&job));
    assert!(!server.log().contains("-key"));
}

#[test]
fn foreign_pages_can_neither_post_nor_read() {
    let server =
        Server::with(&["--allow-origin", "http://tool.example/", "--allow-host", "lab.example"]);
    let get = |name, value| server.request("GET", "/v1/jobs", &[(name, value)], &[]);
    for origin in ["http://other.example", "null", "http://127.0.0.1:1", "http://tool.example:81"] {
        get("origin", origin).problem(403, "foreign_origin");
        let form = Grains::new(1).form().header("origin", origin);
        server.submit("propagate", &form).problem(403, "foreign_origin");
    }
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example:8080"] {
        get("host", host).problem(403, "foreign_host");
    }
    for host in ["localhost:8080", "[::1]:8080", "LAB.example:8080"] {
        get("host", host).expect(200);
    }
    assert!(
        !get("origin", &server.url).expect(200).headers.contains_key("access-control-allow-origin")
    );

    let tool = "http://tool.example";
    assert_eq!(get("origin", tool).expect(200).header("access-control-allow-origin"), tool);
    let asking = [
        ("origin", tool),
        ("access-control-request-method", "POST"),
        ("access-control-request-headers", "prefer"),
    ];
    let preflight = server.request("OPTIONS", "/v1/jobs/propagate", &asking, &[]).expect(200);
    assert_eq!(preflight.header("access-control-allow-headers"), "prefer");
}

#[test]
fn it_will_not_listen_beyond_loopback_without_keys() {
    let output = Storage::sqlite().command("serve", &["--listen", "0.0.0.0:0"]).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("--api-key"));
}
