//! The routes of the evaluate job.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
