use crate::support::Server;

#[test]
fn the_spec_in_the_repository_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi/openapi.json");
    let served = Server::start().get("/openapi.json").expect(200).text();
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, &served).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().lines().eq(served.lines());
    assert!(is_current, "run: UPDATE_OPENAPI=1 cargo test --test service openapi");
}

#[test]
fn the_docs_page_needs_no_network() {
    let server = Server::start();
    let page = server.get("/docs").expect(200).text();
    assert!(page.contains("swagger-ui-bundle.js") && !page.contains("://"), "{page}");
    assert!(server.get("/docs/swagger-ui-bundle.js").ok().len() > 100_000);
    let settings = server.get("/docs/swagger-initializer.js").expect(200).text();
    assert!(
        settings.contains("\"/openapi.json\"") && settings.contains("\"validatorUrl\": \"none\"")
    );
}
