//! Drives the real binary, as its users do.
//!
//! With `RINGCUT_TEST_DATABASE` (a PostgreSQL URL) and `RINGCUT_TEST_BLOBS` (an S3 URL) the same
//! tests run on those back ends, and `--include-ignored` adds the ones that need several processes.

mod support;

mod access;
mod accidents;
mod cli;
mod cluster;
mod corrections;
mod downloads;
mod edit;
mod evaluate;
mod exports;
mod jobs;
mod label_studio;
mod openapi;
mod page;
mod propagate;
mod recovery;
mod refusals;
mod revise;
mod sample;
mod segment;
mod uncertainty;
mod webhooks;
