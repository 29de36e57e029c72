//! The routes of the edit job.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
