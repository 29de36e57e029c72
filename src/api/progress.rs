//! A job's progress as server-sent events.

use axum::extract::Path;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::{StreamExt, stream};
use utoipa_axum::routes;

use super::Routes;
use crate::runtime::{Caller, Job, Result};
use crate::store::{Status, Watch};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(follow_job))
}

/// Follow a job's progress
///
/// Each event's data is the job. One is sent at once, then one for each change. The stream closes
/// after the job has ended.
#[utoipa::path(get, path = "/v1/jobs/{id}/progress", tag = "jobs", params(("id" = String, Path)),
    responses((status = 200, description = "Server-sent events", content_type = "text/event-stream")))]
async fn follow_job(caller: Caller, Path(id): Path<String>) -> Result<Response> {
    caller.service.record(&caller.owner, &id).await?;
    let stopping = caller.service.stopping().clone().cancelled_owned();
    let follower =
        Follower { watch: caller.service.store().watch_job(&id), caller, id, sent: None };
    let jobs = stream::unfold(follower, |mut follower| async {
        follower.next().await.map(|job| (Event::default().json_data(job), follower))
    });
    Ok(Sse::new(jobs.take_until(stopping)).keep_alive(KeepAlive::default()).into_response())
}

struct Follower {
    caller: Caller,
    id: String,
    watch: Watch,
    sent: Option<(Status, i64)>,
}

impl Follower {
    async fn next(&mut self) -> Option<Job> {
        if self.sent.is_some_and(|(status, _)| status.has_ended()) {
            return None;
        }
        loop {
            let record = self.caller.service.record(&self.caller.owner, &self.id).await.ok()?;
            let state = Some((record.row.status, record.row.revision));
            if std::mem::replace(&mut self.sent, state) != state {
                return self.caller.service.show(record).ok();
            }
            self.watch.changed().await;
        }
    }
}
