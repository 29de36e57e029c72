//! Wakes tasks when a row changes. A signal may be spurious or, between processes, lost: whoever
//! waits reads the row again, and looks anyway after a while.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxBuildHasher;
use sqlx::postgres::PgListener;
use tokio::sync::watch;

use super::Store;

pub const CHANNEL: &str = "ringcut";
/// A job joined the queue. Every other topic but [`ENDED`] is a job's id.
pub const QUEUED: &str = "queued";
/// A job with a webhook ended.
pub const ENDED: &str = "ended";

const LOOK_ANYWAY: Duration = Duration::from_secs(1);

/// Topics share a fixed number of channels, so that nothing grows or needs clearing.
pub struct Signals([watch::Sender<()>; 251]);

impl Default for Signals {
    fn default() -> Self {
        Self(std::array::from_fn(|_| watch::Sender::new(())))
    }
}

impl Signals {
    fn channel(&self, topic: &str) -> &watch::Sender<()> {
        &self.0[FxBuildHasher.hash_one(topic) as usize % self.0.len()]
    }

    pub fn raise(&self, topic: &str) {
        self.channel(topic).send_replace(());
    }
}

/// Sees every signal raised since it was made or last woke.
pub struct Watch(watch::Receiver<()>);

impl Watch {
    pub async fn changed(&mut self) {
        let _ = tokio::time::timeout(LOOK_ANYWAY, self.0.changed()).await;
    }
}

impl Store {
    pub fn watch_job(&self, id: &str) -> Watch {
        Watch(self.database.signals.channel(id).subscribe())
    }

    pub fn watch_queue(&self) -> Watch {
        self.watch_job(QUEUED)
    }

    pub fn watch_webhooks(&self) -> Watch {
        self.watch_job(ENDED)
    }
}

/// Raises the signals of other processes in this one.
pub async fn relay(url: String, signals: Arc<Signals>) {
    loop {
        let listening: sqlx::Result<()> = async {
            let mut listener = PgListener::connect(&url).await?;
            listener.listen(CHANNEL).await?;
            loop {
                signals.raise(listener.recv().await?.payload());
            }
        }
        .await;
        tracing::debug!(?listening, "not listening to PostgreSQL");
        tokio::time::sleep(LOOK_ANYWAY).await;
    }
}
