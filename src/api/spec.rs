//! Completes the OpenAPI document with what all routes share, and serves it.

use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use serde_json::{Value, json};
use utoipa::openapi::OpenApi;
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::fields::Fields;
use super::outputs;
use super::reply::PROBLEM_JSON;
use crate::kinds;
use crate::runtime::Service;

const FORM: &str = "/requestBody/content/multipart~1form-data/schema";

pub fn routes(declared: &OpenApi) -> Router<Service> {
    let document = Bytes::from(format!("{:#}\n", complete(json!(declared))));
    let config = Config::from("/openapi.json").validator_url("none");
    Router::new()
        .route("/openapi.json", get(([(CONTENT_TYPE, "application/json")], document)))
        .merge(SwaggerUi::new("/docs").config(config))
}

fn complete(mut spec: Value) -> Value {
    spec["info"] = json!({
        "title": "ringcut",
        "version": env!("CARGO_PKG_VERSION"),
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "license": {"name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE")},
    });
    spec["tags"] =
        json!(["submit", "jobs", "results", "operations"].map(|name| json!({"name": name})));
    spec["security"] = json!([{}, {"bearer": []}, {"basic": []}]);
    spec["components"]["securitySchemes"] = json!({
        "bearer": {"type": "http", "scheme": "bearer"},
        "basic": {"type": "http", "scheme": "basic"},
    });
    for output in kinds::outputs() {
        spec["paths"][outputs::path(output)]["get"] = outputs::operation(output);
        for (name, schema) in &output.schemas {
            spec["components"]["schemas"][name] = json!(schema);
        }
    }
    let named = spec["components"]["schemas"].clone();
    let paths = spec["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(Value::as_object_mut).flat_map(|path| path.values_mut()) {
        complete_operation(operation, &named);
    }
    drop_unused_schemas(&mut spec);
    spec
}

fn complete_operation(operation: &mut Value, named: &Value) {
    let body = |media_type: &str, name: &str| json!({media_type: {"schema": {"$ref": format!("#/components/schemas/{name}")}}});
    let form = operation.pointer_mut(FORM).map(|form| *form = Fields::read(form, named).schema());
    let submits = form.is_some() || operation["tags"][0] == "submit";
    if submits {
        operation["responses"]["202"] = json!({
            "description": "The job, which from now on outlives a crash",
            "headers": {"Location": {"description": "The job's path", "schema": {"type": "string"}}},
            "content": body("application/json", "Job"),
        });
    }
    if submits || operation["operationId"] == "get_job" {
        add_header(
            operation,
            "Prefer",
            "`wait=N` holds the answer until the job ends or N seconds pass.",
        );
    }
    if form.is_some() {
        add_header(
            operation,
            "Idempotency-Key",
            "A retry with the same key, fields and files gives the same job.",
        );
    }
    for (status, description) in [("4XX", "The request was refused"), ("5XX", "The service failed")]
    {
        operation["responses"][status] =
            json!({"description": description, "content": body(PROBLEM_JSON, "Problem")});
    }
}

fn add_header(operation: &mut Value, name: &str, description: &str) {
    let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
    parameters.push(json!({"name": name, "in": "header", "description": description, "schema": {"type": "string"}}));
    operation["parameters"] = parameters.into();
}

/// Forms are written out flat, which leaves their parts unused.
fn drop_unused_schemas(spec: &mut Value) {
    loop {
        let text = spec.to_string();
        let Some(schemas) = spec["components"]["schemas"].as_object_mut() else { return };
        let before = schemas.len();
        schemas.retain(|name, _| text.contains(&format!("\"#/components/schemas/{name}\"")));
        if schemas.len() == before {
            return;
        }
    }
}
