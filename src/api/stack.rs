//! Uploading a stack once, and propagating through it later.

use axum::extract::Path;
use axum::response::Response;
use utoipa_axum::routes;

use super::Routes;
use super::form::Form;
use crate::kinds::stack::{self, PropagateStoredForm, StackForm};
use crate::runtime::Result;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(submit_stack)).routes(routes!(propagate_stored))
}

/// Store images, to look at them and to start other jobs from them
#[utoipa::path(post, path = "/v1/jobs/stack", tag = "submit",
    request_body(content = StackForm, content_type = "multipart/form-data"))]
async fn submit_stack(form: Form<StackForm>) -> Result<Response> {
    form.submit(stack::prepare).await
}

/// Carry a template's labels through a job's images, without uploading them again
///
/// For a segment or edit job, the images are the whole stack that its slice came from, and its own
/// labels are the template unless another is given.
#[utoipa::path(post, path = "/v1/jobs/{id}/propagate", tag = "submit",
    params(("id" = String, Path)),
    request_body(content = PropagateStoredForm, content_type = "multipart/form-data"))]
async fn propagate_stored(
    Path(id): Path<String>,
    form: Form<PropagateStoredForm>,
) -> Result<Response> {
    form.submit(move |fields, intake| stack::prepare_propagate(&id, fields, intake)).await
}
