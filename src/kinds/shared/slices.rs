//! The files of one slice, for every kind of job that gives labels.

use serde::Serialize;
use utoipa::ToSchema;

use crate::formats;
use crate::labels::Runs;
use crate::runtime::Output;

/// A label map as runs of equal labels, row by row. No run goes past the end of its row.
#[derive(Serialize, ToSchema)]
struct LabelRuns {
    width: usize,
    height: usize,
    labels: Vec<u32>,
    lengths: Vec<usize>,
}

impl LabelRuns {
    fn of(map: &Runs) -> Self {
        let (mut labels, mut lengths) = (Vec::new(), Vec::new());
        map.for_each(|label, span| {
            labels.push(label.0);
            lengths.push(span.x.len());
        });
        let (height, width) = map.dim();
        Self { width, height, labels, lengths }
    }
}

pub fn outputs() -> Vec<Output> {
    vec![
        Output::new(
            "slices/{n}/labels.png",
            "image/png",
            "One slice's labels as a 16-bit PNG, as soon as the slice is final",
            |results, wanted| Ok(formats::labels_png(results.runs(wanted.n)?)?),
        ),
        Output::new(
            "slices/{n}/labels.tif",
            "image/tiff",
            "One slice's labels as a TIFF",
            |results, wanted| {
                let spacing = results.description().grid.spacing;
                Ok(formats::labels_tiff(results.runs(wanted.n)?, spacing)?)
            },
        ),
        Output::new(
            "slices/{n}/labels.npy",
            "application/octet-stream",
            "One slice's labels as a NumPy array",
            |results, wanted| Ok(formats::labels_npy(&results.labels(wanted.n)?)?),
        ),
        Output::new(
            "slices/{n}/runs.json",
            "application/json",
            "One slice's labels as runs along its rows, for programs with no image decoder",
            |results, wanted| Ok(serde_json::to_vec(&LabelRuns::of(&results.runs(wanted.n)?))?),
        )
        .schema::<LabelRuns>(),
        Output::new(
            "slices/{n}/overlay.png",
            "image/png",
            "One slice's boundaries, drawn on its image",
            |results, wanted| {
                let labels = results.labels(wanted.n)?;
                Ok(formats::overlay_png(&results.image(wanted.n)?, &labels)?)
            },
        ),
        Output::new(
            "slices/{n}/image.png",
            "image/png",
            "One slice's image as it was read, in 8 bits for display",
            |results, wanted| Ok(formats::display_png(&results.image(wanted.n)?)?),
        )
        .when(|job| job.kind.has_images()),
    ]
}
