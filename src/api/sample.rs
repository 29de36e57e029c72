//! Submitting sample jobs.

use axum::response::Response;
use utoipa_axum::routes;

use super::Routes;
use super::form::Form;
use crate::kinds::sample::{self, SampleForm};
use crate::runtime::Result;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(submit_sample))
}

/// Sample shapes in an image or a probability map, for each pixel's probability of being foreground
///
/// The chains run until the worst pixel's standard error is within `tolerance`. A job that reaches
/// `max_seconds` first succeeds with `converged: false`.
#[utoipa::path(post, path = "/v1/jobs/sample", tag = "submit",
    request_body(content = SampleForm, content_type = "multipart/form-data"))]
async fn submit_sample(form: Form<SampleForm>) -> Result<Response> {
    form.submit(sample::prepare).await
}
