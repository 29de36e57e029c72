//! Tells clients that their jobs ended, as the Standard Webhooks specification says.

use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode};
use tokio::task::JoinSet;

use super::{Record, Service};
use crate::store::JobRow;

const TIMEOUT: Duration = Duration::from_secs(15);
const AT_ONCE: usize = 16;
/// The waits between tries, in seconds: about three days in all.
const RETRIES: [u64; 11] = [1, 5, 30, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];

/// Sends the webhooks that fall due, until the service stops.
pub async fn deliver(service: Service) {
    if !service.webhooks().has_hosts() {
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
    let job = service.show(Record::read(row)?)?;
    let event = format!("job.{}", job.status.as_str());
    let body = serde_json::json!({"type": event, "timestamp": job.finished_at, "data": job});
    let (id, now, body) = (format!("msg_{}", job.id), jiff::Timestamp::now(), body.to_string());
    let secret = service.webhooks().secret();
    let signer = standardwebhooks::Webhook::new(secret)?;
    let request = (client.post(url).header(CONTENT_TYPE, "application/json"))
        .header("webhook-signature", signer.sign(&id, now.as_second(), body.as_bytes())?)
        .header("webhook-timestamp", now.as_second())
        .header("webhook-id", id);
    Ok(request.body(body).send().await.map_err(reqwest::Error::without_url)?.status())
}
