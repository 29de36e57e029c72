-- One schema for SQLite and PostgreSQL. Times are milliseconds since 1970, by the database's clock.

CREATE TABLE installation (
    only_row BIGINT PRIMARY KEY,
    id TEXT NOT NULL
);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    confirmed BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    started_at BIGINT,
    finished_at BIGINT,
    done BIGINT NOT NULL DEFAULT 0,
    total BIGINT NOT NULL,
    revision BIGINT NOT NULL DEFAULT 0,
    cost BIGINT NOT NULL,
    memory BIGINT NOT NULL,
    attempt BIGINT NOT NULL DEFAULT 0,
    deaths BIGINT NOT NULL DEFAULT 0,
    lease_until BIGINT,
    idempotency_key TEXT,
    fingerprint TEXT,
    webhook TEXT,
    webhook_due BIGINT,
    webhook_tries BIGINT NOT NULL DEFAULT 0,
    outcome TEXT,
    description TEXT NOT NULL
);
CREATE INDEX jobs_by_owner ON jobs (owner, id);
CREATE INDEX jobs_by_status ON jobs (status, id);
CREATE UNIQUE INDEX jobs_by_key ON jobs (owner, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX jobs_to_announce ON jobs (webhook_due) WHERE webhook_due IS NOT NULL;

CREATE TABLE job_metadata (
    job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (job, name)
);

-- A blob without content is an object of that id in the blob store.
CREATE TABLE blobs (
    id TEXT PRIMARY KEY,
    content BYTEA
);

-- Jobs share blobs: a revision points at the inputs and slices of the job that it revises.
CREATE TABLE artifacts (
    job TEXT NOT NULL REFERENCES jobs (id),
    name TEXT NOT NULL,
    part BIGINT NOT NULL,
    blob_id TEXT NOT NULL REFERENCES blobs (id),
    PRIMARY KEY (job, name, part)
);
CREATE INDEX artifacts_by_blob ON artifacts (blob_id);
