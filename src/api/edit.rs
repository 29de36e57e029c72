//! Correcting a slice by hand.

use axum::extract::Path;
use axum::response::Response;
use utoipa_axum::routes;

use super::Routes;
use super::form::Form;
use crate::kinds::edit::{self, EditForm};
use crate::runtime::Result;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(edit_slice))
}

/// Correct a finished slice, or an uploaded template for one
///
/// The result is a new job of one slice, and this job stays as it is. Edit the new job further,
/// or give its id as `template_from`.
#[utoipa::path(post, path = "/v1/jobs/{id}/edit", tag = "submit",
    params(("id" = String, Path)),
    request_body(content = EditForm, content_type = "multipart/form-data"))]
async fn edit_slice(Path(id): Path<String>, form: Form<EditForm>) -> Result<Response> {
    form.submit(move |fields, intake| edit::prepare(&id, fields, intake)).await
}
