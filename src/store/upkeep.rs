//! Removes what is no longer wanted.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use futures_util::{StreamExt, TryStreamExt};
use sqlx::Row;

use super::artifacts::ROWS_A_STATEMENT;
use super::database::{Outlive, Query, placeholders};
use super::{Result, Store};

impl Store {
    /// Deletes the jobs that ended longer ago than `retention`.
    pub async fn expire(&self, retention: Duration) -> Result<()> {
        let query = self.database.query("SELECT id FROM jobs WHERE finished_at < @now - $1");
        self.delete_all(query.bind(retention.as_millis().try_into().unwrap_or(i64::MAX))).await
    }

    /// Deletes the jobs that a crash caught before their files were synced. Call it before serving.
    pub async fn drop_unconfirmed(&self) -> Result<()> {
        self.delete_all(self.database.query("SELECT id FROM jobs WHERE confirmed = 0")).await
    }

    async fn delete_all(&self, ids: Query) -> Result<()> {
        for row in ids.fetch_all(&self.database.reader).await? {
            self.delete(&row.try_get::<String, _>(0)?).await?;
        }
        Ok(())
    }

    /// Deletes the blobs that no job points at. Objects written after `cutoff` may be about to be.
    pub async fn sweep(&self, cutoff: SystemTime) -> Result<()> {
        // Two jobs that share a blob and are deleted at once each see the other's claim to it.
        let sql = "SELECT id FROM blobs
            WHERE NOT EXISTS (SELECT 1 FROM artifacts WHERE blob_id = blobs.id)";
        let unused = self.database.query(sql).fetch_all(&self.database.reader).await?;
        let mut transaction = self.database.begin(Outlive::PowerCut).await?;
        self.release(&mut transaction, &unused).await?;
        self.database.commit(transaction, &[]).await?;

        let old = self.blobs.list().try_filter_map(|object| async move {
            let is_old = SystemTime::from(object.last_modified) < cutoff;
            Ok(is_old.then(|| object.location.to_string()))
        });
        let mut batches = old.boxed().try_chunks(ROWS_A_STATEMENT);
        while let Some(mut ids) = batches.try_next().await.map_err(|error| error.1)? {
            let sql = format!("SELECT id FROM blobs WHERE id IN {}", placeholders(1, 1, ids.len()));
            let query =
                ids.iter().fold(self.database.query(&sql), |query, id| query.bind(id.clone()));
            let rows = query.fetch_all(&self.database.reader).await?;
            let known: HashSet<String> =
                rows.iter().map(|row| row.try_get(0)).collect::<sqlx::Result<_>>()?;
            ids.retain(|id| !known.contains(id));
            self.blobs.discard(ids).await;
        }
        Ok(())
    }

    /// Cheap when there is nothing to do.
    pub async fn tidy(&self) -> Result<()> {
        self.database.tidy().await
    }
}
