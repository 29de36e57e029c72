use std::path::Path;

use crate::support::Server;

#[test]
fn every_file_of_the_page_is_served_without_a_key() {
    let server = Server::with(&["--api-key", "a-key-of-a-test"]);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("web/src");
    let mut paths = vec![root.clone()];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let route = match &*path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/") {
            "index.html" => "/".to_owned(),
            // Only the type checker reads it.
            "types.js" => continue,
            name => format!("/web/{name}"),
        };
        let is_served = server.get(&route).body == std::fs::read(&path).unwrap();
        assert!(is_served, "{route} is missing from src/api/page.rs");
    }
    assert!(server.get("/").header("content-security-policy").starts_with("default-src 'self'"));
    server.get("/web/package.json").problem(404, "not_found");
}
