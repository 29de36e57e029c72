//! The routes of Label Studio's protocol for machine-learning backends.

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Extension, Json};
use serde_json::{Value, json};

use super::Routes;
use crate::label_studio::{Backend, Predict, Setup};
use crate::runtime::{Caller, Result};

pub fn routes(backend: Backend) -> Routes {
    Routes::new()
        .route("/label-studio/health", get(check_health))
        .route("/label-studio/setup", post(set_up))
        .route("/label-studio/predict", post(predict))
        // The model's version is read from the annotations, so news of them is not needed.
        .route("/label-studio/webhook", post(|_: Json<Value>| async { Json(json!({})) }))
        .layer(Extension(Arc::new(backend)))
}

async fn check_health(caller: Caller, backend: Extension<Arc<Backend>>) -> Result<Json<Value>> {
    backend.check_health(&caller).map(Json)
}

async fn set_up(
    caller: Caller,
    backend: Extension<Arc<Backend>>,
    Json(request): Json<Setup>,
) -> Result<Json<Value>> {
    backend.set_up(&caller, request).await.map(Json)
}

async fn predict(
    caller: Caller,
    backend: Extension<Arc<Backend>>,
    Json(request): Json<Predict>,
) -> Result<Json<Value>> {
    backend.predict(caller, request).await.map(Json)
}
