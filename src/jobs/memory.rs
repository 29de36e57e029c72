//! The memory that requests use outside any job, to read a template or to render a result.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Grid;

const BYTES_A_PIXEL: u64 = 32;
const OVERHEAD: u64 = 8 << 20;
/// A request that holds memory also holds a blocking thread, and some must be left for the store.
const AT_ONCE: u32 = 64;

/// Small slices have a share of their own, so that they do not queue behind a huge download.
pub struct RequestMemory {
    small: Share,
    large: Share,
}

struct Share {
    mebibytes: u32,
    free: Arc<Semaphore>,
}

impl RequestMemory {
    pub fn new(bytes: u64) -> Self {
        let share = |bytes| {
            let mebibytes = mebibytes(bytes);
            Share { mebibytes, free: Arc::new(Semaphore::new(mebibytes as usize)) }
        };
        Self { small: share(bytes / 4), large: share(bytes - bytes / 4) }
    }

    /// Waits for the memory to handle one slice of this size.
    pub async fn reserve(&self, grid: Grid) -> OwnedSemaphorePermit {
        let needed = mebibytes(BYTES_A_PIXEL * grid.pixels() + OVERHEAD);
        let share = if needed <= self.small.mebibytes / 4 { &self.small } else { &self.large };
        let taken = needed.clamp(share.mebibytes / AT_ONCE, share.mebibytes);
        share.free.clone().acquire_many_owned(taken).await.expect("it is never closed")
    }
}

fn mebibytes(bytes: u64) -> u32 {
    (bytes >> 20).clamp(1, u32::MAX.into()) as u32
}
