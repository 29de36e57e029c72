//! What the operator sets for the HTTP front end.

use std::time::Duration;

use bytesize::ByteSize;

use super::access::Access;
use crate::label_studio::LabelStudioSettings;
use crate::runtime::parse_duration;

#[derive(Clone, clap::Args)]
pub struct ApiSettings {
    /// The largest request
    #[arg(long, default_value = "1 TiB", value_name = "SIZE")]
    #[arg(help_heading = "Limits")]
    pub(super) max_upload: ByteSize,

    /// Give up on a client that sends or takes nothing for this long
    #[arg(long, default_value = "30s", value_name = "DURATION")]
    #[arg(help_heading = "Limits", value_parser = parse_duration)]
    pub(super) stall_timeout: Duration,

    #[command(flatten)]
    pub access: Access,

    #[command(flatten)]
    pub(super) label_studio: LabelStudioSettings,
}
