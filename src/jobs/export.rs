//! Files made from a job's whole stack of labels.

use super::Output;

pub(super) fn outputs() -> Vec<Output> {
    Vec::new()
}
