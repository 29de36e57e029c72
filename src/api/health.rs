//! What operators and orchestrators ask.

use std::time::Duration;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use utoipa_axum::routes;

use super::Routes;
use crate::runtime::{Code, Result, Service};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(check_health)).routes(routes!(check_readiness))
}

pub fn metrics_route() -> Routes {
    Routes::new().routes(routes!(get_metrics))
}

/// Say that the process is alive
#[utoipa::path(get, path = "/healthz", tag = "operations", security(()),
    responses((status = 200, description = "It is", body = String)))]
async fn check_health() -> &'static str {
    "ok\n"
}

/// Say whether the database and the blob store answer
#[utoipa::path(get, path = "/readyz", tag = "operations", security(()),
    responses((status = 200, description = "They do", body = String)))]
async fn check_readiness(State(service): State<Service>) -> Result<&'static str> {
    if service.stopping().is_cancelled() {
        return Err(Code::Unavailable.because("The service is shutting down."));
    }
    let checked = tokio::time::timeout(Duration::from_secs(3), service.store().check()).await;
    checked.map_err(|_| Code::Unavailable.because("The storage does not answer."))??;
    Ok("ok\n")
}

/// Get metrics for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "operations",
    responses((status = 200, description = "The metrics", content_type = "application/openmetrics-text")))]
async fn get_metrics(State(service): State<Service>) -> Result<impl IntoResponse> {
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, media_type)], service.metrics().encode(service.store()).await?))
}
