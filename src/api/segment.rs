//! Submitting segment jobs.

use axum::extract::Path;
use axum::response::Response;
use utoipa_axum::routes;

use super::Routes;
use super::form::Form;
use crate::kinds::segment::{self, SegmentForm, SegmentStoredForm};
use crate::runtime::Result;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(submit_segment)).routes(routes!(segment_stored))
}

/// Label an image from clicks
///
/// A clicked pixel keeps its label, and points with one label form one segment. With no points,
/// a whole segmentation is proposed.
#[utoipa::path(post, path = "/v1/jobs/segment", tag = "submit",
    request_body(content = SegmentForm, content_type = "multipart/form-data"))]
async fn submit_segment(form: Form<SegmentForm>) -> Result<Response> {
    form.submit(segment::prepare).await
}

/// Label one of a job's images from clicks, without uploading it again
#[utoipa::path(post, path = "/v1/jobs/{id}/segment", tag = "submit",
    params(("id" = String, Path)),
    request_body(content = SegmentStoredForm, content_type = "multipart/form-data"))]
async fn segment_stored(Path(id): Path<String>, form: Form<SegmentStoredForm>) -> Result<Response> {
    form.submit(move |fields, intake| segment::prepare_stored(&id, fields, intake)).await
}
