//! A health check for containers, whose image has no curl.

use std::time::Duration;

use anyhow::Context;

use super::address::{DEFAULT_ADDRESS, local_url};

#[derive(clap::Args)]
pub struct ProbeArgs {
    /// The address that the service or worker listens on
    #[arg(long, default_value = DEFAULT_ADDRESS, value_name = "HOST:PORT")]
    listen: String,
}

pub async fn run(args: ProbeArgs) -> anyhow::Result<()> {
    let address = tokio::net::lookup_host(&args.listen).await?.next().context("no such host")?;
    let client = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(5));
    let request = client.tls_certs_only([]).build()?.get(format!("{}/readyz", local_url(address)));
    request.send().await?.error_for_status()?;
    Ok(())
}
