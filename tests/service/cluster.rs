//! Several processes on one PostgreSQL database.
#![cfg(unix)]

use crate::support::{Grains, Storage, eventually};

#[test]
#[ignore = "needs PostgreSQL and S3: run it through scripts/with-backends"]
fn a_job_is_canceled_across_processes() {
    let storage = Storage::new();
    let [first, second] = [(); 2].map(|()| storage.serve(&["--workers", "0"]));
    let worker = storage.worker(&["--threads", "1"]);
    let job = first.enqueue("propagate", &Grains::endless());
    second.reached(&job, 2);
    second.result(&job, "slices/1/overlay.png").expect(200);
    second.cancel(&job).expect(200);
    eventually("the worker stops", || worker.log().contains("interrupted").then_some(()));
    assert_eq!(first.job(&job)["status"], "canceled");
    worker.get("/readyz").expect(200);
    worker.get("/v1/jobs").problem(404, "not_found");
}

#[test]
#[ignore = "needs PostgreSQL and S3: run it through scripts/with-backends"]
fn a_worker_that_was_presumed_dead_cannot_overwrite_its_successor() {
    let (storage, form) = (Storage::new(), Grains::new(6).long_form(500));
    let server = storage.serve(&["--workers", "0"]);
    let frozen = storage.worker(&["--lease", "2s", "--threads", "1"]);
    let job = server.enqueue("propagate", &form);
    server.reached(&job, 2);
    frozen.signal("STOP");

    let _successor = storage.worker(&[]);
    let job = server.succeeded(&job);
    assert!(job["attempts"].as_u64().unwrap() >= 2);
    let results = || {
        (
            server.job(&job),
            server.result(&job, "slices.json").headers["etag"].clone(),
            server.everything(&job),
        )
    };
    let before = results();
    frozen.signal("CONT");
    eventually("it gives up", || frozen.log().contains("interrupted").then_some(()));
    assert!(results() == before);
}
