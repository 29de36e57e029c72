//! Label maps, from whatever people draw or save them as.

mod annotations;
mod blends;
mod coco;
mod geojson;
mod ids;
mod interpret;
mod json;
mod kind;
mod lines;
mod open;
mod plain;
mod plane;
mod rasterize;
mod shapes;
mod text;

pub(super) use interpret::labels_of;
pub use kind::TemplateKind;
pub use plain::{read_scribbles, read_shape};
use ringcut_engine::LabelMap;
use serde::{Deserialize, Serialize};

use self::ids::count_ids;
use self::kind::Interpretation;
pub(crate) use self::kind::into_labels;
use self::open::read_plane;
use self::plane::TemplatePlane;
use super::read::Format;
use super::{Frame, Result, Source};

/// How a template was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct TemplateReading {
    pub file: String,
    pub format: Format,
    /// Never `auto`.
    pub kind: TemplateKind,
    /// The number of different ids.
    pub labels: usize,
    pub warnings: Vec<String>,
}

/// Reads labels of the frame's cropped size.
pub fn read_template(
    source: &Source,
    kind: TemplateKind,
    frame: Frame,
) -> Result<(LabelMap, TemplateReading)> {
    source.blame(|| {
        let TemplatePlane { pixels, format, warnings } = read_plane(source, frame)?;
        let Interpretation { labels, kind, warning } = labels_of(&pixels, kind)?;
        let (file, count) = (source.name().to_owned(), count_ids(&labels));
        let warnings =
            warnings.into_iter().chain(warning).map(|note| format!("{file}: {note}")).collect();
        Ok((into_labels(labels), TemplateReading { file, format, kind, labels: count, warnings }))
    })
}
