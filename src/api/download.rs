//! Sends a result while it is rendered, with entity tags and ranges.
//!
//! Nothing is written to disk, so results can be fetched from a full one. A range of a long file
//! is rendered twice: once to learn the length, and once to send.

use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header::{
    ACCEPT_RANGES, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, ETAG, IF_NONE_MATCH,
    IF_RANGE, RANGE,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use crate::runtime::{Code, Output, Problem, Result, Results, Service, Wanted};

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
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    if header(IF_NONE_MATCH).is_some_and(|known| known.contains(&tag)) {
        return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
    }
    let range = header(RANGE).filter(|_| header(IF_RANGE).is_none_or(|known| known == tag));
    let range = range.and_then(Requested::parse);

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
    let response = response.await.map_err(|_| Problem::internal("rendering panicked"))?;
    if !response.status().is_success() {
        return Ok(response);
    }
    Ok((caching, [(CONTENT_TYPE, output.media_type), (ACCEPT_RANGES, "bytes")], response)
        .into_response())
}

/// One range of bytes. A request for several is answered with the whole file, as HTTP allows.
#[derive(Clone, Copy)]
enum Requested {
    From { first: u64, last: u64 },
    Last(u64),
}

impl Requested {
    fn parse(header: &str) -> Option<Self> {
        match header.strip_prefix("bytes=")?.trim().split_once('-')? {
            ("", count) => count.parse().ok().map(Self::Last),
            (first, last) => {
                let last = if last.is_empty() { u64::MAX } else { last.parse().ok()? };
                let first = first.parse().ok()?;
                (first <= last).then_some(Self::From { first, last })
            }
        }
    }

    fn within(self, length: u64) -> Range<u64> {
        match self {
            Self::From { first, last } => first..length.min(last.saturating_add(1)),
            Self::Last(count) => length.saturating_sub(count)..length,
        }
    }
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
    fn fill(mut self, range: Option<Requested>, render: WriteFile) {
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

    fn fill_range(&mut self, range: Requested, render: WriteFile) -> Result<()> {
        let mut start = RangeWriter { out: Vec::new(), range: 0..HELD_BACK as u64, position: 0 };
        render(&mut start)?;
        let (length, range) = (start.position, range.within(start.position));
        if range.is_empty() {
            let problem =
                Code::RangeNotSatisfiable.because(format!("The file has {length} bytes."));
            self.answer(([(CONTENT_RANGE, format!("bytes */{length}"))], problem));
            return Ok(());
        }
        let headers = [
            (CONTENT_RANGE, format!("bytes {}-{}/{length}", range.start, range.end - 1)),
            (CONTENT_LENGTH, (range.end - range.start).to_string()),
        ];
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

/// Passes on the bytes in `range`, and counts them all.
struct RangeWriter<W> {
    out: W,
    range: Range<u64>,
    position: u64,
}

impl<W: Write> Write for RangeWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let index =
            |position: u64| position.saturating_sub(self.position).min(bytes.len() as u64) as usize;
        self.out.write_all(&bytes[index(self.range.start)..index(self.range.end)])?;
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
