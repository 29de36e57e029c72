//! Tells clients that their jobs ended, as the Standard Webhooks specification says.

use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode};
use tokio::task::JoinSet;
use url::Url;

use super::{Job, Problem, Record, Result, Service};
use crate::store::JobRow;

const TIMEOUT: Duration = Duration::from_secs(15);
const AT_ONCE: usize = 16;
/// The waits between tries, in seconds: about three days in all.
const RETRIES: [u64; 11] = [1, 5, 30, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];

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
    /// The URL as it will be requested, if it may be.
    pub(super) fn check(&self, url: &str) -> Result<Url> {
        let refuse = |detail: String| Problem::invalid("webhook", detail);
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

/// Sends the webhooks that fall due, until the service stops.
pub async fn deliver(service: Service) {
    if service.webhooks().hosts.is_empty() {
        return;
    }
    let client = Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT);
    let client = match client.no_proxy().build() {
        Ok(client) => client,
        Err(error) => return tracing::error!(%error, "cannot send webhooks"),
    };
    let mut watch = service.store().watch_webhooks();
    let mut tries = JoinSet::new();
    while !service.stopping().is_cancelled() {
        while tries.try_join_next().is_some() {}
        if tries.len() == AT_ONCE {
            tries.join_next().await;
        }
        match service.store().claim_webhook(TIMEOUT + Duration::from_secs(5)).await {
            Ok(Some(row)) => drop(tries.spawn(try_once(service.clone(), client.clone(), row))),
            Ok(None) | Err(_) => watch.changed().await,
        }
    }
}

async fn try_once(service: Service, client: Client, row: JobRow) {
    let (id, tries) = (row.id.clone(), row.webhook_tries as usize);
    let (result, retry_in) = match post(&service, &client, row).await {
        Ok(status) if status.is_success() => ("delivered", None),
        Ok(StatusCode::GONE) => ("abandoned", None),
        answer => {
            tracing::warn!(job_id = %id, ?answer, "a webhook was not delivered");
            let wait = RETRIES.get(tries - 1).map(|&seconds| Duration::from_secs(seconds));
            (if wait.is_some() { "deferred" } else { "abandoned" }, wait)
        }
    };
    service.metrics().count_webhook(result);
    if let Err(error) = service.store().settle_webhook(&id, retry_in).await {
        tracing::warn!(job_id = %id, %error, "a webhook will be sent again");
    }
}

async fn post(service: &Service, client: &Client, row: JobRow) -> anyhow::Result<StatusCode> {
    // The list may have changed since the job was accepted.
    let url = service.webhooks().check(row.webhook.as_deref().unwrap_or_default())?;
    let job = Job::of(Record::read(row)?)?;
    let event = format!("job.{}", job.status.as_str());
    let body = serde_json::json!({"type": event, "timestamp": job.finished_at, "data": job});
    let (id, now, body) = (format!("msg_{}", job.id), jiff::Timestamp::now(), body.to_string());
    let secret = service.webhooks().secret.as_deref().unwrap_or_default();
    let signer = standardwebhooks::Webhook::new(secret)?;
    let request = (client.post(url).header(CONTENT_TYPE, "application/json"))
        .header("webhook-signature", signer.sign(&id, now.as_second(), body.as_bytes())?)
        .header("webhook-timestamp", now.as_second())
        .header("webhook-id", id);
    Ok(request.body(body).send().await.map_err(reqwest::Error::without_url)?.status())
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
