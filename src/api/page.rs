//! The web page, whose files are compiled in as they are. Its routes need no API key.

use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::routing::get;

use super::Routes;

macro_rules! embed {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../../web/src/", $path)))),*] };
}

const INDEX: &str = "index.html";
const FILES: &[(&str, &str)] = &embed![
    "index.html",
    "icons.svg",
    "dom.js",
    "service.js",
    "app/base.css",
    "app/curl.js",
    "app/downloads.js",
    "app/draft-panel.js",
    "app/drafts.js",
    "app/files.js",
    "app/home.css",
    "app/jobs.js",
    "app/label-file.js",
    "app/main.js",
    "app/photo.js",
    "app/propagation.js",
    "app/review.js",
    "app/scribbles.js",
    "app/shell.js",
    "app/stack.js",
    "app/summary.js",
    "app/toolbar.js",
    "app/upload.js",
    "app/workspace.css",
    "viewer/controls.js",
    "viewer/element.js",
    "viewer/gestures.js",
    "viewer/marks.js",
    "viewer/paint.js",
    "viewer/pictures.js",
    "viewer/runs.js",
    "viewer/stage.js",
    "viewer/timeline.js",
    "viewer/view.js",
    "viewer/viewer.css",
];

/// The page loads nothing from elsewhere, and no other site may frame it.
const POLICY: &str = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn routes() -> Routes {
    FILES.iter().fold(Routes::new(), |routes, &(path, content)| {
        let route = if path == INDEX { "/".into() } else { format!("/web/{path}") };
        let headers = [
            (CONTENT_TYPE, media_type(path)),
            (CACHE_CONTROL, "no-cache"),
            (CONTENT_SECURITY_POLICY, POLICY),
        ];
        routes.route(&route, get((headers, content)))
    })
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    }
}
