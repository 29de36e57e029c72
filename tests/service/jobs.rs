use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Form, Grains, Server, Storage, eventually, id};

const NO_WORKERS: &[&str] = &["--workers", "0"];

fn ids(page: &Value) -> Vec<&str> {
    page["jobs"].as_array().unwrap().iter().map(id).collect()
}

#[test]
fn the_list_is_paged_and_filtered() {
    let (server, form) = (Server::with(NO_WORKERS), Grains::new(1).form());
    let tagged = |run: &str| form.clone().text("metadata", json!({"run": run, "by": "Åsa <b>"}));
    let jobs = ["a:1", "b", "a:1"].map(|run| server.enqueue("propagate", &tagged(run)));
    let [first, second, third] = jobs.each_ref().map(id);
    assert_eq!(jobs[0]["metadata"]["by"], "Åsa <b>");
    server.cancel(&jobs[1]).expect(200);

    let list = |query: &str| server.get(&format!("/v1/jobs?{query}")).expect(200).json();
    let page = list("limit=2");
    assert_eq!(ids(&page), [third, second]);
    let last = list(&format!("limit=2&cursor={}", page["next_cursor"].as_str().unwrap()));
    assert_eq!((ids(&last), &last["next_cursor"]), (vec![first], &Value::Null));
    assert_eq!(ids(&list("metadata=run:a:1")), [third, first]);
    assert_eq!(ids(&list("status=canceled&kind=propagate")), [second]);
    assert!(ids(&list("kind=sample")).is_empty());
    server.get("/v1/jobs?limit=0").problem(422, "invalid_value");
    server.get("/v1/jobs?metadata=run:%00").problem(422, "invalid_value");
    assert_eq!(server.get("/v1/jobs?status=done").problem(422, "invalid_value")["field"], "status");
    server.get("/v1/jobs?state=failed").problem(422, "unknown_field");
}

#[test]
fn a_retry_gives_the_same_job_even_when_the_queue_is_full() {
    let (server, grains) = (Server::with(&["--workers", "0", "--max-queue", "1"]), Grains::new(40));
    let form = grains.form().header("idempotency-key", "night-7");
    let jobs: Vec<Value> = std::thread::scope(|scope| {
        let tries = [(); 4].map(|()| scope.spawn(|| server.enqueue("propagate", &form)));
        tries.map(|thread| thread.join().unwrap()).into()
    });
    assert!(jobs.iter().all(|job| id(job) == id(&jobs[0])));
    let reordered = grains.with_template(grains.with_images(Form::new(), 0..40), 0);
    let retry = server.enqueue("propagate", &reordered.header("idempotency-key", "night-7"));
    assert_eq!(id(&retry), id(&jobs[0]));

    let other = form.clone().text("topology", "strict");
    server.submit("propagate", &other).problem(422, "idempotency_key_reused");
    let refused = server.submit("propagate", &grains.form());
    refused.problem(429, "queue_full");
    assert_eq!(refused.header("retry-after"), "5");
}

#[test]
fn a_small_job_passes_a_long_one_and_canceling_frees_the_worker() {
    let (server, endless) =
        (Server::with(&["--workers", "1", "--threads", "1"]), Grains::endless());
    let [long, waiting] = [(); 2].map(|()| server.enqueue("propagate", &endless));
    server.reached(&long, 2);
    server.run("propagate", &Grains::new(1).form());
    assert_eq!(server.job(&long)["status"], "running");
    assert_eq!(server.job(&waiting)["status"], "queued");
    server.result(&long, "slices/1/labels.png").expect(200);
    server.result(&long, "slices/1999/labels.png").problem(409, "not_ready");

    assert_eq!(server.cancel(&long).expect(200).json()["status"], "canceled");
    server.reached(&waiting, 0);
    assert!(server.log().contains("interrupted"));
    server.result(&long, "slices/1/labels.png").expect(200);
    server.result(&long, "slices/1999/labels.png").problem(409, "no_result");
    server.delete(&waiting).expect(204);
    server.delete(&waiting).problem(404, "not_found");
}

#[test]
fn jobs_wait_for_memory_and_one_that_can_never_fit_is_refused() {
    let server = Server::with(&["--workers", "2", "--threads", "1", "--memory", "30MiB"]);
    let long = server.enqueue("propagate", &Grains::endless());
    let waiting = server.enqueue("propagate", &Grains::new(1).form());
    server.reached(&long, 2);
    assert_eq!(server.job(&waiting)["status"], "queued");
    server.cancel(&long).expect(200);
    server.succeeded(&waiting);
    let problem =
        server.submit("propagate", &Grains::sized(800, 600, 1).form()).problem(413, "too_large");
    assert!(problem["detail"].as_str().unwrap().contains("--memory"));
    // A crop is taken from the whole decoded slice.
    let wide = ringcut::formats::grey_png(ndarray::Array2::zeros((2000, 2000)).view()).unwrap();
    let form = Grains::new(1).with_template(Form::new(), 0).file("images", "wide.png", wide);
    server.submit("propagate", &form.text("crop", "0,0,128,96")).problem(413, "too_large");
}

#[test]
fn progress_is_streamed_until_the_job_ends() {
    let server = Server::start();
    let job = server.enqueue("propagate", &Grains::new(12).form());
    let stream = server.result(&job, "progress").expect(200);
    assert_eq!(stream.header("content-type"), "text/event-stream");
    let events: Vec<Value> = (stream.text().lines())
        .filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
        .collect();
    assert!(events.is_sorted_by_key(|job| job["progress"]["done"].as_u64()));
    assert_eq!(events.last(), Some(&server.succeeded(&job)));
}

#[test]
fn deleting_and_retention_remove_the_files() {
    let (storage, form) = (Storage::sqlite(), Grains::new(3).long_form(40));
    let server = storage.serve(NO_WORKERS);
    let [deleted, expiring, queued] = [(); 3].map(|()| server.enqueue("propagate", &form));
    server.submit("propagate", &form.text("template_slice", 1)).expect(422);
    assert_eq!(storage.blobs().len(), 3);
    server.delete(&deleted).expect(204);
    assert_eq!(storage.blobs().len(), 2);
    server.cancel(&expiring).expect(200);
    drop(server);

    let server = storage.serve(&["--workers", "0", "--retention", "1s"]);
    eventually("the job expires", || (storage.blobs().len() == 1).then_some(()));
    assert_eq!(ids(&server.get("/v1/jobs").json()), [id(&queued)]);
}

#[test]
fn operators_get_health_metrics_and_ids_in_the_log() {
    let server = Server::with(&["--log-format", "json"]);
    let reply =
        server.submit("propagate", &Grains::new(1).form().header("x-request-id", "from-lims"));
    assert_eq!(reply.header("x-request-id"), "from-lims");
    let job = server.succeeded(&reply.json());
    server.get("/healthz").expect(200);
    server.get("/readyz").expect(200);
    let metrics = eventually("the job is counted", || {
        let counted = r#"ringcut_job_seconds_count{kind="propagate",status="succeeded"} 1"#;
        Some(server.get("/metrics").text()).filter(|metrics| metrics.contains(counted))
    });
    assert!(metrics.contains(r#"ringcut_jobs{status="queued"} 0"#));
    assert!(metrics.contains(r#"route="/v1/jobs/{id}""#) && !metrics.contains(id(&job)));

    let log: Vec<Value> = server.log().lines().flat_map(serde_json::from_str).collect();
    let line = |message: &str| log.iter().find(|line| line["message"] == message).unwrap();
    assert_eq!(line("accepted")["job_id"], job["id"]);
    assert_eq!(line("accepted")["span"]["request_id"], "from-lims");
    assert_eq!(line("ended")["span"]["job_id"], job["id"]);

    let mut probe = crate::support::ringcut();
    probe.args(["probe", "--listen", &server.url["http://".len()..]]).stderr(Stdio::null());
    assert!(probe.status().unwrap().success());
}
