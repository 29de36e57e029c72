//! Every error that a user sees (RFC 9457), and the one table of codes.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::formats::{self, ErrorKind};
use crate::{Canceled, store};

pub type Result<T> = std::result::Result<T, ProblemDetails>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    MalformedRequest,
    Unauthorized,
    ForeignOrigin,
    ForeignHost,
    NotFound,
    MethodNotAllowed,
    UploadStalled,
    NotReady,
    NoResult,
    Canceled,
    UnsupportedMediaType,
    RangeNotSatisfiable,
    UnknownField,
    MissingField,
    InvalidValue,
    SizeMismatch,
    TooLarge,
    KeyReused,
    QueueFull,
    Internal,
    KeptCrashing,
    Unavailable,
    DiskFull,
    /// A fault in a file.
    File(ErrorKind),
}

impl Code {
    fn name_and_status(self) -> (&'static str, u16) {
        match self {
            Self::MalformedRequest => ("malformed_request", 400),
            Self::Unauthorized => ("unauthorized", 401),
            Self::ForeignOrigin => ("foreign_origin", 403),
            Self::ForeignHost => ("foreign_host", 403),
            Self::NotFound => ("not_found", 404),
            Self::MethodNotAllowed => ("method_not_allowed", 405),
            Self::UploadStalled => ("upload_stalled", 408),
            Self::NotReady => ("not_ready", 409),
            Self::NoResult => ("no_result", 409),
            Self::Canceled => ("canceled", 409),
            Self::TooLarge | Self::File(ErrorKind::TooLarge) => (ErrorKind::TooLarge.code(), 413),
            Self::UnsupportedMediaType => ("unsupported_media_type", 415),
            Self::RangeNotSatisfiable => ("range_not_satisfiable", 416),
            Self::UnknownField => ("unknown_field", 422),
            Self::MissingField => ("missing_field", 422),
            Self::InvalidValue => (ErrorKind::InvalidValue.code(), 422),
            Self::SizeMismatch => (ErrorKind::SizeMismatch.code(), 422),
            Self::KeyReused => ("idempotency_key_reused", 422),
            Self::File(kind) => (kind.code(), 422),
            Self::QueueFull => ("queue_full", 429),
            Self::Internal => ("internal_error", 500),
            Self::KeptCrashing => ("kept_crashing", 500),
            Self::Unavailable => ("unavailable", 503),
            Self::DiskFull => ("disk_full", 507),
        }
    }

    pub fn because(self, detail: impl Into<String>) -> ProblemDetails {
        let (name, status) = self.name_and_status();
        let title = name[..1].to_uppercase() + &name[1..].replace('_', " ");
        let (code, detail) = (name.into(), detail.into().into());
        ProblemDetails { title: title.into(), status, code, detail, field: None, file: None }
    }
}

/// What went wrong, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
#[schema(as = Problem)]
pub struct ProblemDetails {
    pub title: Box<str>,
    /// The HTTP status that goes with the code.
    pub status: u16,
    /// A stable name for the cause, such as `size_mismatch`.
    pub code: Box<str>,
    pub detail: Box<str>,
    /// The field at fault, or the one that would settle the matter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Box<str>>,
    /// The name of the file at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Box<str>>,
}

impl ProblemDetails {
    pub fn invalid(field: &str, detail: impl Into<String>) -> Self {
        Code::InvalidValue.because(detail).in_field(field)
    }

    /// Logs the cause, which may name paths and hosts, and keeps it from the user.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "internal error");
        Code::Internal.because("Something went wrong inside ringcut. Its log has the cause.")
    }

    /// Names the field, unless one is named already.
    pub fn in_field(mut self, field: &str) -> Self {
        self.field.get_or_insert_with(|| field.into());
        self
    }

    pub fn is(&self, code: Code) -> bool {
        &*self.code == code.name_and_status().0
    }
}

impl From<Canceled> for ProblemDetails {
    fn from(_: Canceled) -> Self {
        Code::Canceled.because("The job was canceled.")
    }
}

impl From<formats::Error> for ProblemDetails {
    fn from(error: formats::Error) -> Self {
        if error.kind == ErrorKind::Io {
            return Self::internal(error);
        }
        let problem = Code::File(error.kind).because(error.to_string());
        Self { field: error.field.map(Into::into), file: error.file.map(Into::into), ..problem }
    }
}

impl From<store::Error> for ProblemDetails {
    fn from(error: store::Error) -> Self {
        if error.is_missing() {
            return Self::internal(error);
        }
        tracing::warn!(%error, "the store failed");
        if error.is_full() {
            return Code::DiskFull.because("The disk is full. Delete some jobs, then try again.");
        }
        Code::Unavailable.because("The service cannot reach its storage. Try again shortly.")
    }
}

impl From<std::io::Error> for ProblemDetails {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == std::io::ErrorKind::BrokenPipe {
            return Code::Canceled.because("The client stopped reading.");
        }
        Self::internal(error)
    }
}

impl From<serde_json::Error> for ProblemDetails {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl From<tokio::task::JoinError> for ProblemDetails {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::internal(error)
    }
}
