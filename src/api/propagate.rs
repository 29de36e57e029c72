//! Submitting and revising propagate jobs.

use axum::extract::Path;
use axum::response::Response;
use utoipa_axum::routes;

use super::Routes;
use super::form::Form;
use crate::kinds::propagate::{self, PropagateForm};
use crate::kinds::revise::{self, ReviseForm};
use crate::runtime::Result;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(submit_propagate)).routes(routes!(revise_job))
}

/// Carry a template's labels through a stack
#[utoipa::path(post, path = "/v1/jobs/propagate", tag = "submit",
    request_body(content = PropagateForm, content_type = "multipart/form-data"))]
async fn submit_propagate(form: Form<PropagateForm>) -> Result<Response> {
    form.submit(propagate::prepare).await
}

/// Make a new job from a propagate job, with corrected templates or more images
///
/// It reuses the stored inputs and every slice that does not depend on the change, and gives the
/// same results as the whole job submitted anew. A template for a slice that has one replaces it.
#[utoipa::path(post, path = "/v1/jobs/{id}/revise", tag = "submit",
    params(("id" = String, Path)),
    request_body(content = ReviseForm, content_type = "multipart/form-data"))]
async fn revise_job(Path(id): Path<String>, form: Form<ReviseForm>) -> Result<Response> {
    form.submit(move |fields, intake| revise::prepare(&id, fields, intake)).await
}
