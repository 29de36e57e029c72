//! A file that can be asked of a job: its path, its part of the spec, and how to render it.

use std::collections::BTreeMap;
use std::io::Write;

use utoipa::ToSchema;
use utoipa::openapi::{RefOr, Schema};

use super::{Code, Description, Result, Results};

/// Which of an output's files is asked for.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// The `{n}` of the path.
    pub n: usize,
    /// The query's values, each within its parameter's range.
    pub numbers: BTreeMap<&'static str, f64>,
}

/// An optional number in the query.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub summary: &'static str,
    pub minimum: f64,
    pub maximum: f64,
}

type Render = dyn Fn(&Results, &Wanted, &mut dyn Write) -> Result<()> + Send + Sync;

/// The same results must always render to the same bytes: ranges and entity tags rely on it.
pub struct Output {
    /// Under `/v1/jobs/{id}/`. It may hold `{n}`.
    pub path: &'static str,
    pub media_type: &'static str,
    pub summary: &'static str,
    pub parameters: Vec<Parameter>,
    /// For JSON: the schemas that describe it, its own first.
    pub schemas: Vec<(String, RefOr<Schema>)>,
    pub is_list: bool,
    offered: fn(&Description) -> bool,
    render: Box<Render>,
}

impl Output {
    /// A file that is made in memory. Jobs with labels offer it, unless [`Self::when`] says otherwise.
    pub fn new(
        path: &'static str,
        media_type: &'static str,
        summary: &'static str,
        render: impl Fn(&Results, &Wanted) -> Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self::streamed(path, media_type, summary, move |results, wanted, out| {
            Ok(out.write_all(&render(results, wanted)?)?)
        })
    }

    /// A file that is sent as it is written. Refuse before writing: later, only the connection can fail.
    pub fn streamed(
        path: &'static str,
        media_type: &'static str,
        summary: &'static str,
        render: impl Fn(&Results, &Wanted, &mut dyn Write) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            path,
            media_type,
            summary,
            parameters: Vec::new(),
            schemas: Vec::new(),
            is_list: false,
            offered: |job| job.kind.has_labels(),
            render: Box::new(render),
        }
    }

    pub fn when(self, offered: fn(&Description) -> bool) -> Self {
        Self { offered, ..self }
    }

    pub fn parameter(
        mut self,
        name: &'static str,
        summary: &'static str,
        [minimum, maximum]: [f64; 2],
    ) -> Self {
        self.parameters.push(Parameter { name, summary, minimum, maximum });
        self
    }

    pub fn schema<T: ToSchema>(mut self) -> Self {
        self.schemas.push((T::name().into(), T::schema()));
        T::schemas(&mut self.schemas);
        self
    }

    pub fn list_of<T: ToSchema>(self) -> Self {
        Self { is_list: true, ..self.schema::<T>() }
    }

    pub fn is_offered(&self, job: &Description) -> bool {
        (self.offered)(job)
    }

    pub fn is_of_a_slice(&self) -> bool {
        self.path.starts_with("slices/{n}/")
    }

    pub fn render(&self, results: &Results, wanted: &Wanted, out: &mut dyn Write) -> Result<()> {
        if !self.is_offered(results.description()) {
            let detail = format!("This job has no {}. Its `links` list what it has.", self.path);
            return Err(Code::NotFound.because(detail));
        }
        if self.is_of_a_slice() {
            results.check_slice(wanted.n)?;
        }
        (self.render)(results, wanted, out)
    }
}
