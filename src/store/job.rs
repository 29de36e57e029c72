//! Job rows, as their owner sees and changes them.

use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;

use super::database::{Outlive, Transaction};
use super::signals::ENDED;
use super::{Result, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    Running,
    Succeeded,
    Failed,
    Canceled,
}

impl Status {
    const ALL: [Self; 5] =
        [Self::Queued, Self::Running, Self::Succeeded, Self::Failed, Self::Canceled];

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Canceled => "canceled",
        }
    }
}

/// Times are in milliseconds since 1970.
#[derive(Clone, Debug)]
pub struct JobRow {
    pub id: String,
    pub status: Status,
    pub created_at: i64,
    pub started_at: Option<i64>,
    pub finished_at: Option<i64>,
    pub done: u64,
    pub total: u64,
    /// Grows whenever the progress or an artifact changes.
    pub revision: i64,
    pub cost: u64,
    pub memory: u64,
    pub attempt: i64,
    /// How often in a row its worker died before the job had got any further.
    pub deaths: i64,
    pub webhook: Option<String>,
    pub webhook_tries: i64,
    /// JSON, from when the job was submitted.
    pub description: String,
    /// JSON, from when it ended.
    pub outcome: Option<String>,
}

pub const COLUMNS: &str = "id, status, created_at, started_at, finished_at, done, total, revision,
    cost, memory, attempt, deaths, webhook, webhook_tries, description, outcome";

impl JobRow {
    pub(super) fn read(row: &AnyRow) -> Result<Self> {
        let status: String = row.try_get("status")?;
        let status = (Status::ALL.into_iter().find(|known| known.as_str() == status))
            .ok_or_else(|| sqlx::Error::Decode(format!("unknown status {status}").into()))?;
        let count = |column| row.try_get::<i64, _>(column).map(|count| count as u64);
        Ok(Self {
            id: row.try_get("id")?,
            status,
            created_at: row.try_get("created_at")?,
            started_at: row.try_get("started_at")?,
            finished_at: row.try_get("finished_at")?,
            done: count("done")?,
            total: count("total")?,
            revision: row.try_get("revision")?,
            cost: count("cost")?,
            memory: count("memory")?,
            attempt: row.try_get("attempt")?,
            deaths: row.try_get("deaths")?,
            webhook: row.try_get("webhook")?,
            webhook_tries: row.try_get("webhook_tries")?,
            description: row.try_get("description")?,
            outcome: row.try_get("outcome")?,
        })
    }
}

/// Which of an owner's jobs to list.
#[derive(Debug, Default)]
pub struct Filter {
    pub status: Option<Status>,
    pub kind: Option<&'static str>,
    /// A name and its value.
    pub metadata: Option<(String, String)>,
    /// Only jobs older than the one with this id.
    pub before: Option<String>,
    pub limit: usize,
}

impl Store {
    pub async fn job(&self, owner: &str, id: &str) -> Result<Option<JobRow>> {
        let sql = format!("SELECT {COLUMNS} FROM jobs WHERE id = $1 AND owner = $2");
        let query = self.database.query(&sql).bind(id).bind(owner);
        query.fetch_optional(&self.database.reader).await?.as_ref().map(JobRow::read).transpose()
    }

    /// Newest first.
    pub async fn list(&self, owner: &str, filter: Filter) -> Result<Vec<JobRow>> {
        let (name, value) = filter.metadata.unzip();
        let sql = format!(
            "SELECT {COLUMNS} FROM jobs WHERE owner = $1 AND id < $2
            AND ($3 IS NULL OR status = $3) AND ($4 IS NULL OR kind = $4)
            AND ($5 IS NULL OR EXISTS
                (SELECT 1 FROM job_metadata WHERE job = jobs.id AND name = $5 AND value = $6))
            ORDER BY id DESC LIMIT $7"
        );
        let after_every_id = || "g".to_owned();
        let query = (self.database.query(&sql).bind(owner))
            .bind(filter.before.unwrap_or_else(after_every_id))
            .bind(filter.status.map(|status| status.as_str().to_owned()))
            .bind(filter.kind.map(str::to_owned))
            .bind(name)
            .bind(value)
            .bind(filter.limit as i64);
        query.fetch_all(&self.database.reader).await?.iter().map(JobRow::read).collect()
    }

    pub async fn count(&self, status: Status) -> Result<i64> {
        let query = self.database.query("SELECT COUNT(*) FROM jobs WHERE status = $1");
        Ok(query.bind(status.as_str()).fetch_one(&self.database.reader).await?.try_get(0)?)
    }

    /// Ends the job at once, unless it has ended. Its worker's lease stops being valid.
    pub async fn cancel(&self, id: &str) -> Result<()> {
        let sql = "UPDATE jobs SET status = 'canceled', finished_at = @now
            WHERE id = $1 AND status IN ('queued', 'running')";
        let query = self.database.query(sql).bind(id);
        self.database.change(Outlive::PowerCut, query, &[id, ENDED]).await.map(drop)
    }

    /// Removes the job, and the blobs that no other job shares.
    pub async fn delete(&self, id: &str) -> Result<()> {
        let mut transaction = self.database.begin(Outlive::PowerCut).await?;
        self.lock_job(&mut transaction, id).await?;
        let sql = "DELETE FROM artifacts WHERE job = $1 RETURNING blob_id";
        let blobs = self.database.query(sql).bind(id).fetch_all(&mut *transaction).await?;
        let objects = self.release(&mut transaction, &blobs).await?;
        let sql = "DELETE FROM jobs WHERE id = $1";
        self.database.query(sql).bind(id).execute(&mut *transaction).await?;
        self.database.commit(transaction, &[id]).await?;
        self.blobs.discard(objects).await;
        Ok(())
    }

    /// Says whether the job exists.
    pub(super) async fn lock_job(&self, transaction: &mut Transaction, id: &str) -> Result<bool> {
        let query = self.database.query("SELECT id FROM jobs WHERE id = $1 @lock").bind(id);
        Ok(query.fetch_optional(&mut **transaction).await?.is_some())
    }
}
