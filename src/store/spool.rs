//! One request's files, end to end in a single blob, so that any number of them cost one sync.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use tempfile::TempPath;
use tokio::task::JoinHandle;

use super::blobs::{check_room, create};
use super::{Local, Result, Store, new_id};

/// New jobs leave this much more of the disk, for the results of accepted ones.
const SPARE_FOR_RESULTS: u64 = 32 << 20;
const WRITE_SIZE: usize = 256 << 10;

/// Dropped before its job is stored, it leaves nothing behind.
pub struct Spool {
    pub(super) id: String,
    directory: PathBuf,
    inline_limit: usize,
    pending: Vec<Bytes>,
    pending_size: usize,
    written: u64,
    /// The disk takes one batch while the next arrives.
    writing: Option<JoinHandle<std::io::Result<()>>>,
    /// Without an S3 store, the file is written where it will stay.
    pub(super) file: Option<(Arc<File>, TempPath)>,
}

impl Store {
    /// Starts an upload, if the disk has room for the size that it announced.
    pub fn spool(&self, announced: u64) -> Result<Spool> {
        let spool = Spool {
            id: new_id(),
            directory: self.blobs.directory.clone(),
            inline_limit: self.blobs.inline_limit(),
            pending: Vec::new(),
            pending_size: 0,
            written: 0,
            writing: None,
            file: None,
        };
        spool.check_room(announced)?;
        Ok(spool)
    }
}

impl Spool {
    pub fn size(&self) -> u64 {
        self.written + self.pending_size as u64
    }

    pub async fn append(&mut self, chunk: Bytes) -> Result<()> {
        self.pending_size += chunk.len();
        self.pending.push(chunk);
        if self.pending_size >= WRITE_SIZE {
            self.write_pending().await?;
        }
        Ok(())
    }

    /// Everything appended so far.
    pub async fn content(&mut self) -> Result<Local> {
        if self.file.is_none() && self.pending_size <= self.inline_limit {
            return Ok(Local::Memory(self.pending.concat().into()));
        }
        if self.pending_size > 0 {
            self.write_pending().await?;
        }
        self.finish_writing().await?;
        Ok(Local::File(self.directory.join(&self.id)))
    }

    fn check_room(&self, size: u64) -> Result<()> {
        check_room(&self.directory, size.saturating_add(SPARE_FOR_RESULTS))
    }

    async fn write_pending(&mut self) -> Result<()> {
        self.finish_writing().await?;
        self.check_room(self.pending_size as u64)?;
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                let (file, path) = create(&self.directory, &self.id)?.into_parts();
                (Arc::new(file), path)
            }
        };
        let file = self.file.insert(file).0.clone();
        let chunks = std::mem::take(&mut self.pending);
        self.written += std::mem::take(&mut self.pending_size) as u64;
        let write = move || chunks.iter().try_for_each(|chunk| file.as_ref().write_all(chunk));
        self.writing = Some(tokio::task::spawn_blocking(write));
        Ok(())
    }

    async fn finish_writing(&mut self) -> Result<()> {
        let Some(writing) = self.writing.take() else { return Ok(()) };
        Ok(writing.await.map_err(std::io::Error::other)??)
    }
}
