//! Sends a result while it is rendered, with entity tags and ranges.
//!
//! Nothing is written to disk, so results can be fetched from a full one. A range of a long file
//! is rendered twice: once to learn the length, and once to send.

use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header::{ACCEPT_RANGES, CACHE_CONTROL, CONTENT_TYPE, ETAG};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use headers::{ContentLength, ContentRange, ETag, HeaderMapExt, IfNoneMatch};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use super::range::{RangeWriter, RequestedRange};
use crate::runtime::{Code, Output, ProblemDetails, Result, Results, Service, Wanted};

/// A file up to this size is sent with its length, or as a problem if rendering fails.
const HELD_BACK: usize = 4 << 20;
const CHUNK: usize = 256 << 10;

type WriteFile<'a> = &'a dyn Fn(&mut dyn Write) -> Result<()>;

pub async fn send(
    service: &Service,
    results: Results,
    output: &'static Output,
    wanted: Wanted,
    headers: &HeaderMap,
    stall: Duration,
) -> Result<Response> {
    let row = &results.record.row;
    let tag = format!("\"{}-{}-{}\"", row.id, row.revision, env!("CARGO_PKG_VERSION"));
    let caching = [(ETAG, tag.clone()), (CACHE_CONTROL, "private, no-cache".into())];
    let tag: ETag = tag.parse().map_err(ProblemDetails::internal)?;
    // `*` would match before rendering has shown that there is such a file.
    let known = headers.typed_get::<IfNoneMatch>().filter(|known| *known != IfNoneMatch::any());
    if known.is_some_and(|known| !known.precondition_passes(&tag)) {
        return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
    }
    let range = RequestedRange::of(headers, &tag);

    let memory = service.reserve(results.description().grid).await;
    let (head, response) = oneshot::channel();
    let span = tracing::Span::current();
    tokio::task::spawn_blocking(move || {
        let (_memory, _span) = (memory, span.entered());
        let sink = Sink {
            head: Some(head),
            pending: Vec::new(),
            body: None,
            stall,
            runtime: Handle::current(),
        };
        sink.fill(range, &|out| output.render(&results, &wanted, out));
    });
    let response = response.await.map_err(|_| ProblemDetails::internal("rendering panicked"))?;
    if !response.status().is_success() {
        return Ok(response);
    }
    Ok((caching, [(CONTENT_TYPE, output.media_type), (ACCEPT_RANGES, "bytes")], response)
        .into_response())
}

/// Holds back the start of a file, then streams it. `None` in the body marks its proper end.
struct Sink {
    head: Option<oneshot::Sender<Response>>,
    pending: Vec<u8>,
    body: Option<mpsc::Sender<Option<Bytes>>>,
    stall: Duration,
    runtime: Handle,
}

impl Sink {
    fn fill(mut self, range: Option<RequestedRange>, render: WriteFile) {
        let filled = match range {
            Some(range) => self.fill_range(range, render),
            None => render(&mut self),
        };
        match filled {
            Err(problem) => self.answer(problem),
            Ok(()) if self.body.is_none() => {
                let whole = Body::from(std::mem::take(&mut self.pending));
                self.answer(whole);
            }
            Ok(()) => drop(self.flush().and_then(|()| self.send(None))),
        }
    }

    fn fill_range(&mut self, range: RequestedRange, render: WriteFile) -> Result<()> {
        let mut start = RangeWriter { out: Vec::new(), range: 0..HELD_BACK as u64, position: 0 };
        render(&mut start)?;
        let (length, range) = (start.position, range.within(start.position));
        let mut headers = HeaderMap::new();
        if range.is_empty() {
            let problem =
                Code::RangeNotSatisfiable.because(format!("The file has {length} bytes."));
            headers.typed_insert(ContentRange::unsatisfied_bytes(length));
            self.answer((headers, problem));
            return Ok(());
        }
        headers.typed_insert(
            ContentRange::bytes(range.clone(), length).map_err(ProblemDetails::internal)?,
        );
        headers.typed_insert(ContentLength(range.end - range.start));
        let body = self.open_body();
        self.answer((StatusCode::PARTIAL_CONTENT, headers, body));
        match start.out.get(range.start as usize..range.end as usize) {
            Some(bytes) => Ok(self.write_all(bytes)?),
            None => render(&mut RangeWriter { out: self, range, position: 0 }),
        }
    }

    fn answer(&mut self, response: impl IntoResponse) {
        if let Some(head) = self.head.take() {
            let _ = head.send(response.into_response());
        }
    }

    /// A body that is dropped before its proper end breaks the connection, so that the client
    /// cannot take half a file for a whole one.
    fn open_body(&mut self) -> Body {
        let (sender, chunks) = mpsc::channel(4);
        self.body = Some(sender);
        Body::from_stream(stream::try_unfold(chunks, |mut chunks| async {
            let chunk = chunks.recv().await.ok_or(io::Error::from(ErrorKind::UnexpectedEof))?;
            io::Result::Ok(chunk.map(|chunk| (chunk, chunks)))
        }))
    }

    fn send(&self, chunk: Option<Bytes>) -> io::Result<()> {
        let Some(body) = &self.body else { return Ok(()) };
        let sent = self.runtime.block_on(body.send_timeout(chunk, self.stall));
        sent.map_err(|_| ErrorKind::BrokenPipe.into())
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.body.is_none() && self.pending.len() + bytes.len() > HELD_BACK {
            let body = self.open_body();
            self.answer(body);
        }
        let taken = if self.body.is_some() { bytes.len().min(CHUNK) } else { bytes.len() };
        self.pending.extend_from_slice(&bytes[..taken]);
        if self.pending.len() >= CHUNK {
            self.flush()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.body.is_none() || self.pending.is_empty() {
            return Ok(());
        }
        let chunk = std::mem::take(&mut self.pending);
        self.send(Some(chunk.into()))
    }
}
