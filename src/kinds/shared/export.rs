//! Files made from a job's whole stack of labels.

use std::io::Write;
use std::sync::{Arc, OnceLock};

use serde_json::json;

use crate::formats::{self, ErrorKind, Export, LabelStack, Spacing};
use crate::labels::Runs;
use crate::runtime::{OpenImages, Output, ProblemDetails, Results, Wanted};

const PROVENANCE: &str = "settings.json";
/// The other outputs that `results.zip` holds, for the jobs that have them.
const ATTACHED: [&str; 2] = ["slices.json", "events.json"];

pub fn outputs() -> Vec<Output> {
    let whole = Export::ALL.map(|export| {
        let (path, media_type) = (export.file_name(), export.media_type());
        Output::streamed(path, media_type, export.summary(), move |results, _, out| {
            results.require_success()?;
            Ok(export.write(&StoredLabels { results, images: OnceLock::new() }, out)?)
        })
    });
    let outlines = Output::new(
        "slices/{n}/regions.geojson",
        "application/geo+json",
        "One slice's segments as polygons, for QuPath",
        |results, wanted| Ok(formats::regions_geojson(results.runs(wanted.n)?, wanted.n)?),
    );
    whole.into_iter().chain([outlines]).collect()
}

struct StoredLabels<'a> {
    results: &'a Results,
    /// Opened only for the exports that name them.
    images: OnceLock<formats::Result<Arc<OpenImages>>>,
}

impl StoredLabels<'_> {
    fn attached(&self) -> impl Iterator<Item = &'static Output> {
        self.results.outputs().filter(|output| ATTACHED.contains(&output.path))
    }
}

impl LabelStack for StoredLabels<'_> {
    fn slices(&self) -> usize {
        self.results.description().grid.slices
    }

    fn labels(&self, slice: usize) -> formats::Result<Runs> {
        self.results.runs(slice).map_err(lost)
    }

    fn spacing(&self) -> Option<Spacing> {
        self.results.description().grid.spacing
    }

    fn image_name(&self, slice: usize) -> formats::Result<String> {
        let images = self.images.get_or_init(|| self.results.images().map_err(lost));
        Ok(images.clone()?.slice_name(self.results.first_image() + slice))
    }

    fn attachments(&self) -> Vec<&'static str> {
        self.attached().map(|output| output.path).chain([PROVENANCE]).collect()
    }

    fn write_attachment(&self, name: &str, out: &mut dyn Write) -> formats::Result<()> {
        if let Some(output) = self.attached().find(|output| output.path == name) {
            return output.render(self.results, &Wanted::default(), out).map_err(lost);
        }
        // Without ids and times, so that the same job gives the same bytes.
        let job = self.results.job().map_err(lost)?;
        let made = json!({"kind": job.kind, "settings": job.settings, "input": job.input, "warnings": job.warnings});
        Ok(writeln!(out, "{made:#}")?)
    }
}

/// A job that succeeded has all its results, so a failure to read one is the store's.
fn lost(problem: ProblemDetails) -> formats::Error {
    ErrorKind::Io.because(problem.detail)
}
