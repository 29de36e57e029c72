//! The XML that an OME-TIFF has in its description.

use roxmltree::{Document, Node};

use super::axes::grid;
use crate::limits::{MAX_PLANES, check_count};
use crate::read::{Axes, PlaneIndex};
use crate::spacing::micrometers;
use crate::{Error, ErrorKind, Result, Spacing};

/// Tags and attributes, each of which takes some 100 bytes once it is parsed.
const MAX_XML_PARTS: usize = 2_000_000;

pub(super) struct Ome {
    pub axes: Axes,
    pub spacing: Option<Spacing>,
    pub warning: Option<String>,
}

/// `samples` channels share each page.
pub(super) fn read(description: &str, samples: usize) -> Result<Option<Ome>> {
    if !description.trim_start().starts_with('<') || !description.contains("OME") {
        return Ok(None);
    }
    check_count(description.matches(['<', '=']).count(), MAX_XML_PARTS, "entries in its OME-XML")?;
    let document =
        Document::parse(description).map_err(|e| Error::damaged(format!("OME-XML: {e}")))?;
    let root = document.root_element();
    if !root.has_tag_name("OME") {
        return Ok(None);
    }
    let is_here = |data: &Node<'_, '_>| {
        let file = children(*data, "UUID").next().and_then(|uuid| uuid.text());
        file.zip(root.attribute("UUID")).is_none_or(|(file, this)| file.trim() == this)
    };
    let mut images = children(root, "Image")
        .flat_map(|image| children(image, "Pixels"))
        .filter(|pixels| children(*pixels, "TiffData").any(|data| is_here(&data)));
    let pixels = images.next().ok_or_else(|| {
        ErrorKind::Ambiguous.because(
            "its OME metadata is kept in another file, so slices cannot be told from channels; \
             export it as one OME-TIFF",
        )
    })?;
    let more = images.count();

    let size = |letter: char| count(pixels, &format!("Size{letter}")).unwrap_or(1);
    let order = pixels.attribute("DimensionOrder").unwrap_or("XYZCT").chars();
    let order: Vec<(char, usize)> = order
        .filter(|letter| "ZCT".contains(*letter))
        .map(|letter| {
            (letter, if letter == 'C' { size('C').div_ceil(samples) } else { size(letter) })
        })
        .collect();
    let whole = grid(&order)?;
    let mut planes = Vec::new();
    for data in children(pixels, "TiffData").filter(is_here) {
        let first = order.iter().rev().fold(0usize, |index, &(letter, size)| {
            let step = count(data, &format!("First{letter}")).unwrap_or(0);
            index.saturating_mul(size).saturating_add(step)
        });
        // The standard's defaults: one plane if a page is named, otherwise all of them.
        let page = count(data, "IFD");
        let run = count(data, "PlaneCount").or(page.map(|_| 1)).unwrap_or(usize::MAX);
        let listed = whole.planes.iter().skip(first).take(run).enumerate();
        planes.extend(
            listed.map(|(i, &plane)| PlaneIndex {
                page: i.saturating_add(page.unwrap_or(0)),
                ..plane
            }),
        );
        check_count(planes.len(), MAX_PLANES, "planes")?;
    }

    let length = |axis: char| {
        let unit = pixels.attribute(format!("PhysicalSize{axis}Unit").as_str()).unwrap_or("um");
        let size: f64 = pixels.attribute(format!("PhysicalSize{axis}").as_str())?.parse().ok()?;
        Some(size * micrometers(unit)?)
    };
    Ok(Some(Ome {
        axes: Axes { planes, ..whole },
        spacing: length('X').and_then(|x| Spacing::new(x, length('Y').unwrap_or(x), length('Z'))),
        warning: (more > 0).then(|| format!("only the first of its {} series was read", more + 1)),
    }))
}

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

fn count(node: Node<'_, '_>, attribute: &str) -> Option<usize> {
    node.attribute(attribute)?.parse().ok()
}
