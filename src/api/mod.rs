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
mod range;
mod reply;
mod sample;
mod segment;
mod settings;
mod spec;
mod stack;

use std::sync::Arc;

pub use access::Access;
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn_with_state, map_request_with_state, map_response};
pub use listen::serve;
pub use settings::ApiSettings;
use tower_http::catch_panic::CatchPanicLayer;
use utoipa_axum::router::OpenApiRouter;

use crate::label_studio::Backend;
use crate::runtime::Service;

type Routes = OpenApiRouter<Service>;

/// The whole API.
pub fn router(service: Service, settings: &ApiSettings) -> Router {
    let backend = Backend::new(settings.label_studio.clone(), settings.access.first_owner());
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
        .merge(label_studio::routes(backend));
    let (router, openapi) = with_health(owned, settings).merge(page::routes()).split_for_parts();
    guard(router.merge(spec::routes(&openapi)), service, settings)
}

/// Only health and metrics, for a process that only works on jobs.
pub fn worker_router(service: Service, settings: &ApiSettings) -> Router {
    guard(with_health(Routes::new(), settings).into(), service, settings)
}

fn with_health(owned: Routes, settings: &ApiSettings) -> Routes {
    let authenticate = from_fn_with_state(Arc::new(settings.access.clone()), access::authenticate);
    owned.merge(health::metrics_route()).route_layer(authenticate).merge(health::routes())
}

/// The last layer sees a request first.
fn guard(router: Router<Service>, service: Service, settings: &ApiSettings) -> Router {
    let access = Arc::new(settings.access.clone());
    let limits = body::BodyLimits { size: settings.max_upload, stall: settings.stall_timeout };
    let router = router
        .layer(DefaultBodyLimit::max(body::TEXT_LIMIT))
        .layer(CatchPanicLayer::new())
        .layer(map_response(reply::as_problem));
    (access.share_with_origins(router))
        .layer(from_fn_with_state(access, access::check_sender))
        .layer(map_request_with_state(limits, body::watch))
        .layer(from_fn_with_state(service.clone(), observe::observe))
        .with_state(service)
}
