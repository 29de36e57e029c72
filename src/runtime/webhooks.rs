//! Where webhooks may go, and the secret that signs them.

use url::Url;

use super::{ProblemDetails, Result};

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Webhooks")]
pub struct Webhooks {
    /// A host that webhooks may go to, on port 80 or 443 or as HOST:PORT; repeat for more
    #[arg(id = "webhook_hosts", long = "webhook-host", value_name = "HOST")]
    #[arg(value_delimiter = ',', value_parser = parse_host, requires = "secret")]
    hosts: Vec<ListedHost>,

    /// The secret that signs webhooks: whsec_ and at least 24 bytes in base64
    #[arg(long = "webhook-secret", hide_env_values = true)]
    #[arg(value_parser = parse_secret)]
    secret: Option<String>,
}

#[derive(Clone, Debug)]
struct ListedHost {
    host: url::Host,
    port: Option<u16>,
}

fn parse_host(text: &str) -> std::result::Result<ListedHost, String> {
    let with_port = text.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let (host, port) = with_port.map_or((text, None), |(host, port)| (host, Some(port)));
    let host = url::Host::parse(host).map_err(|_| "write HOST or HOST:PORT, with no scheme")?;
    Ok(ListedHost { host, port })
}

fn parse_secret(text: &str) -> std::result::Result<String, String> {
    if text.trim_start_matches("whsec_").len() < 32 || standardwebhooks::Webhook::new(text).is_err()
    {
        return Err("make one with: echo whsec_$(openssl rand -base64 32)".into());
    }
    Ok(text.to_owned())
}

impl Webhooks {
    pub(super) fn has_hosts(&self) -> bool {
        !self.hosts.is_empty()
    }

    pub(super) fn secret(&self) -> &str {
        self.secret.as_deref().unwrap_or_default()
    }

    /// The URL as it will be requested, if it may be.
    pub(super) fn check(&self, url: &str) -> Result<Url> {
        let refuse = |detail: String| ProblemDetails::invalid("webhook", detail);
        let parsed = (Url::parse(url).ok().filter(|_| !url.contains(char::is_control)))
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| refuse(format!("{url:?} is not an http or https URL.")))?;
        let is_its = |listed: &ListedHost| {
            let port =
                if listed.port.is_some() { parsed.port_or_known_default() } else { parsed.port() };
            parsed.host().is_some_and(|host| host == listed.host) && port == listed.port
        };
        if !self.hosts.iter().any(is_its) {
            return Err(refuse(format!(
                "Webhooks may not go to {}. The operator can list it with --webhook-host.",
                &parsed[url::Position::BeforeHost..url::Position::AfterPort]
            )));
        }
        Ok(parsed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_hosts_and_ports_pass() {
        let hosts = ["Lims.example", "hooks.example:9000", "[::1]:443"];
        let webhooks =
            Webhooks { hosts: hosts.map(|host| parse_host(host).unwrap()).into(), secret: None };
        for url in [
            "https://lims.example/a?b",
            "http://LIMS.example:80",
            "http://hooks.example:9000/",
            "https://[::1]/",
        ] {
            assert!(webhooks.check(url).is_ok(), "{url}");
        }
        for url in [
            "https://lims.example.other.example/",
            "https://lims.example@other.example/",
            "https://other.example\\@lims.example/",
            "https://other.example/#@lims.example",
            "https://sub.lims.example/",
            "https://lims.example:8443/",
            "http://hooks.example/",
            "http://[::1]/",
            "ftp://lims.example/",
            "https://lims.example/\0",
            "lims.example",
        ] {
            assert!(webhooks.check(url).is_err(), "{url}");
        }
        assert!(Webhooks::default().check("https://lims.example/").is_err());
    }
}
