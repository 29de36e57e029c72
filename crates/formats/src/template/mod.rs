//! Label maps, from whatever people draw or save them as.

mod blends;
mod coco;
mod geojson;
mod ids;
mod json;
mod lines;
mod plain;
mod shapes;
mod text;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use plain::{read_scribbles, read_shape};

use self::blends::Speckle;
use self::ids::Ids;
use super::read::{Format, ImageFile, Pixels, Unzipper};
use super::{Error, ErrorKind, Frame, Result, Source};
use ringcut_engine::LabelMap;
use ringcut_engine::partition::Runs;

/// What a template's values mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "interface", value(rename_all = "snake_case"))]
pub enum TemplateKind {
    /// Found from the template.
    #[default]
    Auto,
    /// Every stored value is an id, 0 included.
    Labels,
    /// Every color is a segment.
    Colors,
    /// Lines, dark on light or light on dark, enclose the segments.
    Boundaries,
    /// Ids, with 0 on the lines between segments.
    ZeroLines,
}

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
        let Plane { pixels, format, warnings } = Plane::read(source, frame)?;
        let Labels { labels, kind, warning } = labels_of(&pixels, kind)?;
        let (file, count) = (source.name().to_owned(), count_ids(&labels));
        let warnings =
            warnings.into_iter().chain(warning).map(|note| format!("{file}: {note}")).collect();
        Ok((labels, TemplateReading { file, format, kind, labels: count, warnings }))
    })
}

fn count_ids(labels: &LabelMap) -> usize {
    let mut ids = FxHashSet::default();
    Runs::from(labels).for_each(|id, _| _ = ids.insert(id));
    ids.len()
}

/// The one plane of a file, cropped to the frame.
struct Plane {
    pixels: Pixels,
    format: Format,
    warnings: Vec<String>,
}

impl Plane {
    fn read(source: &Source, frame: Frame) -> Result<Self> {
        let mut plane = match Format::of(source)? {
            Format::Zip => match &Unzipper::default().members(source)?[..] {
                [only] if Format::of(only)? != Format::Zip => return Self::read(only, frame),
                members if members.iter().any(|file| file.name().contains("/xl/")) => {
                    return Err(
                        ErrorKind::Unsupported.because("it is a workbook; save the sheet as CSV")
                    );
                }
                members => return Err(more_than_one(members.len(), "files")),
            },
            Format::Text => text::read(source, frame)?,
            format => {
                let file = ImageFile::open(source.clone(), format)?;
                let [plane] = file.header.axes.planes[..] else {
                    return Err(more_than_one(file.header.axes.planes.len(), "planes"));
                };
                frame.check(file.header.layout.shown_dim())?;
                let warnings = file.header.warnings.iter().cloned();
                let warnings = warnings.chain(file.header.turn_warning()).collect();
                Self { pixels: file.pixels(plane.page)?, format, warnings }
            }
        };
        frame.check(plane.pixels.samples.dim())?;
        frame.cut(&mut plane.pixels.samples);
        Ok(plane)
    }
}

fn more_than_one(count: usize, things: &str) -> Error {
    ErrorKind::Ambiguous.because(format!("it holds {count} {things}; send the labels of one slice"))
}

pub(super) struct Labels {
    pub labels: LabelMap,
    kind: TemplateKind,
    warning: Option<String>,
}

pub(super) fn labels_of(pixels: &Pixels, kind: TemplateKind) -> Result<Labels> {
    let plain = |labels, kind| Labels { labels, kind, warning: None };
    if kind == TemplateKind::Boundaries {
        return Ok(plain(lines::enclosed(&lines::ink(pixels)), kind));
    }
    if pixels.layout.lossy {
        return Err(not_exact("JPEG compression has changed its values"));
    }
    let Ids { map, from_colors } = Ids::read(pixels, kind)?;
    let stored = if from_colors { TemplateKind::Colors } else { TemplateKind::Labels };
    match kind {
        TemplateKind::Auto => {}
        TemplateKind::ZeroLines => return Ok(plain(lines::without_zeros(map), kind)),
        _ => return Ok(plain(map, stored)),
    }
    if blends::is_blended(pixels, &map) {
        return Err(not_exact(
            "its values blend into each other, as in a photograph or after anti-aliasing or resizing",
        ));
    }
    let speckled = match blends::speckle(&map) {
        Speckle::Slight => None,
        Speckle::Some(count) => Some(format!(
            "{count} single pixels differ a little from all around them; if it was ever a JPEG, \
             its values are not the ids"
        )),
        Speckle::Heavy => return Err(not_exact("it is speckled, as after JPEG compression")),
    };
    let labels = lines::interpret(map, stored);
    Ok(Labels { warning: speckled.or(labels.warning), ..labels })
}

fn not_exact(cause: &str) -> Error {
    ErrorKind::InvalidLabels
        .because(format!(
            "{cause}, so they are not ids; save the labels as PNG or TIFF without smoothing, or \
             set template_kind=boundaries for a line drawing or template_kind=labels for exact ids"
        ))
        .settled_by("template_kind")
}
