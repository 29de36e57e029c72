//! Drives the real binary, as its users do.
//!
//! With `RINGCUT_TEST_DATABASE` (a PostgreSQL URL) and `RINGCUT_TEST_BLOBS` (an S3 URL) the same
//! tests run on those back ends, and `--include-ignored` adds the ones that need several processes.

mod support;

mod evaluate;
mod exports;
mod label_studio;
mod openapi;
mod page;
mod propagate;
mod sample;
mod segment;
