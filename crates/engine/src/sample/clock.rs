//! The two reasons to stop early.

use std::time::Instant;

use crate::{Cancel, Canceled};

/// Time is up, or the work was canceled.
pub struct OutOfTime;

#[derive(Clone)]
pub struct Clock {
    started: Instant,
    max_seconds: f64,
    cancel: Cancel,
}

impl Clock {
    pub fn start(max_seconds: f64, cancel: &Cancel) -> Self {
        Self { started: Instant::now(), max_seconds, cancel: cancel.clone() }
    }

    /// A clock that only cancellation stops.
    pub fn unlimited(&self) -> Self {
        Self { max_seconds: f64::INFINITY, ..self.clone() }
    }

    /// The share of the time limit that is used.
    pub fn used(&self) -> f64 {
        self.started.elapsed().as_secs_f64() / self.max_seconds
    }

    pub fn is_out(&self) -> bool {
        self.cancel.is_raised() || self.used() >= 1.0
    }

    pub fn tick(&self) -> Result<(), OutOfTime> {
        if self.is_out() { Err(OutOfTime) } else { Ok(()) }
    }

    pub fn check(&self) -> Result<(), Canceled> {
        self.cancel.check()
    }
}
