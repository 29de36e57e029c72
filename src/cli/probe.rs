//! A health check for containers, whose image has no curl.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::Context;

use super::serve::DEFAULT_ADDRESS;

#[derive(clap::Args)]
pub struct Args {
    /// The address that the service or worker listens on
    #[arg(long, default_value = DEFAULT_ADDRESS, value_name = "HOST:PORT")]
    listen: String,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let address = tokio::net::lookup_host(&args.listen).await?.next().context("no such host")?;
    let client = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(5));
    let request = client.tls_certs_only([]).build()?.get(format!("{}/readyz", local_url(address)));
    request.send().await?.error_for_status()?;
    Ok(())
}

/// How this machine reaches a service that listens on `address`.
pub fn local_url(mut address: SocketAddr) -> String {
    match address {
        SocketAddr::V4(_) if address.ip().is_unspecified() => {
            address.set_ip(Ipv4Addr::LOCALHOST.into())
        }
        SocketAddr::V6(_) if address.ip().is_unspecified() => {
            address.set_ip(Ipv6Addr::LOCALHOST.into())
        }
        _ => {}
    }
    format!("http://{address}")
}
