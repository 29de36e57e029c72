//! The routes of the sample job.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
