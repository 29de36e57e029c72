//! Chores: recovering from crashes, expiring jobs and sweeping up abandoned blobs.

use std::time::{Duration, SystemTime};

use super::{Code, Outcome, Service, delivery};
use crate::store;

/// A job whose worker died this often in a row runs alone, so that the next death has one suspect.
pub const SUSPECT_DEATHS: i64 = 2;
/// A job fails after this many deaths while it ran alone.
const DEATHS_ALONE: i64 = 5;
const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);

/// Call it before any job is accepted or started.
pub async fn start(service: &Service) -> store::Result<()> {
    let is_shared = service.store().is_shared();
    if is_shared {
        every(SECOND, service, |service| async move { reclaim(&service).await });
    } else {
        service.store().drop_unconfirmed().await?;
        reclaim(service).await?;
    }
    if let Some(retention) = service.limits().retention {
        every(retention.clamp(SECOND, MINUTE), service, move |service| async move {
            service.store().expire(retention).await
        });
    }
    // Alone, this process knows that nothing from before its start is still being written.
    let started = SystemTime::now() - SECOND;
    every(HOUR, service, move |service| async move {
        let settled = SystemTime::now() - 6 * HOUR;
        service.store().sweep(if is_shared { settled } else { settled.max(started) }).await
    });
    every(5 * SECOND, service, |service| async move {
        service.open_stacks().close_idle(5 * MINUTE);
        service.store().tidy().await
    });
    tokio::spawn(delivery::deliver(service.clone()));
    Ok(())
}

async fn reclaim(service: &Service) -> store::Result<()> {
    let outcome = Outcome::failed(Code::KeptCrashing.because(format!(
        "The process died {DEATHS_ALONE} times while it ran only this job. \
        It may need more memory than the machine has."
    )));
    let outcome = serde_json::to_string(&outcome).expect("an outcome is JSON");
    if service.store().reclaim(SUSPECT_DEATHS + DEATHS_ALONE, &outcome).await? {
        tracing::warn!("took back the jobs of a worker that died");
    }
    Ok(())
}

fn every<F>(period: Duration, service: &Service, chore: impl Fn(Service) -> F + Send + 'static)
where
    F: Future<Output = store::Result<()>> + Send,
{
    let service = service.clone();
    tokio::spawn(service.stopping().clone().run_until_cancelled_owned(async move {
        loop {
            let doing = chore(service.clone());
            if let Err(error) = doing.await {
                tracing::warn!(%error, "a chore failed");
            }
            tokio::time::sleep(period).await;
        }
    }));
}
