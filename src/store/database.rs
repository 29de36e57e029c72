//! Connections, transactions, and the few places where SQLite and PostgreSQL differ.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use sqlx::any::{AnyArguments, AnyPoolOptions};
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{Any, AnyPool, AssertSqlSafe, Connection, Executor, Row, SqlSafeStr};
use tokio::task::JoinSet;

use super::signals::{self, Signals};
use super::{Location, Result};

pub type Transaction = sqlx::Transaction<'static, Any>;
pub type Query = sqlx::query::Query<'static, Any, AnyArguments>;

/// Add to the end, and never change one. `sqlx::migrate!` would find them, but its macro crate
/// compiles SQLite, TLS and both drivers a second time.
const MIGRATIONS: &[(&str, &str)] = &[
    ("jobs", include_str!("migrations/0001_jobs.sql")),
    ("typed state", include_str!("migrations/0002_typed_state.sql")),
];

/// What a commit must outlive. PostgreSQL syncs every commit.
#[derive(Clone, Copy)]
pub enum Outlive {
    /// The death of the process. After a power cut the write may be gone, along with all later
    /// ones, so this is for work that can be done again.
    Process,
    PowerCut,
}

enum SqlDialect {
    Sqlite { _lock: File, is_temporary: bool },
    Postgres { _listener: JoinSet<()> },
}

pub struct Database {
    pub reader: AnyPool,
    writer: AnyPool,
    pub signals: Arc<Signals>,
    dialect: SqlDialect,
}

impl Database {
    pub async fn open(location: &Location) -> anyhow::Result<Self> {
        sqlx::any::install_default_drivers();
        let database = match &location.database {
            Some(url) => Self::postgres(url).await.context("cannot connect to --database")?,
            None => Self::sqlite(&location.data_dir, location.is_temporary).await?,
        };
        let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, sql), version)| {
            Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
        });
        Migrator::with_migrations(migrations.collect())
            .run(&database.writer)
            .await
            .context("cannot update the schema; was it written by a newer ringcut?")?;
        Ok(database)
    }

    async fn sqlite(directory: &Path, is_temporary: bool) -> anyhow::Result<Self> {
        let lock = File::create(directory.join("lock"))
            .with_context(|| format!("cannot write in {}", directory.display()))?;
        if lock.try_lock().is_err() {
            bail!("another ringcut uses {}; give this one its own --data-dir", directory.display());
        }
        let file = url::Url::from_file_path(std::path::absolute(directory.join("jobs.sqlite"))?)
            .map_err(|()| anyhow::anyhow!("{} is not a usable path", directory.display()))?;
        let url = format!("sqlite://{}?mode=rwc", file.path());
        // Each connection has a thread. Opened later, it could inherit a long job's low priority.
        let pool = |connections, pragmas: &str| {
            let syncing = if is_temporary { "OFF" } else { "FULL" };
            let pragmas = format!("PRAGMA synchronous = {syncing}; {pragmas}");
            AnyPoolOptions::new()
                .max_connections(connections)
                .min_connections(connections)
                .test_before_acquire(false)
                .idle_timeout(None)
                .max_lifetime(None)
                .after_connect(move |connection, _| {
                    let pragmas = AssertSqlSafe(pragmas.clone());
                    Box::pin(async move { connection.execute(pragmas).await.map(drop) })
                })
                .connect(&url)
        };
        // One connection writes, so that writers queue in order instead of sleeping on a lock.
        let pragmas = "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
            PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864";
        let writer = pool(1, pragmas).await?;
        let reader = pool(4, "PRAGMA query_only = ON").await?;
        Ok(Self {
            reader,
            writer,
            signals: Arc::default(),
            dialect: SqlDialect::Sqlite { _lock: lock, is_temporary },
        })
    }

    async fn postgres(url: &str) -> anyhow::Result<Self> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            bail!("the URL must start with postgres://");
        }
        // The pool would retry until its time is up, and then report only that.
        sqlx::PgConnection::connect(url).await?.close().await?;
        // A process that freezes inside a transaction must not keep its job's row locked.
        let settings = "SET idle_in_transaction_session_timeout = '10s';
            SET client_min_messages = warning";
        let pool = AnyPoolOptions::new()
            .max_connections(8)
            .acquire_timeout(Duration::from_secs(10))
            .after_connect(move |connection, _| {
                Box::pin(async move { connection.execute(settings).await.map(drop) })
            })
            .connect(url)
            .await?;
        let signals = Arc::<Signals>::default();
        let mut listener = JoinSet::new();
        listener.spawn(signals::relay(url.to_owned(), signals.clone()));
        let dialect = SqlDialect::Postgres { _listener: listener };
        Ok(Self { reader: pool.clone(), writer: pool, signals, dialect })
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.dialect, SqlDialect::Postgres { .. })
    }

    /// A query in which `@now`, `@lock` and `@skip_locked` stand for this dialect's words.
    /// Values are always bound, never written into `sql`.
    pub fn query(&self, sql: &str) -> Query {
        let (now, lock, skip_locked) = match self.dialect {
            SqlDialect::Sqlite { .. } => ("CAST(unixepoch('subsec') * 1000 AS BIGINT)", "", ""),
            SqlDialect::Postgres { .. } => (
                "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)",
                "FOR UPDATE",
                "FOR UPDATE SKIP LOCKED",
            ),
        };
        let sql = sql.replace("@now", now).replace("@lock", lock);
        sqlx::query(AssertSqlSafe(sql.replace("@skip_locked", skip_locked)))
    }

    pub async fn begin(&self, outlive: Outlive) -> Result<Transaction> {
        let statement = match (&self.dialect, outlive) {
            (SqlDialect::Postgres { .. }, _) => "BEGIN",
            (SqlDialect::Sqlite { is_temporary: true, .. }, _) => "BEGIN IMMEDIATE",
            (_, Outlive::Process) => "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
            (_, Outlive::PowerCut) => "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
        };
        Ok(self.writer.begin_with(statement).await?)
    }

    /// Commits, and wakes whoever watches one of `topics`, in any process.
    pub async fn commit(&self, mut transaction: Transaction, topics: &[&str]) -> Result<()> {
        if self.is_shared() {
            for topic in topics {
                let notify = self.query("SELECT CAST(pg_notify($1, $2) AS TEXT)");
                notify.bind(signals::CHANNEL).bind(*topic).execute(&mut *transaction).await?;
            }
        }
        transaction.commit().await?;
        topics.iter().for_each(|topic| self.signals.raise(topic));
        Ok(())
    }

    /// Runs one statement as a transaction, and says whether it changed a row.
    pub async fn change(&self, outlive: Outlive, query: Query, topics: &[&str]) -> Result<bool> {
        let mut transaction = self.begin(outlive).await?;
        let changed = query.execute(&mut *transaction).await?.rows_affected() > 0;
        self.commit(transaction, if changed { topics } else { &[] }).await?;
        Ok(changed)
    }

    /// This database's own id, once it has one.
    pub async fn installation(&self) -> Result<Option<String>> {
        let row = self.query("SELECT id FROM installation").fetch_optional(&self.reader).await?;
        Ok(row.map(|row| row.try_get(0)).transpose()?)
    }

    /// Returns `proposed`, unless another process was first.
    pub async fn name_installation(&self, proposed: &str) -> Result<String> {
        let sql = "INSERT INTO installation (only_row, id) VALUES (1, $1) ON CONFLICT DO NOTHING";
        self.change(Outlive::PowerCut, self.query(sql).bind(proposed), &[]).await?;
        Ok(self.installation().await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// Gives SQLite's free pages back to the disk, and moves its log into the main file so that
    /// no job's commit has to.
    pub async fn tidy(&self) -> Result<()> {
        if !self.is_shared() {
            self.writer.execute("PRAGMA incremental_vacuum(4000)").await?;
            self.reader.execute("PRAGMA wal_checkpoint(PASSIVE)").await?;
        }
        Ok(())
    }

    pub async fn close(&self) {
        self.reader.close().await;
        self.writer.close().await;
    }
}

/// `($1, $2), ($3, $4)` for two rows of two columns that start at `first` = 1.
pub fn placeholders(first: usize, rows: usize, columns: usize) -> String {
    let row = |row| {
        let cells = (0..columns).map(|column| format!("${}", first + row * columns + column));
        format!("({})", cells.collect::<Vec<_>>().join(", "))
    };
    (0..rows).map(row).collect::<Vec<_>>().join(", ")
}
