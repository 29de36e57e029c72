//! A machine-learning backend for Label Studio, whose protocol these routes follow.
//!
//! It keeps no state of its own. [`Studio`] asks Label Studio for tasks, annotations and images,
//! and the work is done by ordinary jobs, which are found again by their metadata.

mod clicks;
mod config;
mod following;
mod regions;
mod simplify;
mod studio;
mod work;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use self::config::Config;
use self::studio::{Studio, Task};
use self::work::Work;
use super::Routes;
use super::access::Caller;
use crate::jobs::{Code, Owner, Problem, Result};

#[derive(Clone, clap::Args)]
#[group(id = "label_studio")]
#[command(next_help_heading = "Label Studio")]
pub struct Settings {
    /// Serve /label-studio to the Label Studio at this address, the only one that images come from
    #[arg(long, value_name = "URL", requires = "label_studio_token")]
    label_studio_url: Option<Url>,

    /// A personal or legacy access token of that Label Studio
    #[arg(long, value_name = "TOKEN", requires = "label_studio_url", hide_env_values = true)]
    label_studio_token: Option<String>,
}

struct Backend {
    settings: Settings,
    /// The token opens all of Label Studio's images, so only one owner may make use of it.
    owner: Owner,
}

impl Backend {
    fn admit(&self, caller: &Caller) -> Result<(&Url, &str)> {
        let Settings { label_studio_url: Some(url), label_studio_token: Some(token) } =
            &self.settings
        else {
            let detail = "Start ringcut with --label-studio-url and --label-studio-token.";
            return Err(Code::NotFound.because(detail));
        };
        if caller.owner != self.owner {
            return Err(Code::Unauthorized.because("Label Studio must use the first --api-key."));
        }
        Ok((url, token))
    }

    async fn studio(&self, caller: &Caller, project: &str) -> Result<Studio> {
        let (url, token) = self.admit(caller)?;
        // It is the project's id, a dot, and the time when the project was made.
        let id = project.split('.').next().and_then(|id| id.parse().ok());
        let id =
            id.ok_or_else(|| Problem::invalid("project", "`project` is not a project's id."))?;
        Studio::connect(url, token, id).await
    }
}

pub fn routes(settings: Settings, owner: Owner) -> Routes {
    Routes::new()
        .route("/label-studio/health", get(check_health))
        .route("/label-studio/setup", post(set_up))
        .route("/label-studio/predict", post(predict))
        // The model's version is read from the annotations, so news of them is not needed.
        .route("/label-studio/webhook", post(|_: Json<Value>| async { Json(json!({})) }))
        .layer(Extension(Arc::new(Backend { settings, owner })))
}

async fn check_health(caller: Caller, backend: Extension<Arc<Backend>>) -> Result<Json<Value>> {
    backend.admit(&caller).map(|_| Json(json!({"status": "UP"})))
}

#[derive(Deserialize)]
struct Setup {
    project: String,
    schema: String,
}

async fn set_up(
    caller: Caller,
    backend: Extension<Arc<Backend>>,
    Json(setup): Json<Setup>,
) -> Result<Json<Value>> {
    Config::read(&setup.schema)?;
    let studio = backend.studio(&caller, &setup.project).await?;
    Ok(Json(json!({"model_version": model_version(&studio.annotated_tasks().await?)})))
}

#[derive(Deserialize)]
struct Predict {
    tasks: Vec<Task>,
    project: String,
    label_config: String,
    #[serde(default)]
    params: Value,
}

/// Each task gets a list of predictions, which is empty if there is nothing to say.
async fn predict(
    caller: Caller,
    backend: Extension<Arc<Backend>>,
    Json(request): Json<Predict>,
) -> Result<Json<Value>> {
    let config = Arc::new(Config::read(&request.label_config)?);
    let studio = backend.studio(&caller, &request.project).await?;
    let work = Work { caller, studio, config };
    let results = match (request.params["context"]["result"].as_array(), request.tasks.first()) {
        (Some(drawn), Some(task)) => json!([{"result": clicks::answer(&work, task, drawn).await?}]),
        _ => json!(following::predict(&work, &request.tasks).await?),
    };
    Ok(Json(json!({"results": results})))
}

/// It changes with any annotation, which makes Label Studio ask for its predictions again.
fn model_version<'a>(annotated: impl IntoIterator<Item = &'a Task>) -> String {
    let changes: Vec<_> = annotated.into_iter().map(|task| (task.id, &task.updated_at)).collect();
    format!("ringcut-{}", &work::digest(&json!([env!("CARGO_PKG_VERSION"), changes]))[..8])
}
