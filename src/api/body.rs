//! Watches every request body for its size and for stalls.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::EXPECT;
use bytesize::ByteSize;
use futures_util::{StreamExt, stream};
use tokio::time::timeout;

use crate::runtime::{Code, ProblemDetails, Result};

/// For JSON bodies, and for the text fields of a form together.
pub const TEXT_LIMIT: usize = 16 << 20;
/// How long the rest of a refused upload is read and dropped.
const LINGER: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub struct BodyLimits {
    pub size: ByteSize,
    pub stall: Duration,
}

/// The size that a request says it has, or 0.
#[derive(Clone, Copy, Default)]
pub struct Announced(pub u64);

struct Watched {
    /// `None` once there is nothing more to wait for.
    chunks: Option<BodyDataStream>,
    is_sending: bool,
    received: u64,
    limits: BodyLimits,
}

pub async fn watch(State(limits): State<BodyLimits>, mut request: Request) -> Result<Request> {
    request.extensions_mut().insert(limits);
    if request.body().is_end_stream() {
        return Ok(request);
    }
    let (mut parts, body) = request.into_parts();
    let announced = body.size_hint().lower();
    parts.extensions.insert(Announced(announced));
    let is_sending = !parts.headers.contains_key(EXPECT);
    let watched =
        Watched { chunks: Some(body.into_data_stream()), is_sending, received: 0, limits };
    limits.check(announced)?;
    let chunks = stream::try_unfold(watched, |mut watched| async move {
        Ok::<_, ProblemDetails>(watched.next().await?.map(|chunk| (chunk, watched)))
    });
    Ok(Request::from_parts(parts, Body::from_stream(chunks)))
}

/// The problem that stopped a body, if that is what `error` comes from.
pub fn cause(error: &(dyn std::error::Error + 'static)) -> Option<ProblemDetails> {
    std::iter::successors(Some(error), |error| error.source())
        .find_map(|error| error.downcast_ref::<ProblemDetails>())
        .cloned()
}

impl BodyLimits {
    fn check(self, size: u64) -> Result<()> {
        if ByteSize(size) > self.size {
            let detail =
                format!("The request is larger than this service's limit of {}.", self.size);
            return Err(Code::TooLarge.because(detail));
        }
        Ok(())
    }
}

impl Watched {
    async fn next(&mut self) -> Result<Option<Bytes>> {
        let Some(chunks) = &mut self.chunks else { return Ok(None) };
        self.is_sending = true;
        let end = match timeout(self.limits.stall, chunks.next()).await {
            Ok(Some(Ok(chunk))) => {
                self.received += chunk.len() as u64;
                return self.limits.check(self.received).map(|()| Some(chunk));
            }
            Ok(None) => Ok(None),
            Ok(Some(Err(_))) => Err(Code::MalformedRequest.because("The upload broke off.")),
            Err(_) => Err(Code::UploadStalled.because(format!(
                "Nothing arrived for {:?}, so the upload was dropped. Send it again.",
                self.limits.stall
            ))),
        };
        self.chunks = None;
        end
    }
}

/// Most clients read the answer only after sending everything. Closing on them would turn a clear
/// refusal into a broken pipe.
impl Drop for Watched {
    fn drop(&mut self) {
        if let Some(mut chunks) = self.chunks.take().filter(|_| self.is_sending) {
            tokio::spawn(timeout(
                LINGER,
                async move { while let Some(Ok(_)) = chunks.next().await {} },
            ));
        }
    }
}
