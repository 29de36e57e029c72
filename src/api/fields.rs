//! A form's fields, as its schema declares them. The same schema parses requests and goes into the
//! spec, so the two cannot disagree.

use std::any::type_name;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::runtime::{Code, ProblemDetails, Result, Tracking};

/// The values of a form by field, as JSON.
pub type FieldValues = Map<String, Value>;

#[derive(Default)]
pub struct Fields {
    properties: Map<String, Value>,
    required: Vec<String>,
}

impl Fields {
    pub fn of<T: ToSchema>() -> Arc<Self> {
        static KNOWN: LazyLock<Mutex<HashMap<&str, Arc<Fields>>>> = LazyLock::new(Mutex::default);
        let read = || {
            let mut named = Vec::new();
            T::schemas(&mut named);
            let named = named.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
            Arc::new(Self::read(&json!(T::schema()), &Value::Object(named)))
        };
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(type_name::<T>()).or_insert_with(read).clone()
    }

    /// `named` holds the schemas that `schema` refers to. Every form also has the [`Tracking`] fields.
    pub fn read(schema: &Value, named: &Value) -> Self {
        let mut fields = Self::default();
        fields.add(schema, named);
        fields.add(&json!(<Tracking as utoipa::PartialSchema>::schema()), named);
        fields
    }

    fn add(&mut self, schema: &Value, named: &Value) {
        let schema = plain(schema, named);
        schema["allOf"].as_array().into_iter().flatten().for_each(|part| self.add(part, named));
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            self.properties.insert(name.clone(), plain(property, named));
        }
        let required = schema["required"].as_array().into_iter().flatten();
        self.required.extend(required.filter_map(Value::as_str).map(str::to_owned));
    }

    /// One flat object, which is what client generators understand.
    pub fn schema(&self) -> Value {
        let mut schema =
            json!({"type": "object", "properties": self.properties, "additionalProperties": false});
        if !self.required.is_empty() {
            schema["required"] = json!(self.required);
        }
        schema
    }

    pub fn get<'a>(&'a self, name: &'a str) -> Result<Field<'a>> {
        let Some(schema) = self.properties.get(name) else {
            let known = self.properties.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let detail = format!("There is no field {:?}. The fields are: {known}.", excerpt(name));
            return Err(Code::UnknownField.because(detail).in_field(excerpt(name)));
        };
        let repeats = schema["type"] == "array";
        Ok(Field { name, schema: if repeats { &schema["items"] } else { schema }, repeats })
    }

    pub fn deserialize<T: DeserializeOwned>(&self, values: &FieldValues) -> Result<T> {
        if let Some(name) = self.required.iter().find(|name| !values.contains_key(*name)) {
            let example = if self.get(name)?.is_file() { "@FILE" } else { "VALUE" };
            let detail =
                format!("The field `{name}` is missing. Add it, as in `-F {name}={example}`.");
            return Err(Code::MissingField.because(detail).in_field(name));
        }
        T::deserialize(values).map_err(|error| {
            // Through `flatten`, serde loses the field's name. It is the one whose absence matters.
            let is_culprit = |name: &&String| {
                let mut others = values.clone();
                others.remove(*name);
                !T::deserialize(&others).is_err_and(|other| other.to_string() == error.to_string())
            };
            let (required, optional): (Vec<_>, Vec<_>) =
                values.keys().partition(|name| self.required.contains(name));
            match optional.into_iter().chain(required).find(is_culprit) {
                Some(name) => {
                    ProblemDetails::invalid(name, format!("`{name}` is not valid: {error}."))
                }
                None => Code::InvalidValue.because(error.to_string()),
            }
        })
    }
}

pub struct Field<'a> {
    pub name: &'a str,
    /// Of one value.
    schema: &'a Value,
    repeats: bool,
}

impl Field<'_> {
    pub fn is_file(&self) -> bool {
        self.schema["format"] == "binary"
    }

    /// People send a list of objects as one JSON array, and generated clients as a part for each.
    pub fn put(&self, values: &mut FieldValues, value: Value) -> Result<()> {
        let value = if self.repeats && !value.is_array() { json!([value]) } else { value };
        match (values.get_mut(self.name), value) {
            (Some(Value::Array(earlier)), Value::Array(more)) if self.repeats => {
                earlier.extend(more)
            }
            (Some(_), _) => {
                let detail = format!("`{}` was sent twice. Send it once.", self.name);
                return Err(ProblemDetails::invalid(self.name, detail));
            }
            (None, value) => {
                values.insert(self.name.into(), value);
            }
        }
        Ok(())
    }

    pub fn parse(&self, text: &str) -> Result<Value> {
        let refuse = |wanted: &str| {
            let detail = format!("`{}` must be {wanted}, not {:?}.", self.name, excerpt(text));
            ProblemDetails::invalid(self.name, detail)
        };
        if let Some(choices) = self.schema["enum"].as_array() {
            let names: Vec<String> =
                choices.iter().map(|choice| choice.to_string().replace('"', "")).collect();
            let chosen =
                names.iter().position(|name| name == text).map(|index| choices[index].clone());
            return chosen.ok_or_else(|| refuse(&format!("one of {}", names.join(", "))));
        }
        let number = match self.schema["type"].as_str() {
            Some("integer") => text.parse().ok().and_then(serde_json::Number::from_i128),
            Some("number") => text.parse().ok().and_then(serde_json::Number::from_f64),
            Some("boolean") => {
                return match text.to_ascii_lowercase().as_str() {
                    "true" | "1" => Ok(true.into()),
                    "false" | "0" => Ok(false.into()),
                    _ => Err(refuse("true or false")),
                };
            }
            _ if is_json(self.schema) => {
                return serde_json::from_str(text)
                    .map_err(|error| refuse(&format!("JSON ({error})")));
            }
            _ => return Ok(text.into()),
        };
        let [least, most] = ["minimum", "maximum"].map(|bound| self.schema[bound].as_f64());
        let range = least.unwrap_or(f64::MIN)..=most.unwrap_or(f64::MAX);
        let number =
            number.filter(|number| number.as_f64().is_some_and(|number| range.contains(&number)));
        number.map(Value::Number).ok_or_else(|| {
            let kind = if self.schema["type"] == "integer" { "a whole number" } else { "a number" };
            let from = least.map(|least| format!(" from {least}")).unwrap_or_default();
            let to = most.map(|most| format!(" up to {most}")).unwrap_or_default();
            refuse(&format!("{kind}{from}{to}"))
        })
    }
}

fn is_json(schema: &Value) -> bool {
    schema["type"] == "object" || schema["type"] == "array" || schema["oneOf"].is_array()
}

/// The schema with its references followed and without `null`, which a form cannot send.
fn plain(schema: &Value, named: &Value) -> Value {
    let Some(mut own) = schema.as_object().cloned() else { return schema.clone() };
    let options = schema["oneOf"].as_array().into_iter().flatten();
    let options: Vec<_> = options.filter(|option| option["type"] != "null").collect();
    let inner = match (schema["$ref"].as_str(), options.as_slice()) {
        (Some(path), _) => {
            own.remove("$ref").map(|_| &named[path.rsplit('/').next().unwrap_or(path)])
        }
        (None, &[only]) => own.remove("oneOf").map(|_| only),
        (None, _) => None,
    };
    if let Some(Value::Object(inner)) = inner.map(|inner| plain(inner, named)) {
        own = inner.into_iter().chain(own).collect();
    }
    if let Some(kind) =
        schema["type"].as_array().and_then(|kinds| kinds.iter().find(|kind| *kind != "null"))
    {
        own.insert("type".into(), kind.clone());
    }
    if let Some(items) = schema.get("items") {
        own.insert("items".into(), plain(items, named));
    }
    own.retain(|_, value| !value.is_null() && value != &json!([]));
    own.into()
}

fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(80)]
}
