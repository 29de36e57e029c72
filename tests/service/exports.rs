//! The routes of the exports. Their contents are checked in `tests/readers`.

use ringcut::formats::{Export, ImageStack, Source, StackOptions};

use crate::support::{Form, Grains, Server, read_labels};

#[test]
fn every_export_is_linked_and_the_same_for_the_same_job() {
    let (server, form) = (Server::start(), Grains::new(3).form().text("spacing", "0.5,0.5,2"));
    let (job, again) = (server.run("propagate", &form), server.run("propagate", &form));
    for export in Export::ALL {
        let (name, reply) = (export.file_name(), server.result(&job, export.file_name()));
        assert!(job["links"][name].is_string(), "{name}");
        assert_eq!(reply.header("content-type"), export.media_type());
        assert!(reply.ok() == server.result(&again, name).ok(), "{name}");
    }
    let file = Source::bytes("labels.tif", server.result(&job, "labels.tif").ok());
    let stack = ImageStack::open(vec![file], &StackOptions::default()).unwrap();
    assert_eq!(stack.reading().spacing, "0.5,0.5,2".parse().ok());
    assert_eq!(
        stack.labels(2).unwrap(),
        read_labels(server.result(&job, "slices/2/labels.png").ok())
    );
}

#[test]
fn ids_too_large_for_png_are_sent_to_a_format_that_fits() {
    let (server, grains) = (Server::start(), Grains::new(1));
    let large = grains.truths[0].mapv(|label| ringcut::Label(label.0 + 4_000_000_000));
    let form = Form::new().file("template", "t.npy", ringcut::formats::labels_npy(&large).unwrap());
    let job = server.run("propagate", &grains.with_images(form.text("template_slice", 0), 0..1));
    let problem = server.result(&job, "slices/0/labels.png").json();
    assert_eq!(problem["code"], "format_too_narrow");
    assert_eq!(read_labels(server.result(&job, "labels.tif").ok()), large);
}
