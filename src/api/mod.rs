//! The HTTP front end. Each module's `routes` gives both handlers and their part of the spec.

mod access;
mod body;
mod download;
mod edit;
mod evaluate;
mod fields;
mod form;
mod health;
mod jobs;
mod label_studio;
mod listen;
mod observe;
mod outputs;
mod page;
mod progress;
mod propagate;
mod reply;
mod sample;
mod segment;
mod spec;
mod stack;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn_with_state, map_request_with_state, map_response};
use bytesize::ByteSize;
use tower_http::catch_panic::CatchPanicLayer;
use utoipa_axum::router::OpenApiRouter;

pub use access::Access;
pub use listen::serve;

use crate::jobs::{Service, parse_duration};

type Routes = OpenApiRouter<Service>;

/// For JSON bodies, and for the text fields of a form together.
const TEXT_LIMIT: usize = 16 << 20;

#[derive(Clone, clap::Args)]
#[group(id = "api")]
pub struct Settings {
    /// The largest request
    #[arg(long, default_value = "1 TiB", value_name = "SIZE")]
    #[arg(help_heading = "Limits")]
    max_upload: ByteSize,

    /// Give up on a client that sends or takes nothing for this long
    #[arg(long, default_value = "30s", value_name = "DURATION")]
    #[arg(help_heading = "Limits", value_parser = parse_duration)]
    stall_timeout: Duration,

    #[command(flatten)]
    pub access: Access,

    #[command(flatten)]
    label_studio: label_studio::Settings,
}

/// The whole API.
pub fn router(service: Service, settings: &Settings) -> Router {
    let owned = Routes::new()
        .merge(propagate::routes())
        .merge(stack::routes())
        .merge(segment::routes())
        .merge(sample::routes())
        .merge(evaluate::routes())
        .merge(edit::routes())
        .merge(jobs::routes())
        .merge(progress::routes())
        .merge(outputs::routes())
        .merge(label_studio::routes(settings.label_studio.clone(), settings.access.first_owner()));
    let (router, openapi) = with_health(owned, settings).merge(page::routes()).split_for_parts();
    guard(router.merge(spec::routes(&openapi)), service, settings)
}

/// Only health and metrics, for a process that only works on jobs.
pub fn worker_router(service: Service, settings: &Settings) -> Router {
    guard(with_health(Routes::new(), settings).into(), service, settings)
}

fn with_health(owned: Routes, settings: &Settings) -> Routes {
    let authenticate = from_fn_with_state(Arc::new(settings.access.clone()), access::authenticate);
    owned.merge(health::metrics_route()).route_layer(authenticate).merge(health::routes())
}

/// The last layer sees a request first.
fn guard(router: Router<Service>, service: Service, settings: &Settings) -> Router {
    let access = Arc::new(settings.access.clone());
    let limits = body::Limits { size: settings.max_upload, stall: settings.stall_timeout };
    let router = router
        .layer(DefaultBodyLimit::max(TEXT_LIMIT))
        .layer(CatchPanicLayer::new())
        .layer(map_response(reply::as_problem));
    (access.share_with_origins(router))
        .layer(from_fn_with_state(access, access::check_sender))
        .layer(map_request_with_state(limits, body::watch))
        .layer(from_fn_with_state(service.clone(), observe::observe))
        .with_state(service)
}
