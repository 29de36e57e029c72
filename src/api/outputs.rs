//! A route for each file that can be asked of a job.

use std::collections::HashMap;

use axum::Extension;
use axum::extract::{Path, Query};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::get;
use serde::Deserialize;
use serde_json::{Value, json};

use super::body::BodyLimits;
use super::{Routes, download};
use crate::kinds;
use crate::runtime::{Caller, Code, Output, ProblemDetails, Result, Wanted};

#[derive(Deserialize)]
struct OutputPath {
    id: String,
    n: Option<String>,
}

pub fn routes() -> Routes {
    kinds::outputs().iter().fold(Routes::new(), |routes, output| {
        let handler = move |caller, place, query, limits, headers| {
            get_output(output, caller, place, query, limits, headers)
        };
        routes.route(&path(output), get(handler))
    })
}

pub fn path(output: &Output) -> String {
    format!("/v1/jobs/{{id}}/{}", output.path)
}

async fn get_output(
    output: &'static Output,
    caller: Caller,
    Path(place): Path<OutputPath>,
    Query(query): Query<HashMap<String, String>>,
    Extension(limits): Extension<BodyLimits>,
    headers: HeaderMap,
) -> Result<Response> {
    let n = place.n.map_or(Ok(0), |n| {
        let detail = || format!("{n:?} is not a number. Slices and samples count from 0.");
        n.parse::<u32>().map_err(|_| Code::NotFound.because(detail()))
    })?;
    let mut wanted = Wanted { n: n as usize, ..Wanted::default() };
    for parameter in &output.parameters {
        let Some(text) = query.get(parameter.name) else { continue };
        let (name, least, most) = (parameter.name, parameter.minimum, parameter.maximum);
        let number = text.parse().ok().filter(|number| (least..=most).contains(number));
        let refusal =
            || ProblemDetails::invalid(name, format!("`{name}` must be from {least} to {most}."));
        wanted.numbers.insert(name, number.ok_or_else(refusal)?);
    }
    let results = caller.service.results(&caller.owner, &place.id).await?;
    download::send(&caller.service, results, output, wanted, &headers, limits.stall).await
}

/// The output's operation in the spec.
pub fn operation(output: &Output) -> Value {
    let mut parameters =
        vec![json!({"name": "id", "in": "path", "required": true, "schema": {"type": "string"}})];
    if output.path.contains("{n}") {
        let schema = json!({"type": "integer", "minimum": 0});
        parameters.push(json!({"name": "n", "in": "path", "required": true, "schema": schema}));
    }
    parameters.extend(output.parameters.iter().map(|parameter| {
        let schema = json!({"type": "number", "minimum": parameter.minimum, "maximum": parameter.maximum});
        json!({"name": parameter.name, "in": "query", "description": parameter.summary, "schema": schema})
    }));
    let binary = json!({"type": "string", "format": "binary"});
    let schema = match output.schemas.first() {
        Some((name, _)) => json!({"$ref": format!("#/components/schemas/{name}")}),
        None if output.media_type.ends_with("json") => json!({}),
        None => binary,
    };
    let schema = if output.is_list { json!({"type": "array", "items": schema}) } else { schema };
    let content = json!({output.media_type: {"schema": schema}});
    let name = output.path.replace("s/{n}", "").replace(['/', '.', '-'], "_");
    json!({
        "operationId": format!("get_{name}"),
        "summary": output.summary,
        "tags": ["results"],
        "parameters": parameters,
        "responses": {
            "200": {"description": "The file", "content": content},
            "206": {"description": "The bytes that Range asked for", "content": content},
            "304": {"description": "The file is as If-None-Match knows it"},
        },
    })
}
