//! Gives each request an id, a line in the log and a place in the metrics.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, Method};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

use crate::runtime::{ProblemDetails, Service};

const REQUEST_ID: &str = "x-request-id";

pub async fn observe(State(service): State<Service>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let is_plain = |id: &&str| {
        (1..=64).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let sent = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(is_plain);
    let id = sent.map_or_else(|| uuid::Uuid::new_v4().simple().to_string(), str::to_owned);
    let route = request.extensions().get::<MatchedPath>().cloned();
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let span = tracing::info_span!("request", request_id = %id);

    let mut response = next.run(request).instrument(span.clone()).await;

    let (status, path, took) = (response.status().as_u16(), uri.path(), started.elapsed());
    service.metrics().count_request(
        route.as_ref().map_or("other", MatchedPath::as_str),
        status,
        took,
    );
    let code = response.extensions().get::<ProblemDetails>().map(|problem| &*problem.code);
    let ms = took.as_millis() as u64;
    // Clients poll hard, so reads that went well are logged only on request.
    span.in_scope(|| match (&method, code) {
        (&Method::GET, None) => tracing::debug!(%method, path, status, ms, "answered"),
        _ => tracing::info!(%method, path, status, code, ms, "answered"),
    });
    response.headers_mut().extend(
        HeaderValue::try_from(id).map(|id| (axum::http::HeaderName::from_static(REQUEST_ID), id)),
    );
    response
}
