//! Calls to the one Label Studio that the operator named.

use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::AUTHORIZATION;
use reqwest::{Client, RequestBuilder, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::runtime::{Code, InputFile, ProblemDetails, Result, Upload};

const PAGE: usize = 1000;

/// It follows no redirect, which could lead anywhere.
static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| {
    let client = Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy();
    client.connect_timeout(Duration::from_secs(10)).read_timeout(Duration::from_secs(60)).build()
});

#[derive(Deserialize)]
pub struct Task {
    pub id: u64,
    #[serde(default)]
    pub data: Value,
    #[serde(default)]
    pub total_annotations: u64,
    #[serde(default)]
    pub updated_at: Option<String>,
}

#[derive(Deserialize)]
struct TaskAnnotation {
    result: Option<Vec<Value>>,
    was_cancelled: bool,
    updated_at: jiff::Timestamp,
}

/// One project.
pub struct Studio {
    client: &'static Client,
    /// It ends with a slash.
    url: Url,
    authorization: String,
    pub project: u64,
}

impl Studio {
    pub async fn connect(url: &Url, token: &str, project: u64) -> Result<Self> {
        let client = CLIENT.as_ref().map_err(ProblemDetails::internal)?;
        let mut url = url.clone();
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        // A personal token is a JWT, which only buys a short-lived one.
        let authorization = if token.contains('.') {
            let request = client.post(format!("{url}api/token/refresh/"));
            let reply: Value = read(request.json(&json!({"refresh": token}))).await?;
            format!("Bearer {}", reply["access"].as_str().unwrap_or_default())
        } else {
            format!("Token {token}")
        };
        Ok(Self { client, url, authorization, project })
    }

    /// In order of id.
    pub async fn tasks(&self) -> Result<Vec<Task>> {
        self.list(json!(null)).await
    }

    pub async fn annotated_tasks(&self) -> Result<Vec<Task>> {
        let filter = "filter:tasks:total_annotations";
        let item = json!({"filter": filter, "operator": "greater", "type": "Number", "value": 0});
        self.list(json!({"conjunction": "and", "items": [item]})).await
    }

    async fn list(&self, filters: Value) -> Result<Vec<Task>> {
        #[derive(Deserialize)]
        struct TaskPage {
            total: usize,
            tasks: Vec<Task>,
        }
        let query = json!({"filters": filters, "ordering": ["tasks:id"]}).to_string();
        let mut tasks = Vec::new();
        for page in 1.. {
            let mut url = self.resolve("api/tasks/")?;
            // Without `review`, listing tasks may ask for their predictions, and so call us again.
            url.set_query(Some(&format!(
                "project={}&page={page}&page_size={PAGE}&review=true\
                &include=id,data,total_annotations,updated_at",
                self.project
            )));
            url.query_pairs_mut().append_pair("query", &query);
            let page: TaskPage = read(self.get(url)).await?;
            let is_last = page.tasks.is_empty() || tasks.len() + page.tasks.len() >= page.total;
            tasks.extend(page.tasks);
            if is_last {
                break;
            }
        }
        Ok(tasks)
    }

    /// The regions of the task's annotation that was changed last.
    pub async fn regions(&self, task: &Task) -> Result<Vec<Value>> {
        let url = self.resolve(&format!("api/tasks/{}/annotations/", task.id))?;
        let annotations: Vec<TaskAnnotation> = read(self.get(url)).await?;
        let kept = annotations.into_iter().filter(|annotation| !annotation.was_cancelled);
        let last = kept.max_by_key(|annotation| annotation.updated_at);
        Ok(last.and_then(|annotation| annotation.result).unwrap_or_default())
    }

    /// Adds the image at a task's address to the upload.
    pub async fn download(&self, address: &str, upload: &mut Upload) -> Result<InputFile> {
        let url = self.resolve(address)?;
        let mut file = upload.file(url.path().rsplit('/').next().unwrap_or_default().into());
        let mut response = send(self.get(url)).await?;
        while let Some(chunk) = response.chunk().await.map_err(failure)? {
            upload.append(&mut file, chunk).await?;
        }
        Ok(file)
    }

    fn resolve(&self, address: &str) -> Result<Url> {
        let url = self.url.join(address).ok().filter(|url| url.origin() == self.url.origin());
        url.ok_or_else(|| {
            let detail = format!(
                "The image {address:.200} is not at --label-studio-url, and ringcut fetches from \
                nowhere else. Import it into Label Studio, or let Label Studio proxy its storage."
            );
            ProblemDetails::invalid("tasks", detail)
        })
    }

    fn get(&self, url: Url) -> RequestBuilder {
        self.client.get(url).header(AUTHORIZATION, &self.authorization)
    }
}

async fn read<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    send(request).await?.json().await.map_err(failure)
}

async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(failure)?;
    let (status, path) = (response.status(), response.url().path());
    let advice = match status.as_u16() {
        200..300 => return Ok(response),
        300..=399 => " ringcut follows no redirect: let Label Studio proxy its storage.",
        401 | 403 => " Check --label-studio-token.",
        _ => "",
    };
    Err(unavailable(format!("Label Studio answered {status} for {path}.{advice}")))
}

fn failure(error: reqwest::Error) -> ProblemDetails {
    unavailable(format!("Label Studio cannot be read: {}.", error.without_url()))
}

/// Label Studio shows its users only the status, so the operator must find the reason in the log.
fn unavailable(detail: String) -> ProblemDetails {
    tracing::warn!("{detail}");
    Code::Unavailable.because(detail)
}
