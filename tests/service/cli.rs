use std::io::BufRead;

use crate::support::{Grains, Server, Storage, ringcut};

#[test]
fn the_command_gives_what_the_service_gives() {
    let (directory, grains) = (tempfile::tempdir().unwrap(), Grains::new(3));
    let path = |name: &str| directory.path().join(name);
    std::fs::write(path("truth.png"), grains.template(0)).unwrap();
    for (slice, image) in grains.images.iter().enumerate() {
        std::fs::write(path(&format!("{slice}.png")), image).unwrap();
    }
    let run = |line: &str| {
        let mut command = ringcut();
        command.current_dir(&directory).env("RINGCUT_TOPOLOGY", "strict").args(line.split(' '));
        let output = command.output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    let line = "propagate -t truth.png --template-slice 0 0.png 1.png 2.png -o out";
    let (succeeded, said) = run(line);
    assert!(succeeded, "{said}");

    let server = Server::start();
    let job = server.run("propagate", &grains.form().text("topology", "strict"));
    for (file, result) in
        [("out/labels/002.tif", "slices/2/labels.tif"), ("out/slices.json", "slices.json")]
    {
        assert!(std::fs::read(path(file)).unwrap() == server.result(&job, result).ok(), "{file}");
    }
    for (line, cause) in [(line, "not empty"), ("propagate -t truth.png 7.png -o new", "7.png")] {
        let (succeeded, said) = run(line);
        assert!(!succeeded && said.contains(cause), "{said}");
    }
}

#[test]
fn the_demo_says_where_its_result_is() {
    let mut server = Storage::sqlite().serve(&["--demo"]);
    let lines = (&mut server.stdout).lines().map(Result::unwrap);
    let said: Vec<String> = lines.take_while(|line| !line.contains("Ctrl-C")).collect();
    let overlay = said.iter().find(|line| line.ends_with("overlay.png")).unwrap();
    let (_, path) = overlay.split_once(&server.url).unwrap();
    assert_eq!(server.get(path).expect(200).header("content-type"), "image/png");
    assert!(said.iter().any(|line| line.contains("curl ")));
}
