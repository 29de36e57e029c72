//! A named run of bytes that any number of threads can read at once.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Error, Result};

/// An input file. Clones are cheap, and none holds a file descriptor.
#[derive(Clone)]
pub struct Source {
    name: Arc<str>,
    content: Arc<dyn Content>,
    start: u64,
    len: u64,
}

/// Where a source's bytes are kept.
pub(super) trait Content: Send + Sync {
    fn open(self: Arc<Self>) -> io::Result<Box<dyn ReadAt>>;

    /// Whether reaching an offset means inflating all that comes before it.
    fn is_compressed(&self) -> bool {
        false
    }
}

pub(super) trait ReadAt: Send {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;
}

pub(super) type SourceReader = BufReader<SourceCursor>;

impl Source {
    pub fn file(name: impl Into<String>, path: impl AsRef<Path>) -> Result<Self> {
        let name = name.into();
        let metadata = path.as_ref().metadata().map_err(|e| Error::from(e).in_file(&name))?;
        Ok(Self::new(name, path.as_ref().to_owned(), metadata.len()))
    }

    pub fn bytes(name: impl Into<String>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        let len = bytes.as_ref().len() as u64;
        Self::new(name.into(), Memory(bytes), len)
    }

    pub(super) fn new(name: String, content: impl Content + 'static, len: u64) -> Self {
        Self { name: name.into(), content: Arc::new(content), start: 0, len }
    }

    /// A file that is stored inside this one.
    pub fn part(&self, name: impl Into<String>, offset: u64, len: u64) -> Self {
        let offset = offset.min(self.len);
        Self {
            name: name.into().into(),
            content: self.content.clone(),
            start: self.start + offset,
            len: len.min(self.len - offset),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    pub(super) fn is_compressed(&self) -> bool {
        self.content.is_compressed()
    }

    pub(super) fn reader(&self) -> io::Result<SourceReader> {
        let bytes = self.content.clone().open()?;
        Ok(BufReader::new(SourceCursor { bytes, start: self.start, len: self.len, position: 0 }))
    }

    /// Up to `len` bytes from `offset`.
    pub(super) fn read(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        let part = self.part("", offset, len);
        let mut bytes = vec![0; part.len as usize];
        part.reader()?.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Runs `read`, and names this file in its error.
    pub(super) fn blame<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        read().map_err(|error| error.in_file(&self.name))
    }
}

struct Memory<B>(B);

impl<B: AsRef<[u8]> + Send + Sync + 'static> Content for Memory<B> {
    fn open(self: Arc<Self>) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(self))
    }
}

impl<B: AsRef<[u8]> + Send + Sync> ReadAt for Arc<Memory<B>> {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.as_ref().get(offset as usize..).unwrap_or_default().read(buffer)
    }
}

impl Content for PathBuf {
    fn open(self: Arc<Self>) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(File::open(self.as_path())?))
    }
}

impl ReadAt for File {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.seek(SeekFrom::Start(offset))?;
        self.read(buffer)
    }
}

/// A cursor over one source's share of its content.
pub(super) struct SourceCursor {
    bytes: Box<dyn ReadAt>,
    start: u64,
    len: u64,
    position: u64,
}

impl Read for SourceCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.bytes.read_at(self.start + self.position, &mut buffer[..wanted])?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SourceCursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.len.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
