use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::support::{Form, Grains, Storage, eventually, id, read_labels};

#[cfg(unix)]
#[test]
fn a_job_outlives_kill_9_and_sigterm_and_resumes_to_the_same_bytes() {
    let (storage, form) = (Storage::new(), Grains::new(6).long_form(800));
    let flags = ["--lease", "2s", "--drain", "0s", "--threads", "1"];
    let job = storage.serve(&["--workers", "0"]).enqueue("propagate", &form);

    let server = storage.serve(&flags);
    server.reached(&job, 2);
    assert!(server.terminate().success());
    let idle = storage.serve(&["--workers", "0"]).job(&job);
    assert_eq!(idle["status"], "queued");
    let done = idle["progress"]["done"].as_u64().unwrap();
    storage.serve(&flags).reached(&job, done + 1);

    let server = storage.serve(&[]);
    let job = server.succeeded(&job);
    assert!(job["result"]["reused"].as_u64().unwrap() > done);
    assert!(server.everything(&job) == server.everything(&server.run("propagate", &form)));
}

#[cfg(unix)]
#[test]
fn sigterm_lets_a_running_job_finish() {
    let storage = Storage::new();
    let server = storage.serve(&["--drain", "170s"]);
    let job = server.enqueue("propagate", &Grains::new(6).long_form(30));
    eventually("it starts", || server.job(&job)["started_at"].as_str().map(drop));
    assert!(server.terminate().success());
    assert_eq!(storage.serve(&["--workers", "0"]).job(&job)["status"], "succeeded");
}

#[cfg(unix)]
#[test]
fn a_job_that_keeps_killing_its_worker_fails_alone() {
    let (storage, form) = (Storage::sqlite(), Grains::new(3).long_form(40));
    let server = storage.serve(&["--workers", "0"]);
    let [poison, bystander] = [(); 2].map(|()| server.enqueue("propagate", &form));
    drop(server);
    // With a pipe in place of its files, a job is stuck at its start until the process dies.
    let mut files = storage.blobs();
    files.sort();
    let content = std::fs::read(&files[1]).unwrap();
    for file in &files {
        std::fs::remove_file(file).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(file).status().unwrap().success());
    }
    for _ in 0..2 {
        let server = storage.serve(&[]);
        server.reached(&poison, 0);
        server.reached(&bystander, 0);
    }
    std::fs::remove_file(&files[1]).unwrap();
    std::fs::write(&files[1], content).unwrap();
    for _ in 0..5 {
        let server = storage.serve(&[]);
        server.reached(&poison, 0);
        assert_eq!(server.job(&bystander)["status"], "queued");
    }
    let server = storage.serve(&[]);
    assert_eq!(server.job(&poison)["error"]["code"], "kept_crashing");
    server.succeeded(&bystander);
}

#[test]
fn abandoned_blobs_are_swept_and_a_lost_one_shows_no_path() {
    let storage = Storage::sqlite();
    let job =
        storage.serve(&["--workers", "0"]).enqueue("propagate", &Grains::new(3).long_form(40));
    let kept = storage.blobs();
    for path in [kept[0].with_file_name("0".repeat(32)), kept[0].clone()] {
        let file = std::fs::File::options().append(true).create(true).open(path).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_hours(1)).unwrap();
    }
    let server = storage.serve(&["--workers", "0"]);
    eventually("the sweep has run", || (storage.blobs() == kept).then_some(()));
    drop(server);

    std::fs::remove_file(&kept[0]).unwrap();
    let error = storage.serve(&[]).ended(&job)["error"].clone();
    assert_eq!(error["code"], "internal_error");
    assert!(!error.to_string().contains('/'), "{error}");
}

#[test]
fn two_processes_cannot_share_a_data_directory() {
    let storage = Storage::sqlite();
    let _first = storage.serve(&[]);
    let second = storage.command("serve", &[]).output().unwrap();
    assert!(String::from_utf8_lossy(&second.stderr).contains("another ringcut"));
}

#[test]
fn a_database_refuses_a_blob_store_that_is_not_its_own() {
    let storage = Storage::sqlite();
    drop(storage.serve(&[]));
    std::fs::rename(storage.path().join("blobs"), storage.path().join("elsewhere")).unwrap();
    let refused = storage.command("serve", &[]).output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("keeps its files elsewhere"));
}

/// Never change a fixture: `scripts/make_fixture.py` adds one for a release that stores more.
#[test]
fn the_data_directory_of_every_release_opens() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/service/fixtures");
    for fixture in fixtures.read_dir().unwrap() {
        let storage = Storage::sqlite();
        let archive = std::fs::File::open(fixture.unwrap().path()).unwrap();
        zip::ZipArchive::new(archive).unwrap().extract(storage.path()).unwrap();
        let server = storage.serve(&[]);
        let jobs = server.get("/v1/jobs").json()["jobs"].as_array().unwrap().clone();
        for job in jobs.iter().map(|job| server.succeeded(job)) {
            for link in job["links"].as_object().unwrap().values() {
                server.get(&link.as_str().unwrap().replace("{n}", "0")).expect(200);
            }
            let has_uncertainty = job["links"]["slices/{n}/areas.json"].is_string();
            assert_eq!(has_uncertainty, job["settings"]["uncertainty"] == true, "{job}");
            if let Some(count) = job["result"]["samples"].as_u64() {
                server.result(&job, &format!("samples/{}/mask.png", count - 1)).expect(200);
                server.result(&job, &format!("samples/{count}/mask.png")).expect(404);
            }
        }
        for job in jobs.iter().filter(|job| job["kind"] == "propagate" || job["kind"] == "edit") {
            let add = Form::new().text("edits", r#"[{"kind": "add", "x": 20, "y": 20}]"#);
            let edit = server.run(&format!("{}/edit", id(job)), &add.text("slice", 0));
            let labels = |job| read_labels(server.result(job, "slices/0/labels.npy").ok());
            let born = labels(&edit)[[20, 20]];
            assert!(labels(job).iter().all(|&id| id != born), "{job}");
        }
        // These were stored, so they hold whatever the engines would find today.
        for expected in storage.path().join("expected").read_dir().unwrap().map(Result::unwrap) {
            let job = jobs.iter().find(|job| expected.file_name() == id(job)).unwrap();
            let array = if job["kind"] == "sample" { "marginal.npy" } else { "labels.npy" };
            assert!(server.result(job, array).ok() == std::fs::read(expected.path()).unwrap());
        }
    }
}
