//! Adds a job, so that it outlives a power cut once the call has returned.

use std::collections::BTreeMap;

use sqlx::Row;

use super::artifacts::Staged;
use super::database::Outlive;
use super::signals::QUEUED;
use super::{Artifact, Inheritance, Local, Result, Spool, Status, Store, new_id};

pub struct NewJob {
    pub owner: String,
    pub kind: &'static str,
    pub description: String,
    /// The steps that its progress counts.
    pub total: u64,
    /// Orders small jobs: roughly, the pixels to be worked through.
    pub cost: u64,
    /// The bytes that it needs while it runs.
    pub memory: u64,
    pub idempotency: Option<Idempotency>,
    pub metadata: BTreeMap<String, String>,
    pub webhook: Option<String>,
    pub artifacts: Vec<Artifact>,
    pub inherits: Vec<Inheritance>,
}

/// The client's key for a request, and a digest of that request.
#[derive(Clone, Debug)]
pub struct Idempotency {
    pub key: String,
    pub fingerprint: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Submitted {
    /// The id of the new job, or of the one that an earlier try made.
    Job(String),
    /// The key was used with another request.
    KeyReused,
    QueueFull,
    /// A job to inherit from was deleted meanwhile.
    ParentGone,
}

impl Store {
    /// Whether the queue has room now, or `key` is that of a job which needs no more.
    pub async fn has_place(&self, owner: &str, key: Option<&str>, limit: usize) -> Result<bool> {
        let sql = "SELECT 1 WHERE (SELECT COUNT(*) FROM jobs WHERE status = 'queued') < $3
            OR EXISTS (SELECT 1 FROM jobs WHERE owner = $1 AND idempotency_key = $2)";
        let query = self.database.query(sql).bind(owner).bind(key.map(str::to_owned));
        Ok(query.bind(limit as i64).fetch_optional(&self.database.reader).await?.is_some())
    }

    /// What an earlier request with this key came to, if there was one.
    pub async fn replay(&self, owner: &str, retry: &Idempotency) -> Result<Option<Submitted>> {
        let sql = "SELECT id, fingerprint, confirmed FROM jobs
            WHERE owner = $1 AND idempotency_key = $2";
        loop {
            let query = self.database.query(sql).bind(owner).bind(retry.key.as_str());
            let Some(row) = query.fetch_optional(&self.database.reader).await? else {
                return Ok(None);
            };
            let id: String = row.try_get(0)?;
            if row.try_get::<String, _>(1)? != retry.fingerprint {
                return Ok(Some(Submitted::KeyReused));
            }
            if row.try_get::<i64, _>(2)? != 0 {
                return Ok(Some(Submitted::Job(id)));
            }
            self.watch_job(&id).changed().await;
        }
    }

    /// Queues `job`, with the spooled files as its artifact `(name, part)`. Run it to its end.
    ///
    /// On one machine the job starts while its files are still being synced, and is confirmed
    /// after that. An unconfirmed job was never acknowledged, and is dropped at the next start.
    pub async fn submit(
        &self,
        mut job: NewJob,
        (name, part, mut files): (&'static str, usize, Spool),
        queue_limit: usize,
    ) -> Result<Submitted> {
        let mut staged = self.stage(std::mem::take(&mut job.artifacts)).await?;
        let inline = match files.content().await? {
            Local::Memory(content) => Some(content),
            _ => None,
        };
        if files.size() > 0 {
            staged.push(Staged { name, part, blob: files.id.clone(), inline });
        }
        let mut syncing = None;
        match files.file {
            None => {}
            Some((_, path)) if self.blobs.is_remote() => {
                self.blobs.upload(&files.id, &path).await?
            }
            Some((file, mut path)) => {
                // A commit that fails may still have happened, so only the sweep may judge then.
                path.disable_cleanup(true);
                let sync = self.blobs.sync(file);
                if self.is_shared() { sync.await? } else { syncing = Some(tokio::spawn(sync)) }
            }
        }

        let id = new_id();
        let submitted = self.insert(&id, &job, &staged, syncing.is_none(), queue_limit).await?;
        if submitted != Submitted::Job(id.clone()) {
            let objects = staged.into_iter().filter(|staged| staged.inline.is_none());
            self.blobs.discard(objects.map(|staged| staged.blob).collect()).await;
        } else if let Some(syncing) = syncing {
            let confirmed = async {
                syncing.await.map_err(std::io::Error::other)??;
                let query = self.database.query("UPDATE jobs SET confirmed = 1 WHERE id = $1");
                self.database.change(Outlive::PowerCut, query.bind(id.as_str()), &[&id]).await
            };
            if let Err(error) = confirmed.await {
                self.delete(&id).await?;
                return Err(error);
            }
        }
        Ok(submitted)
    }

    async fn insert(
        &self,
        id: &str,
        job: &NewJob,
        staged: &[Staged],
        confirmed: bool,
        queue_limit: usize,
    ) -> Result<Submitted> {
        let outlive = if confirmed { Outlive::PowerCut } else { Outlive::Process };
        let mut transaction = self.database.begin(outlive).await?;
        let sql = "INSERT INTO jobs (id, owner, kind, status, confirmed, created_at, total, cost,
                memory, idempotency_key, fingerprint, webhook, webhook_due, description)
            SELECT $1, $2, $3, $4, $5, @now, $6, $7, $8, $9, $10, $11, $12, $13
            WHERE (SELECT COUNT(*) FROM jobs WHERE status = $4) < $14 ON CONFLICT DO NOTHING";
        let retry = job.idempotency.clone();
        let (key, fingerprint) = retry.map(|retry| (retry.key, retry.fingerprint)).unzip();
        let query = (self.database.query(sql).bind(id).bind(job.owner.as_str()).bind(job.kind))
            .bind(Status::Queued.as_str())
            .bind(i64::from(confirmed))
            .bind(job.total as i64)
            .bind(job.cost as i64)
            .bind(job.memory as i64)
            .bind(key)
            .bind(fingerprint)
            .bind(job.webhook.clone())
            .bind(job.webhook.as_ref().map(|_| 0_i64))
            .bind(job.description.as_str())
            .bind(queue_limit as i64);
        if query.execute(&mut *transaction).await?.rows_affected() == 0 {
            transaction.rollback().await?;
            let Some(retry) = &job.idempotency else { return Ok(Submitted::QueueFull) };
            return Ok(self.replay(&job.owner, retry).await?.unwrap_or(Submitted::QueueFull));
        }
        for (name, value) in &job.metadata {
            let sql = "INSERT INTO job_metadata (job, name, value) VALUES ($1, $2, $3)";
            let query = self.database.query(sql).bind(id).bind(name.as_str()).bind(value.as_str());
            query.execute(&mut *transaction).await?;
        }
        self.attach(&mut transaction, id, staged).await?;
        for from in &job.inherits {
            if !self.inherit(&mut transaction, id, from).await? {
                return Ok(Submitted::ParentGone);
            }
        }
        self.database.commit(transaction, &[QUEUED]).await?;
        Ok(Submitted::Job(id.to_owned()))
    }
}
