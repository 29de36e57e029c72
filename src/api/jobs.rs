//! Reading, listing, canceling and deleting jobs of any kind.

use axum::Json;
use axum::extract::{Path, RawQuery};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::reply::Patience;
use crate::runtime::{Caller, Code, Job, Kind, ProblemDetails, Result};
use crate::store::{Filter, Status};

const LONGEST_PAGE: usize = 200;

pub fn routes() -> Routes {
    (Routes::new().routes(routes!(list_jobs)))
        .routes(routes!(get_job, delete_job))
        .routes(routes!(cancel_job))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    #[param(inline, nullable = false)]
    status: Option<Status>,
    #[param(inline, nullable = false)]
    kind: Option<Kind>,
    /// `NAME:VALUE`, for the jobs with that entry in their metadata.
    #[param(pattern = "^[^:]+:", nullable = false)]
    metadata: Option<String>,
    /// The `next_cursor` of the page before.
    #[param(pattern = "^[0-9a-f]{32}$", nullable = false)]
    cursor: Option<String>,
    /// The most jobs on a page; 50 by default.
    #[param(minimum = 1, maximum = 200, nullable = false)]
    limit: Option<usize>,
}

impl ListQuery {
    /// Unlike axum's `Query`, it names the field at fault.
    fn parse(query: &str) -> Result<Self> {
        let pairs = url::form_urlencoded::parse(query.as_bytes());
        serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs)).map_err(
            |error| {
                let is_unknown = error.inner().to_string().starts_with("unknown field");
                let code = if is_unknown { Code::UnknownField } else { Code::InvalidValue };
                let problem = code.because(format!("The query is not valid: {error}."));
                error
                    .path()
                    .iter()
                    .fold(problem, |problem, field| problem.in_field(&field.to_string()))
            },
        )
    }
}

#[derive(Serialize, ToSchema)]
struct JobList {
    jobs: Vec<Job>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// List your jobs, newest first
#[utoipa::path(get, path = "/v1/jobs", tag = "jobs", params(ListQuery),
    responses((status = 200, description = "A page of jobs", body = JobList)))]
async fn list_jobs(caller: Caller, RawQuery(query): RawQuery) -> Result<Json<JobList>> {
    let query = ListQuery::parse(&query.unwrap_or_default())?;
    let limit = query.limit.unwrap_or(50);
    if !(1..=LONGEST_PAGE).contains(&limit) {
        return Err(ProblemDetails::invalid(
            "limit",
            format!("`limit` must be from 1 to {LONGEST_PAGE}."),
        ));
    }
    if query.cursor.as_deref().is_some_and(|cursor| !crate::store::is_id(cursor)) {
        return Err(ProblemDetails::invalid("cursor", "`cursor` must be a page's `next_cursor`."));
    }
    let metadata = query.metadata.map(|entry| match entry.split_once(':') {
        Some((name, value)) if !name.is_empty() && !entry.contains('\0') => {
            Ok((name.to_owned(), value.to_owned()))
        }
        _ => Err(ProblemDetails::invalid("metadata", "Write the filter as NAME:VALUE.")),
    });
    let filter = Filter {
        status: query.status,
        kind: query.kind.map(Kind::as_str),
        metadata: metadata.transpose()?,
        before: query.cursor,
        limit: limit + 1,
    };
    let mut jobs = caller.service.list(&caller.owner, filter).await?;
    let next_cursor = (jobs.len() > limit).then(|| jobs[limit - 1].id.clone());
    jobs.truncate(limit);
    Ok(Json(JobList { jobs, next_cursor }))
}

/// Get a job, or wait for it to end
#[utoipa::path(get, path = "/v1/jobs/{id}", tag = "jobs", params(("id" = String, Path)),
    responses((status = 200, description = "The job", body = Job)))]
async fn get_job(caller: Caller, Path(id): Path<String>, patience: Patience) -> Result<Json<Job>> {
    caller.service.wait(&caller.owner, &id, patience.0).await.map(Json)
}

/// Stop a job
///
/// The slices that were final stay available. A job that has ended stays as it is.
#[utoipa::path(post, path = "/v1/jobs/{id}/cancel", tag = "jobs", params(("id" = String, Path)),
    responses((status = 200, description = "The job", body = Job)))]
async fn cancel_job(caller: Caller, Path(id): Path<String>) -> Result<Json<Job>> {
    caller.service.cancel(&caller.owner, &id).await.map(Json)
}

/// Stop a job, and remove it with its files and results
///
/// Its revisions and edits keep what they share with it.
#[utoipa::path(delete, path = "/v1/jobs/{id}", tag = "jobs", params(("id" = String, Path)),
    responses((status = 204, description = "The job is gone")))]
async fn delete_job(caller: Caller, Path(id): Path<String>) -> Result<StatusCode> {
    caller.service.delete(&caller.owner, &id).await.map(|()| StatusCode::NO_CONTENT)
}
