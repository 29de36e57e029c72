//! A machine-learning backend for Label Studio.

use super::Routes;

#[derive(Clone, clap::Args)]
#[group(id = "label_studio")]
#[command(next_help_heading = "Label Studio")]
pub struct Settings {}

pub fn routes(_settings: Settings) -> Routes {
    Routes::new()
}
