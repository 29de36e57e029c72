//! What can go wrong in the store.

use std::io::ErrorKind;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    #[error("blob store: {0}")]
    Blobs(#[from] object_store::Error),
    #[error("file system: {0}")]
    Io(#[from] std::io::Error),
    #[error("the disk is nearly full")]
    NoRoom,
}

impl Error {
    pub fn is_full(&self) -> bool {
        const SQLITE_FULL: &str = "13";
        const POSTGRES_DISK_FULL: &str = "53100";
        match self {
            Self::NoRoom => true,
            Self::Database(sqlx::Error::Database(error)) => {
                matches!(error.code().as_deref(), Some(SQLITE_FULL | POSTGRES_DISK_FULL))
            }
            _ => self
                .io_kinds()
                .any(|kind| matches!(kind, ErrorKind::StorageFull | ErrorKind::QuotaExceeded)),
        }
    }

    /// Whether a blob that should be there is not, so that asking again will not help.
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Blobs(object_store::Error::NotFound { .. }))
    }

    fn io_kinds(&self) -> impl Iterator<Item = ErrorKind> {
        std::iter::successors(Some(self as &dyn std::error::Error), |error| error.source())
            .filter_map(|error| error.downcast_ref::<std::io::Error>())
            .map(std::io::Error::kind)
    }
}
