use serde_json::Value;

use crate::support::{Form, Grains, Server, id, read_labels};

fn revise(server: &Server, job: &Value, form: &Form) -> Value {
    server.run(&format!("{}/revise", id(job)), form)
}

#[test]
fn slices_added_in_turn_equal_the_whole_stack() {
    let (server, grains) = (Server::start(), Grains::new(11));
    let mut job = server.run("propagate", &grains.long_form(8));
    for added in [8..9, 9..11] {
        let revised = revise(&server, &job, &grains.with_images(Form::new(), added));
        assert_eq!(revised["parent"], job["id"]);
        assert!(revised["result"]["reused"].as_u64().unwrap() >= 4, "{}", revised["result"]);
        server.delete(&job).expect(204);
        job = revised;
    }
    let whole = server.run("propagate", &grains.form());
    assert!(server.everything(&job) == server.everything(&whole));
    let overlay = |job| server.result(job, "slices/2/overlay.png").ok();
    assert!(overlay(&job) == overlay(&whole));
}

#[test]
fn a_correction_equals_the_job_submitted_with_it() {
    let (server, grains) = (Server::start(), Grains::new(9));
    let job = server.run("propagate", &grains.with_template(grains.form(), 4));
    let before = server.everything(&job);
    let revised = revise(&server, &job, &grains.with_template(Form::new(), 7));
    let whole = grains.with_template(grains.with_template(grains.form(), 4), 7);
    let whole = server.run("propagate", &whole);
    assert!(revised["result"]["reused"].as_u64().unwrap() > 0);
    assert!(server.everything(&revised) == server.everything(&whole));
    assert!(server.everything(&job) == before);
}

#[test]
fn a_job_whose_template_was_of_an_unseen_slice_can_be_corrected() {
    let (server, grains) = (Server::start(), Grains::new(5));
    let form = Form::new().file("template", "before.png", grains.template(0));
    let job = server.run("propagate", &grains.with_images(form, 0..5));
    let revised = revise(&server, &job, &grains.with_template(Form::new(), 3));
    assert_eq!(server.result(&revised, "slices.json").json()[3]["template"], true);
}

#[test]
fn another_job_s_slice_is_a_template_without_an_upload() {
    let (server, grains) = (Server::start(), Grains::new(4));
    let source = server.run("propagate", &grains.form());
    let labels =
        |job, slice| read_labels(server.result(job, &format!("slices/{slice}/labels.npy")).ok());
    let from = |slice| Form::new().text("template_from", format!("{}/{slice}", id(&source)));
    let job = server.run("propagate", &grains.with_images(from(2), 2..4).text("template_slice", 0));
    assert_eq!(labels(&job, 0), labels(&source, 2));
    let replaced = revise(&server, &job, &from(1).text("template_slice", 0));
    assert_eq!(labels(&replaced, 0), labels(&source, 1));

    let route = format!("{}/revise", id(&job));
    server.submit(&route, &from(1)).problem(422, "missing_field");
    server.submit(&route, &from(9).text("template_slice", 0)).problem(404, "not_found");
    server.submit(&route, &Form::new().text("metadata", "{}")).problem(422, "missing_field");
    let earlier = grains.with_images(Form::new(), 0..1);
    assert_eq!(server.submit(&route, &earlier).problem(422, "invalid_value")["field"], "images");
}
