//! Submitting evaluate jobs.

use axum::response::Response;
use utoipa_axum::routes;

use super::Routes;
use super::form::Form;
use crate::kinds::evaluate::{self, EvaluateForm};
use crate::runtime::Result;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(submit_evaluate))
}

/// Score labels against the truth
///
/// The job's `result` has the missed, extra and slipped segments for each 100 true ones, and the
/// background's error. It also has the means of boundary precision, recall and F, the cardinality
/// difference, variation of information and topology differences. `scores.json` has each slice's.
#[utoipa::path(post, path = "/v1/jobs/evaluate", tag = "submit",
    request_body(content = EvaluateForm, content_type = "multipart/form-data"))]
async fn submit_evaluate(form: Form<EvaluateForm>) -> Result<Response> {
    form.submit(evaluate::prepare).await
}
