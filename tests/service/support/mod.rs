//! A server to test, a client for it, and inputs.

mod client;
mod grains;
mod server;

use std::time::{Duration, Instant};

pub use client::{Form, Reply};
pub use grains::{Grains, read_labels};
pub use server::{Server, Storage, ringcut};

/// Asks until there is an answer. The limit only ends a test that has already failed.
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn id(job: &serde_json::Value) -> &str {
    job["id"].as_str().unwrap_or_else(|| panic!("not a job: {job}"))
}
