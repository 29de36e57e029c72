//! A job's inputs and results.

use std::ops::RangeInclusive;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use sqlx::Row;
use sqlx::any::AnyRow;

use super::blobs::check_room;
use super::database::{Transaction, placeholders};
use super::{Local, Result, Store, new_id};

/// Well under either database's limit on bound values.
pub const ROWS_A_STATEMENT: usize = 200;
const OBJECTS_AT_ONCE: usize = 8;

/// Bytes that a job keeps under a name and a number: its slice, or 0 where there is only one.
#[derive(Clone, Debug)]
pub struct Artifact {
    pub name: &'static str,
    pub part: usize,
    pub content: Bytes,
}

impl Artifact {
    pub fn new(name: &'static str, part: usize, content: impl Into<Bytes>) -> Self {
        Self { name, part, content: content.into() }
    }
}

/// Artifacts that a new job shares with an earlier one, as far as that has them.
#[derive(Clone, Debug)]
pub struct Inheritance {
    pub job: String,
    pub names: Vec<&'static str>,
    pub parts: RangeInclusive<usize>,
}

/// An artifact whose blob is small, or already in the blob store.
pub struct Staged {
    pub name: &'static str,
    pub part: usize,
    pub blob: String,
    pub inline: Option<Bytes>,
}

const SELECT: &str = "SELECT blobs.id, blobs.content, part FROM artifacts
    JOIN blobs ON blobs.id = blob_id WHERE job = $1 AND name = $2";

impl Store {
    pub async fn artifact(&self, job: &str, name: &str, part: usize) -> Result<Option<Bytes>> {
        match self.find(job, name, part).await? {
            Some(row) => self.content(row).await.map(Some),
            None => Ok(None),
        }
    }

    /// An artifact that may be too large for memory.
    pub async fn local_artifact(
        &self,
        job: &str,
        name: &str,
        part: usize,
    ) -> Result<Option<Local>> {
        let Some(row) = self.find(job, name, part).await? else { return Ok(None) };
        match row.try_get::<Option<Vec<u8>>, _>(1)? {
            Some(content) => Ok(Some(Local::Memory(content.into()))),
            None => self.blobs.fetch(&row.try_get::<String, _>(0)?).await.map(Some),
        }
    }

    /// Up to `limit` parts under one name, in order, starting at part `first`.
    pub async fn artifacts(
        &self,
        job: &str,
        name: &str,
        first: usize,
        limit: usize,
    ) -> Result<Vec<(usize, Bytes)>> {
        let query = self.database.query(&format!("{SELECT} AND part >= $3 ORDER BY part LIMIT $4"));
        let query = query.bind(job).bind(name).bind(first as i64).bind(limit as i64);
        stream::iter(query.fetch_all(&self.database.reader).await?)
            .map(|row| async { Ok((row.try_get::<i64, _>(2)? as usize, self.content(row).await?)) })
            .buffered(OBJECTS_AT_ONCE)
            .try_collect()
            .await
    }

    /// The numbers under which a job has artifacts of this name, in order.
    pub async fn parts(&self, job: &str, name: &str) -> Result<Vec<usize>> {
        let sql = "SELECT part FROM artifacts WHERE job = $1 AND name = $2 ORDER BY part";
        let rows = self.database.query(sql).bind(job).bind(name).fetch_all(&self.database.reader);
        rows.await?.iter().map(|row| Ok(row.try_get::<i64, _>(0)? as usize)).collect()
    }

    async fn find(&self, job: &str, name: &str, part: usize) -> Result<Option<AnyRow>> {
        let query = self.database.query(&format!("{SELECT} AND part = $3"));
        let query = query.bind(job).bind(name).bind(part as i64);
        Ok(query.fetch_optional(&self.database.reader).await?)
    }

    async fn content(&self, row: AnyRow) -> Result<Bytes> {
        match row.try_get::<Option<Vec<u8>>, _>(1)? {
            Some(content) => Ok(content.into()),
            None => self.blobs.get(&row.try_get::<String, _>(0)?).await,
        }
    }

    /// Writes the large blobs, each under a new id: no writer can touch another's.
    pub(super) async fn stage(&self, artifacts: Vec<Artifact>) -> Result<Vec<Staged>> {
        let size: usize = artifacts.iter().map(|artifact| artifact.content.len()).sum();
        if size > 0 && !self.blobs.is_remote() {
            check_room(&self.blobs.directory, size as u64)?;
        }
        stream::iter(artifacts)
            .map(|Artifact { name, part, content }| async move {
                let blob = new_id();
                if content.len() <= self.blobs.inline_limit() {
                    return Ok(Staged { name, part, blob, inline: Some(content) });
                }
                self.blobs.put(&blob, content).await?;
                Ok(Staged { name, part, blob, inline: None })
            })
            .buffered(OBJECTS_AT_ONCE)
            .try_collect()
            .await
    }

    pub(super) async fn attach(
        &self,
        transaction: &mut Transaction,
        job: &str,
        staged: &[Staged],
    ) -> Result<()> {
        for batch in staged.chunks(ROWS_A_STATEMENT) {
            let rows = |columns| placeholders(1, batch.len(), columns);
            let mut blobs =
                self.database.query(&format!("INSERT INTO blobs (id, content) VALUES {}", rows(2)));
            let mut artifacts = self.database.query(&format!(
                "INSERT INTO artifacts (job, name, part, blob_id) VALUES {}",
                rows(4)
            ));
            for Staged { name, part, blob, inline } in batch {
                blobs = blobs.bind(blob.as_str()).bind(inline.as_ref().map(|bytes| bytes.to_vec()));
                artifacts = artifacts.bind(job).bind(*name).bind(*part as i64).bind(blob.as_str());
            }
            blobs.execute(&mut **transaction).await?;
            artifacts.execute(&mut **transaction).await?;
        }
        Ok(())
    }

    /// Clears the places that `staged` will take. Returns the objects to discard after the commit.
    pub(super) async fn make_way(
        &self,
        transaction: &mut Transaction,
        job: &str,
        staged: &[Staged],
    ) -> Result<Vec<String>> {
        let mut replaced = Vec::new();
        for batch in staged.chunks(ROWS_A_STATEMENT) {
            let place = |index: usize| {
                format!("(job = $1 AND name = ${} AND part = ${})", 2 * index + 2, 2 * index + 3)
            };
            let places = (0..batch.len()).map(place).collect::<Vec<_>>().join(" OR ");
            let sql = format!("DELETE FROM artifacts WHERE {places} RETURNING blob_id");
            let query = batch.iter().fold(self.database.query(&sql).bind(job), |query, staged| {
                query.bind(staged.name).bind(staged.part as i64)
            });
            replaced.extend(query.fetch_all(&mut **transaction).await?);
        }
        self.release(transaction, &replaced).await
    }

    /// Deletes those of the blobs that no artifact points at. Returns the objects among them.
    pub(super) async fn release(
        &self,
        transaction: &mut Transaction,
        blob_ids: &[AnyRow],
    ) -> Result<Vec<String>> {
        let mut objects = Vec::new();
        for batch in blob_ids.chunks(ROWS_A_STATEMENT) {
            let mut query = self.database.query(&format!(
                "DELETE FROM blobs WHERE id IN {}
                AND NOT EXISTS (SELECT 1 FROM artifacts WHERE blob_id = blobs.id)
                RETURNING CASE WHEN content IS NULL THEN id END",
                placeholders(1, 1, batch.len())
            ));
            for row in batch {
                query = query.bind(row.try_get::<String, _>(0)?);
            }
            for row in query.fetch_all(&mut **transaction).await? {
                objects.extend(row.try_get::<Option<String>, _>(0)?);
            }
        }
        Ok(objects)
    }

    /// Says whether the earlier job still exists. It is locked against deletion until the commit.
    pub(super) async fn inherit(
        &self,
        transaction: &mut Transaction,
        job: &str,
        from: &Inheritance,
    ) -> Result<bool> {
        if !self.lock_job(transaction, &from.job).await? {
            return Ok(false);
        }
        let query = self.database.query(&format!(
            "INSERT INTO artifacts (job, name, part, blob_id)
            SELECT $1, name, part, blob_id FROM artifacts
            WHERE job = $2 AND part BETWEEN $3 AND $4 AND name IN {} ON CONFLICT DO NOTHING",
            placeholders(5, 1, from.names.len())
        ));
        let [first, last] =
            [from.parts.start(), from.parts.end()].map(|&part| part.try_into().unwrap_or(i64::MAX));
        let query = query.bind(job).bind(from.job.as_str()).bind(first).bind(last);
        let query = from.names.iter().fold(query, |query, name| query.bind(*name));
        query.execute(&mut **transaction).await?;
        Ok(true)
    }
}
