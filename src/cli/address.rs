//! Where the service listens.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";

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
