//! The part of a file that a request asks for.

use std::io::{self, Write};
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

use axum::http::HeaderMap;
use headers::{ETag, HeaderMapExt, IfRange};

/// One range of bytes, in a file whose length is not known yet.
pub struct RequestedRange(headers::Range);

impl RequestedRange {
    /// `None` for the whole file, which HTTP allows as the answer to several ranges or a bad one.
    pub fn of(headers: &HeaderMap, tag: &ETag) -> Option<Self> {
        let condition = headers.typed_try_get::<IfRange>().ok()?;
        if condition.is_some_and(|known| known.is_modified(Some(tag), None)) {
            return None;
        }
        let header = headers.typed_get::<headers::Range>()?;
        let is_one = match header.satisfiable_ranges(u64::MAX).take(2).collect::<Vec<_>>()[..] {
            [(Included(first), Included(last))] => first <= last,
            [(Included(_), Unbounded)] => true,
            _ => false,
        };
        is_one.then_some(Self(header))
    }

    /// Empty if the file has none of the bytes.
    pub fn within(&self, length: u64) -> Range<u64> {
        match self.0.satisfiable_ranges(length).next() {
            Some((Included(first), Included(last))) => first..length.min(last.saturating_add(1)),
            Some((Included(first), _)) => first..length,
            // `headers` drops a suffix that is longer than the file, which HTTP takes as all of it.
            _ => 0..length,
        }
    }
}

/// Passes on the bytes in `range`, and counts them all.
pub struct RangeWriter<W> {
    pub out: W,
    pub range: Range<u64>,
    pub position: u64,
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
