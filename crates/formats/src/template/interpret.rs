//! Decides what a plane's values mean, and makes labels of them.

use super::blends::{self, Speckle};
use super::ids::StoredIds;
use super::kind::{Interpretation, TemplateKind};
use super::lines;
use crate::read::Pixels;
use crate::{Error, ErrorKind, Result};

pub(crate) fn labels_of(pixels: &Pixels, kind: TemplateKind) -> Result<Interpretation> {
    let plain = |labels, kind| Interpretation { labels, kind, warning: None };
    if kind == TemplateKind::Boundaries {
        return Ok(plain(lines::enclosed(&lines::ink(pixels)), kind));
    }
    if pixels.layout.lossy {
        return Err(not_exact("JPEG compression has changed its values"));
    }
    let StoredIds { map, from_colors } = StoredIds::read(pixels, kind)?;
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
    Ok(Interpretation { warning: speckled.or(labels.warning), ..labels })
}

fn not_exact(cause: &str) -> Error {
    ErrorKind::InvalidLabels
        .because(format!(
            "{cause}, so they are not ids; save the labels as PNG or TIFF without smoothing, or \
             set template_kind=boundaries for a line drawing or template_kind=labels for exact ids"
        ))
        .settled_by("template_kind")
}
