//! The blobs that are too large for the database.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail};
use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::AmazonS3Builder;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{GetResultPayload, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use tempfile::{NamedTempFile, TempPath};
use tokio::io::AsyncWriteExt;

use super::scratch::Scratch;
use super::{Error, Location, Result, is_id};

/// Nothing takes this much of the disk, since even deleting a job writes to the database.
const SPARE: u64 = 32 << 20;

/// An object that shows a database which blob store is its own.
const MARK: &str = "installation";

/// A blob that can be read at any offset without waiting for a network.
#[derive(Clone)]
pub enum Local {
    Memory(Bytes),
    File(PathBuf),
    /// A file that goes with the last clone.
    Temporary(Arc<TempPath>),
}

pub struct Blobs {
    objects: Arc<dyn ObjectStore>,
    /// Where files are written. On one machine, that is among the objects themselves.
    pub directory: PathBuf,
    /// Only beside an S3 store.
    scratch: Option<Scratch>,
    is_temporary: bool,
}

impl Blobs {
    /// Objects are kept under the database's id: a new database that is pointed at an old bucket
    /// would otherwise find all of them abandoned, and sweep them away.
    pub fn open(location: &Location, installation: &str) -> anyhow::Result<Self> {
        let is_temporary = location.is_temporary;
        let Some(url) = &location.blobs else {
            let directory = location.data_dir.join("blobs").join(installation);
            std::fs::create_dir_all(&directory)?;
            let objects = Arc::new(LocalFileSystem::new_with_prefix(&directory)?);
            return Ok(Self { objects, directory, scratch: None, is_temporary });
        };
        let place = url.strip_prefix("s3://").context("--blobs must start with s3://")?;
        let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
        if !location.cloud_credentials && std::env::var_os("AWS_ACCESS_KEY_ID").is_none() {
            bail!("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or pass --cloud-credentials");
        }
        let retry = RetryConfig { max_retries: 4, ..RetryConfig::default() };
        let bucket = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
        let objects = PrefixStore::new(bucket.build()?, format!("{prefix}/{installation}"));
        let scratch = Scratch::new(&location.data_dir.join("scratch"))?;
        let directory = scratch.path().to_owned();
        Ok(Self { objects: Arc::new(objects), directory, scratch: Some(scratch), is_temporary })
    }

    pub fn is_remote(&self) -> bool {
        self.scratch.is_some()
    }

    /// Blobs up to this size go in the database, where they share its syncs. A database beside
    /// an S3 store is meant to stay small.
    pub fn inline_limit(&self) -> usize {
        if self.is_remote() { 8 << 10 } else { 256 << 10 }
    }

    pub async fn check(&self) -> Result<()> {
        self.get(MARK).await.map(drop)
    }

    pub async fn mark(&self) -> Result<()> {
        self.put(MARK, Bytes::from_static(b"ringcut\n")).await
    }

    pub async fn put(&self, id: &str, content: Bytes) -> Result<()> {
        if self.is_remote() {
            self.objects.put(&Path::from(id), content.into()).await?;
            return Ok(());
        }
        // object_store would write under a name that it never lists, so no sweep could find what a
        // crash leaves. An id is new, so nobody reads the file before it is whole.
        let (id, directory) = (id.to_owned(), self.directory.clone());
        let file = blocking(move || {
            let mut file = create(&directory, &id)?;
            file.write_all(&content)?;
            Ok(file.keep()?.0)
        });
        self.sync(Arc::new(file.await?)).await
    }

    /// Syncs a local file, and the directory entry that names it.
    pub fn sync(&self, file: Arc<File>) -> impl Future<Output = Result<()>> + use<> {
        let (directory, is_temporary) = (self.directory.clone(), self.is_temporary);
        blocking(move || {
            if is_temporary {
                return Ok(());
            }
            file.sync_all()?;
            if cfg!(unix) { File::open(directory)?.sync_all() } else { Ok(()) }
        })
    }

    pub async fn upload(&self, id: &str, file: &std::path::Path) -> Result<()> {
        let file = tokio::fs::File::open(file).await?;
        let mut file = tokio::io::BufReader::with_capacity(1 << 20, file);
        let mut object = BufWriter::new(self.objects.clone(), id.into()).with_max_concurrency(2);
        if let Err(error) = tokio::io::copy_buf(&mut file, &mut object).await {
            object.abort().await?;
            return Err(error.into());
        }
        Ok(object.shutdown().await?)
    }

    pub async fn get(&self, id: &str) -> Result<Bytes> {
        Ok(self.objects.get(&Path::from(id)).await?.bytes().await?)
    }

    pub async fn fetch(&self, id: &str) -> Result<Local> {
        let mut chunks = match self.objects.get(&Path::from(id)).await?.payload {
            GetResultPayload::File(_, path) => return Ok(Local::File(path)),
            GetResultPayload::Stream(chunks) => chunks,
        };
        let (file, path) = NamedTempFile::new_in(&self.directory)?.into_parts();
        let mut file = tokio::fs::File::from_std(file);
        while let Some(chunk) = chunks.try_next().await? {
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        Ok(Local::Temporary(Arc::new(path)))
    }

    pub fn list(&self) -> BoxStream<'static, Result<ObjectMeta>> {
        let objects = self.objects.list(None).err_into();
        objects.try_filter(|object| std::future::ready(is_id(object.location.as_ref()))).boxed()
    }

    /// What cannot be deleted now is left for the next sweep.
    pub async fn discard(&self, ids: Vec<String>) {
        let paths = stream::iter(ids).map(|id| Ok(Path::from(id))).boxed();
        let mut deletions = self.objects.delete_stream(paths);
        while let Some(deletion) = deletions.next().await {
            match deletion {
                Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => tracing::warn!(%error, "cannot delete a blob"),
            }
        }
    }
}

pub fn check_room(directory: &std::path::Path, size: u64) -> Result<()> {
    let has_room = fs4::available_space(directory)? >= size.saturating_add(SPARE);
    if has_room { Ok(()) } else { Err(Error::NoRoom) }
}

/// A new file of this name, which is removed unless it is kept.
pub fn create(directory: &std::path::Path, id: &str) -> std::io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(id).rand_bytes(0).tempfile_in(directory)
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(std::io::Error::other)??)
}
