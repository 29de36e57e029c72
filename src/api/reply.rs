//! The answers that all routes share.

use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::header::{ALLOW, CONTENT_TYPE, LOCATION, RETRY_AFTER};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};

use crate::runtime::{Caller, Code, ProblemDetails, Result};

pub const PROBLEM_JSON: &str = "application/problem+json";
const LONGEST_WAIT: u64 = 3600;

impl IntoResponse for ProblemDetails {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, [(CONTENT_TYPE, PROBLEM_JSON)], Json(&self)).into_response();
        let delays = [
            (Code::NotReady, 1),
            (Code::QueueFull, 5),
            (Code::Unavailable, 2),
            (Code::DiskFull, 60),
        ];
        if let Some((_, seconds)) = delays.into_iter().find(|(code, _)| self.is(*code)) {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from(seconds));
        }
        response.extensions_mut().insert(self);
        response
    }
}

/// Turns the framework's own refusals into problems.
pub async fn as_problem(response: Response) -> Response {
    let (status, is_problem) =
        (response.status(), response.extensions().get::<ProblemDetails>().is_some());
    if status.as_u16() < 400 || is_problem {
        return response;
    }
    let allow = response.headers().get(ALLOW).cloned();
    let text = axum::body::to_bytes(response.into_body(), 4096).await.unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let problem = match status {
        StatusCode::NOT_FOUND => {
            Code::NotFound.because("There is no such route. /docs lists them.")
        }
        StatusCode::METHOD_NOT_ALLOWED => {
            Code::MethodNotAllowed.because("This route takes only the methods in the Allow header.")
        }
        StatusCode::PAYLOAD_TOO_LARGE => Code::TooLarge.because("The body is over 16 MiB."),
        StatusCode::UNSUPPORTED_MEDIA_TYPE => Code::UnsupportedMediaType.because(text),
        _ if status.is_server_error() => ProblemDetails::internal(text),
        _ if text.contains("unknown field") => Code::UnknownField.because(text),
        StatusCode::UNPROCESSABLE_ENTITY => Code::InvalidValue.because(text),
        _ => Code::MalformedRequest.because(text),
    };
    (allow.map(|allow| [(ALLOW, allow)]), problem).into_response()
}

/// The N of `Prefer: wait=N`, or zero.
#[derive(Clone, Copy)]
pub struct Patience(pub Duration);

impl<S: Sync> FromRequestParts<S> for Patience {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> std::result::Result<Self, Infallible> {
        let seconds = (parts.headers.get_all("prefer").iter())
            .flat_map(|value| value.to_str().unwrap_or_default().split([',', ';']))
            .filter_map(|preference| preference.split_once('='))
            .find(|(name, _)| name.trim().eq_ignore_ascii_case("wait"))
            .and_then(|(_, seconds)| seconds.trim_matches([' ', '"']).parse::<u64>().ok());
        Ok(Self(Duration::from_secs(seconds.unwrap_or(0).min(LONGEST_WAIT))))
    }
}

/// The answer to a POST that made the job `id`.
pub async fn accepted(caller: &Caller, id: &str, patience: Patience) -> Result<Response> {
    let job = caller.service.wait(&caller.owner, id, patience.0).await?;
    Ok((StatusCode::ACCEPTED, [(LOCATION, format!("/v1/jobs/{id}"))], Json(job)).into_response())
}
