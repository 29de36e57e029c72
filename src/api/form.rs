//! Reads a job's multipart form. Files go to the store as they arrive.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Body;
use axum::extract::multipart::{self, MultipartError};
use axum::extract::{DefaultBodyLimit, FromRequest, FromRequestParts, Multipart, Request};
use axum::http::request::Parts;
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tokio::sync::OwnedSemaphorePermit;
use utoipa::ToSchema;

use super::body::{self, Announced, TEXT_LIMIT};
use super::fields::{Field, FieldValues, Fields};
use super::reply::{self, Patience};
use crate::formats::MAX_SLICES;
use crate::runtime::{
    Caller, Code, Draft, Intake, ProblemDetails, Result, Service, Submission, Upload,
};
use crate::store::Idempotency;

/// Enough for an image, a template and its slice number on every slice.
const MOST_PARTS: usize = 3 * MAX_SLICES + 100;
const LONGEST_NAME: usize = 255;

/// The fields that `T`'s schema declares, and everything else that a submission needs.
///
/// A `Vec` is a field that repeats. A struct, a map or a whole `Vec` of those is sent as JSON.
/// `T` may flatten other structs.
pub struct Form<T> {
    fields: T,
    submission: Submission,
    caller: Caller,
    patience: Patience,
    memory: OwnedSemaphorePermit,
}

impl<T: Send + 'static> Form<T> {
    pub async fn submit(
        self,
        prepare: impl FnOnce(T, &Intake) -> Result<Draft> + Send + 'static,
    ) -> Result<Response> {
        let Self { fields, submission, caller, patience, memory } = self;
        let id = caller.service.submit(submission, move |intake| prepare(fields, intake)).await?;
        drop(memory);
        reply::accepted(&caller, &id, patience).await
    }
}

impl<T: DeserializeOwned + ToSchema> FromRequest<Service> for Form<T> {
    type Rejection = ProblemDetails;

    async fn from_request(request: Request, service: &Service) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        let caller = Caller::from_request_parts(&mut parts, service).await?;
        let Ok(patience) = Patience::from_request_parts(&mut parts, service).await;
        if parts.uri.query().is_some_and(|query| !query.is_empty()) {
            let detail = "Settings go in form fields (curl's -F), not in the URL's query.";
            return Err(Code::UnknownField.because(detail));
        }
        let (key, path) = (idempotency_key(&parts)?, parts.uri.path().to_owned());
        let Announced(size) = parts.extensions.get().copied().unwrap_or_default();
        let memory = service.admit(&caller.owner, key.as_deref()).await?;
        let declared = Fields::of::<T>();
        let mut reader = FormReader {
            upload: service.upload(size)?,
            values: FieldValues::new(),
            digests: key.as_ref().map(|_| Vec::new()),
            text_size: 0,
            unparsed: Arc::default(),
        };
        reader.read(parts, body, &declared).await?;

        let FormReader { upload, values, digests, .. } = reader;
        let idempotency = (key.zip(digests))
            .map(|(key, digests)| Idempotency { key, fingerprint: fingerprint(&path, digests) });
        let tracking = declared.deserialize(&values)?;
        let submission = Submission { owner: caller.owner.clone(), upload, tracking, idempotency };
        let mut own = values;
        own.retain(|name, _| !matches!(name.as_str(), "metadata" | "webhook"));
        Ok(Self { fields: declared.deserialize(&own)?, submission, caller, patience, memory })
    }
}

struct FormReader {
    upload: Upload,
    values: FieldValues,
    /// Each part's field and digest, if the request has an idempotency key.
    digests: Option<Vec<(String, Sha256)>>,
    text_size: usize,
    /// The parser holds whatever has arrived since it last found a part's content.
    unparsed: Arc<AtomicUsize>,
}

impl FormReader {
    async fn read(&mut self, parts: Parts, body: Body, declared: &Fields) -> Result<()> {
        let unparsed = self.unparsed.clone();
        let chunks =
            body.into_data_stream().map(move |chunk| -> std::result::Result<_, axum::BoxError> {
                let chunk = chunk?;
                if unparsed.fetch_add(chunk.len(), Ordering::Relaxed) > TEXT_LIMIT {
                    let detail = "The body does not use the boundary that Content-Type names.";
                    return Err(Code::MalformedRequest.because(detail).into());
                }
                Ok(chunk)
            });
        let mut request = Request::from_parts(parts, Body::from_stream(chunks));
        DefaultBodyLimit::disable().apply(&mut request);
        let mut multipart = Multipart::from_request(request, &()).await.map_err(|_| {
            let detail = "Send multipart/form-data with a boundary, as curl's -F does.";
            Code::UnsupportedMediaType.because(detail)
        })?;
        for _ in 0..=MOST_PARTS {
            let Some(part) = multipart.next_field().await.map_err(broken)? else { return Ok(()) };
            let name = part.name().unwrap_or_default().to_owned();
            let field = declared.get(&name)?;
            if let Some(digests) = &mut self.digests {
                digests.push((name.clone(), Sha256::new()));
            }
            if field.is_file() {
                self.file(part, field).await?
            } else {
                self.text(part, field).await?
            }
        }
        Err(Code::TooLarge.because(format!("A form has at most {MOST_PARTS} parts.")))
    }

    async fn file(&mut self, mut part: multipart::Field<'_>, field: Field<'_>) -> Result<()> {
        if part.file_name().is_none() && part.content_type().is_none() {
            let is_empty = self.chunk(&mut part).await?.unwrap_or_default().is_empty();
            let detail =
                format!("`{0}` must be a file. With curl, write -F {0}=@FILE.", field.name);
            return if is_empty {
                Ok(())
            } else {
                Err(ProblemDetails::invalid(field.name, detail))
            };
        }
        let name = part.file_name().unwrap_or(field.name).replace(char::is_control, "\u{fffd}");
        let ending = name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME));
        let mut file = self.upload.file(name[ending..].to_owned());
        while let Some(chunk) = self.chunk(&mut part).await? {
            self.upload.append(&mut file, chunk).await?;
        }
        // This is how a browser sends a file input that was left empty.
        if file.name.is_empty() && file.size() == 0 {
            return Ok(());
        }
        field.put(&mut self.values, serde_json::to_value(file)?)
    }

    async fn text(&mut self, mut part: multipart::Field<'_>, field: Field<'_>) -> Result<()> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk(&mut part).await? {
            self.text_size += chunk.len();
            if self.text_size > TEXT_LIMIT {
                let detail = "The text fields of a form hold at most 16 MiB.";
                return Err(Code::TooLarge.because(detail).in_field(field.name));
            }
            bytes.extend_from_slice(&chunk);
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(ProblemDetails::invalid(
                field.name,
                format!("`{}` is not UTF-8 text.", field.name),
            ));
        }
        match text.trim() {
            "" => Ok(()),
            text => field.put(&mut self.values, field.parse(text)?),
        }
    }

    async fn chunk(&mut self, part: &mut multipart::Field<'_>) -> Result<Option<bytes::Bytes>> {
        let chunk = part.chunk().await.map_err(broken)?;
        self.unparsed.store(0, Ordering::Relaxed);
        if let Some((_, digest)) = self.digests.as_mut().and_then(|digests| digests.last_mut()) {
            digest.update(chunk.as_deref().unwrap_or_default());
        }
        Ok(chunk)
    }
}

fn broken(error: MultipartError) -> ProblemDetails {
    body::cause(&error).unwrap_or_else(|| {
        Code::MalformedRequest.because(format!("The form cannot be read: {}.", error.body_text()))
    })
}

fn idempotency_key(parts: &Parts) -> Result<Option<String>> {
    let Some(key) = parts.headers.get("idempotency-key") else { return Ok(None) };
    let key = key.to_str().ok().filter(|key| (1..=LONGEST_NAME).contains(&key.len()));
    let detail = format!("An Idempotency-Key has 1 to {LONGEST_NAME} ASCII characters.");
    key.map(|key| Some(key.to_owned()))
        .ok_or_else(|| ProblemDetails::invalid("Idempotency-Key", detail))
}

/// The same for a retry with another boundary, other file names, or its fields in another order.
fn fingerprint(path: &str, mut digests: Vec<(String, Sha256)>) -> String {
    digests.sort_by(|a, b| a.0.cmp(&b.0));
    let whole = digests.into_iter().fold(Sha256::new_with_prefix(path), |whole, (name, digest)| {
        whole.chain_update(name).chain_update(digest.finalize())
    });
    BASE64_STANDARD.encode(whole.finalize())
}
