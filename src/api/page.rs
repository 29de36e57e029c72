//! The web page. Its routes need no API key.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
