//! The calls that Label Studio makes, and who may make them.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::config::Config;
use super::studio::{Studio, Task};
use super::work::Work;
use super::{clicks, following};
use crate::runtime::{Caller, Code, Owner, ProblemDetails, Result};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Label Studio")]
pub struct LabelStudioSettings {
    /// Serve /label-studio to the Label Studio at this address, the only one that images come from
    #[arg(long, value_name = "URL", requires = "label_studio_token")]
    label_studio_url: Option<Url>,

    /// A personal or legacy access token of that Label Studio
    #[arg(long, value_name = "TOKEN", requires = "label_studio_url", hide_env_values = true)]
    label_studio_token: Option<String>,
}

#[derive(Deserialize)]
pub struct Setup {
    project: String,
    schema: String,
}

#[derive(Deserialize)]
pub struct Predict {
    tasks: Vec<Task>,
    project: String,
    label_config: String,
    #[serde(default)]
    params: Value,
}

pub struct Backend {
    settings: LabelStudioSettings,
    /// The token opens all of Label Studio's images, so only one owner may make use of it.
    owner: Owner,
}

impl Backend {
    pub fn new(settings: LabelStudioSettings, owner: Owner) -> Self {
        Self { settings, owner }
    }

    pub fn check_health(&self, caller: &Caller) -> Result<Value> {
        self.admit(caller).map(|_| json!({"status": "UP"}))
    }

    pub async fn set_up(&self, caller: &Caller, request: Setup) -> Result<Value> {
        Config::read(&request.schema)?;
        let studio = self.studio(caller, &request.project).await?;
        Ok(json!({"model_version": following::model_version(&studio.annotated_tasks().await?)}))
    }

    /// Each task gets a list of predictions, which is empty if there is nothing to say.
    pub async fn predict(&self, caller: Caller, request: Predict) -> Result<Value> {
        let config = Arc::new(Config::read(&request.label_config)?);
        let studio = self.studio(&caller, &request.project).await?;
        let work = Work { caller, studio, config };
        let results = match (request.params["context"]["result"].as_array(), request.tasks.first())
        {
            (Some(drawn), Some(task)) => {
                json!([{"result": clicks::answer(&work, task, drawn).await?}])
            }
            _ => json!(following::predict(&work, &request.tasks).await?),
        };
        Ok(json!({"results": results}))
    }

    fn admit(&self, caller: &Caller) -> Result<(&Url, &str)> {
        let LabelStudioSettings { label_studio_url: Some(url), label_studio_token: Some(token) } =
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
        let id = id.ok_or_else(|| {
            ProblemDetails::invalid("project", "`project` is not a project's id.")
        })?;
        Studio::connect(url, token, id).await
    }
}
