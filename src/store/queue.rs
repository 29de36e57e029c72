//! Job rows, as workers take and change them.

use std::time::Duration;

use sqlx::Row;

use super::database::Outlive;
use super::job::COLUMNS;
use super::signals::{ENDED, QUEUED};
use super::{Artifact, JobRow, Result, Status, Store};

/// The right to write a job's results. It ends when the job is canceled, deleted or claimed again.
#[derive(Clone, Debug)]
pub struct Lease {
    pub job: String,
    pub attempt: i64,
    /// How long the worker may be silent before it is presumed dead.
    pub term: Duration,
}

/// What a worker could take on now.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// Take the cheapest job up to this cost, rather than the oldest of any cost.
    pub cheapest_up_to: Option<u64>,
    pub free_memory: u64,
    /// Jobs that need more are left to other workers.
    pub total_memory: u64,
    pub max_deaths: i64,
}

/// What a worker has to save.
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub done: u64,
    pub total: u64,
    pub artifacts: Vec<Artifact>,
    /// The next attempt would start further on, so earlier deaths are forgiven.
    pub advanced: bool,
    /// How the job ended, and its outcome as JSON.
    pub end: Option<(Status, String)>,
}

const HELD: &str = "id = $1 AND attempt = $2 AND status = 'running'";

impl Store {
    /// Starts the next job. The oldest is never passed over for a later one that fits the room.
    pub async fn claim(&self, room: Room, term: Duration) -> Result<Option<JobRow>> {
        let next = match room.cheapest_up_to {
            Some(_) => "AND memory <= $2 AND deaths <= $3 ORDER BY cost, id",
            None => "ORDER BY id",
        };
        let sql = format!(
            "UPDATE jobs SET status = 'running', attempt = attempt + 1, lease_until = @now + $1,
                started_at = COALESCE(started_at, @now)
            WHERE memory <= $2 AND deaths <= $3 AND id = (SELECT id FROM jobs
                WHERE status = 'queued' AND memory <= $4 AND cost <= $5 {next} LIMIT 1 @skip_locked)
            RETURNING {COLUMNS}"
        );
        let query = (self.database.query(&sql).bind(term.as_millis() as i64))
            .bind(room.free_memory as i64)
            .bind(room.max_deaths)
            .bind(room.total_memory as i64)
            .bind(room.cheapest_up_to.map_or(i64::MAX, |cost| cost as i64));
        let mut transaction = self.database.begin(Outlive::Process).await?;
        let job =
            query.fetch_all(&mut *transaction).await?.first().map(JobRow::read).transpose()?;
        let topics = job.as_ref().map(|job| job.id.as_str());
        self.database.commit(transaction, topics.as_slice()).await?;
        Ok(job)
    }

    /// Extends the lease, and says whether it is still held.
    pub async fn renew(&self, lease: &Lease) -> Result<bool> {
        let sql = format!("UPDATE jobs SET lease_until = @now + $3 WHERE {HELD}");
        let query = self.database.query(&sql).bind(lease.job.as_str()).bind(lease.attempt);
        self.database.change(Outlive::Process, query.bind(lease.term.as_millis() as i64), &[]).await
    }

    pub async fn is_held(&self, lease: &Lease) -> Result<bool> {
        let query = self.database.query(&format!("SELECT id FROM jobs WHERE {HELD}"));
        let query = query.bind(lease.job.as_str()).bind(lease.attempt);
        Ok(query.fetch_optional(&self.database.reader).await?.is_some())
    }

    /// Saves all of `checkpoint` or, if the lease is no longer held, none of it. Says which.
    pub async fn save(&self, lease: &Lease, checkpoint: Checkpoint) -> Result<bool> {
        let staged = self.stage(checkpoint.artifacts).await?;
        let (status, outcome) = checkpoint.end.unzip();
        let sql = format!(
            "UPDATE jobs SET done = $3, total = $4, revision = revision + 1, deaths = deaths * $5,
                status = $6, outcome = $7, finished_at = CASE WHEN $7 IS NOT NULL THEN @now END
            WHERE {HELD} RETURNING webhook_due"
        );
        let query = (self.database.query(&sql).bind(lease.job.as_str()).bind(lease.attempt))
            .bind(checkpoint.done as i64)
            .bind(checkpoint.total as i64)
            .bind(i64::from(!checkpoint.advanced))
            .bind(status.unwrap_or(Status::Running).as_str())
            .bind(outcome);
        let mut transaction = self.database.begin(Outlive::Process).await?;
        let Some(row) = query.fetch_all(&mut *transaction).await?.pop() else { return Ok(false) };
        let announce = status.is_some() && row.try_get::<Option<i64>, _>(0)?.is_some();
        let replaced = self.make_way(&mut transaction, &lease.job, &staged).await?;
        self.attach(&mut transaction, &lease.job, &staged).await?;
        let topics = [lease.job.as_str(), ENDED];
        self.database.commit(transaction, &topics[..1 + usize::from(announce)]).await?;
        self.blobs.discard(replaced).await;
        Ok(true)
    }

    /// Puts the job back in the queue, with what it has saved.
    pub async fn give_back(&self, lease: &Lease) -> Result<()> {
        let query = self.database.query(&format!("UPDATE jobs SET status = 'queued' WHERE {HELD}"));
        let query = query.bind(lease.job.as_str()).bind(lease.attempt);
        self.database.change(Outlive::Process, query, &[&lease.job, QUEUED]).await.map(drop)
    }

    /// Requeues the jobs of dead workers, or fails them with `outcome` at their `last_death`.
    /// On one machine, call it only before any job starts: every running job counts as dead.
    pub async fn reclaim(&self, last_death: i64, outcome: &str) -> Result<bool> {
        let sql = "UPDATE jobs SET deaths = deaths + 1,
                status = CASE WHEN deaths + 1 < $1 THEN 'queued' ELSE 'failed' END,
                outcome = CASE WHEN deaths + 1 >= $1 THEN $2 END,
                finished_at = CASE WHEN deaths + 1 >= $1 THEN @now END
            WHERE id IN (SELECT id FROM jobs
                WHERE status = 'running' AND (lease_until < @now OR $3 = 0) @skip_locked)";
        let query = self.database.query(sql).bind(last_death).bind(outcome);
        let query = query.bind(i64::from(self.is_shared()));
        self.database.change(Outlive::Process, query, &[QUEUED, ENDED]).await
    }

    /// Takes an ended job whose webhook is due. If it is not settled, it falls due again in `term`.
    pub async fn claim_webhook(&self, term: Duration) -> Result<Option<JobRow>> {
        let sql = format!(
            "UPDATE jobs SET webhook_due = @now + $1, webhook_tries = webhook_tries + 1
            WHERE id = (SELECT id FROM jobs WHERE webhook_due <= @now AND finished_at IS NOT NULL
                AND confirmed = 1 ORDER BY webhook_due LIMIT 1 @skip_locked)
            RETURNING {COLUMNS}"
        );
        let query = self.database.query(&sql).bind(term.as_millis() as i64);
        // Syncing here keeps the ending that is about to be announced.
        let mut transaction = self.database.begin(Outlive::PowerCut).await?;
        let rows = query.fetch_all(&mut *transaction).await?;
        self.database.commit(transaction, &[]).await?;
        rows.first().map(JobRow::read).transpose()
    }

    pub async fn settle_webhook(&self, id: &str, retry_in: Option<Duration>) -> Result<()> {
        let query = self.database.query("UPDATE jobs SET webhook_due = @now + $2 WHERE id = $1");
        let query = query.bind(id).bind(retry_in.map(|delay| delay.as_millis() as i64));
        self.database.change(Outlive::Process, query, &[]).await.map(drop)
    }
}
