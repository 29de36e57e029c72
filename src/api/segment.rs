//! The routes of the segment job.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
