//! Keeps jobs and their bytes: in SQLite and a directory, or in PostgreSQL and an S3 bucket.
//!
//! The table of jobs is the queue. A worker [claims](Store::claim) a job and gets a [`Lease`], which
//! guards each of its writes. Inputs and results are [`Artifact`]s: named, immutable blobs that
//! jobs can share. Small blobs live in the database, so that a small job costs one sync.

mod artifacts;
mod blobs;
mod database;
mod error;
mod job;
mod queue;
mod scratch;
mod signals;
mod spool;
mod submit;
mod upkeep;

use std::path::PathBuf;

use anyhow::{Context, bail};
pub use artifacts::{Artifact, Inheritance};
use blobs::Blobs;
pub use blobs::Local;
use database::Database;
pub use error::{Error, Result};
pub use job::{Filter, JobRow, Status};
pub use queue::{Checkpoint, Lease, Room};
pub use signals::Watch;
pub use spool::Spool;
pub use submit::{Idempotency, NewJob, Submitted};

/// Where jobs are kept.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Storage")]
pub struct Location {
    /// The directory for jobs and results; only for scratch files with --database and --blobs
    #[arg(long, default_value = "ringcut-data", value_name = "DIR")]
    pub data_dir: PathBuf,

    /// Keep jobs in PostgreSQL: postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, hide_env_values = true, value_name = "URL")]
    pub database: Option<String>,

    /// Keep files in an S3 store: s3://BUCKET/PREFIX, with the usual AWS_* variables
    #[arg(long, value_name = "URL")]
    pub blobs: Option<String>,

    /// Without AWS_ACCESS_KEY_ID, ask the cloud's metadata service for S3 credentials
    #[arg(long)]
    pub cloud_credentials: bool,

    /// Nothing is synced, since the store goes with the process.
    #[arg(skip)]
    is_temporary: bool,
}

impl Location {
    pub fn temporary(data_dir: PathBuf) -> Self {
        Self { data_dir, database: None, blobs: None, cloud_credentials: false, is_temporary: true }
    }
}

pub struct Store {
    database: Database,
    blobs: Blobs,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(location: &Location) -> anyhow::Result<Self> {
        let mut directory = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut directory, 0o700);
        directory.recursive(true).create(&location.data_dir).map_err(|error| {
            anyhow::anyhow!("cannot create {}: {error}", location.data_dir.display())
        })?;
        let database = Database::open(location).await?;
        let installation = match database.installation().await? {
            Some(installation) => installation,
            None => {
                let proposed = new_id();
                let blobs = Blobs::open(location, &proposed)?;
                blobs.mark().await.context("cannot write to the blob store")?;
                database.name_installation(&proposed).await?
            }
        };
        let blobs = Blobs::open(location, &installation)?;
        // A process that looked in the wrong place would fail every job that it took.
        match blobs.check().await {
            Err(error) if error.is_missing() => bail!(
                "this database keeps its files elsewhere; give the --blobs, or without it the \
                --data-dir, that it was first used with"
            ),
            checked => checked.context("cannot read the blob store")?,
        }
        Ok(Self { database, blobs })
    }

    /// Whether other processes may use the same jobs.
    pub fn is_shared(&self) -> bool {
        self.database.is_shared()
    }

    /// Fails unless both the database and the blob store answer.
    pub async fn check(&self) -> Result<()> {
        self.database.installation().await?;
        self.blobs.check().await
    }

    pub async fn close(&self) {
        self.database.close().await;
    }
}

/// A new id. Ids sort by the time at which they were made.
fn new_id() -> String {
    uuid::Uuid::now_v7().simple().to_string()
}

/// Whether the text has the form of an id.
pub fn is_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
