//! The memory that requests use outside any job: to take an upload, read a template or render a result.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::StackGeometry;

const BYTES_A_PIXEL: u64 = 32;
const OVERHEAD: u64 = 8 << 20;
/// What an upload of any size holds on its way to the disk.
const UPLOAD_BUFFERS: u64 = 1 << 20;
/// A request that holds memory also holds a blocking thread, and some must be left for the store.
const AT_ONCE: u32 = 64;

/// Small slices have a share of their own, so that they do not queue behind a huge download.
pub struct RequestMemory {
    uploads: Share,
    small: Share,
    large: Share,
}

struct Share {
    mebibytes: u32,
    free: Arc<Semaphore>,
}

impl Share {
    fn new(bytes: u64) -> Self {
        let mebibytes = mebibytes(bytes);
        Self { mebibytes, free: Arc::new(Semaphore::new(mebibytes as usize)) }
    }

    async fn take(&self, mebibytes: u32) -> OwnedSemaphorePermit {
        self.free.clone().acquire_many_owned(mebibytes).await.expect("it is never closed")
    }
}

impl RequestMemory {
    pub fn new(bytes: u64) -> Self {
        let quarter = bytes / 4;
        Self {
            uploads: Share::new(quarter),
            small: Share::new(quarter),
            large: Share::new(2 * quarter),
        }
    }

    /// Waits for the memory to handle one slice of this size.
    pub async fn reserve(&self, grid: StackGeometry) -> OwnedSemaphorePermit {
        let needed = mebibytes(BYTES_A_PIXEL * grid.pixels() + grid.excess + OVERHEAD);
        let share = if needed <= self.small.mebibytes / 4 { &self.small } else { &self.large };
        share.take(needed.clamp(share.mebibytes / AT_ONCE, share.mebibytes)).await
    }

    pub async fn reserve_upload(&self) -> OwnedSemaphorePermit {
        self.uploads.take(mebibytes(UPLOAD_BUFFERS)).await
    }
}

fn mebibytes(bytes: u64) -> u32 {
    (bytes >> 20).clamp(1, u32::MAX.into()) as u32
}
