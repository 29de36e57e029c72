//! COCO instances, with masks as compressed runs.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use super::LabelStack;
use crate::formats::{Result, coco_runs};
use crate::partition::Runs;
use crate::{Label, LabelMap};

#[derive(Serialize)]
struct Annotation {
    id: u64,
    image_id: usize,
    category_id: u8,
    /// COCO's own tools, and CVAT, expect runs only where this is 1.
    iscrowd: u8,
    area: usize,
    bbox: [usize; 4],
    segmentation: Segmentation,
    attributes: Attributes,
}

#[derive(Serialize)]
struct Segmentation {
    size: (usize, usize),
    counts: String,
}

#[derive(Serialize)]
struct Attributes {
    label: Label,
}

pub(super) fn write(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    write!(
        out,
        r#"{{"info":{{}},"licenses":[],"categories":[{{"id":1,"name":"segment","supercategory":""}}],"annotations":["#
    )?;
    let (mut id, mut images) = (0, Vec::new());
    for slice in 0..stack.slices() {
        let labels = stack.labels(slice)?;
        let (height, width) = labels.dim();
        images.push(json!({"id": slice + 1, "file_name": stack.image_name(slice)?, "width": width, "height": height}));
        for (label, mask) in masks(&labels) {
            out.write_all(if id == 0 { b"\n" } else { b",\n" })?;
            id += 1;
            let annotation = Annotation {
                id,
                image_id: slice + 1,
                category_id: 1,
                iscrowd: 1,
                area: mask.runs.iter().skip(1).step_by(2).sum(),
                bbox: [mask.left, mask.top, mask.right - mask.left, mask.bottom - mask.top],
                segmentation: Segmentation {
                    size: (height, width),
                    counts: coco_runs::encode(&mask.runs),
                },
                attributes: Attributes { label },
            };
            serde_json::to_writer(&mut *out, &annotation).map_err(io::Error::from)?;
        }
    }
    Ok(writeln!(out, "],\n\"images\":{}}}", json!(images))?)
}

struct Mask {
    /// Down the columns, outside and inside by turns.
    runs: Vec<usize>,
    /// The sum of the runs.
    end: usize,
    left: usize,
    top: usize,
    right: usize,
    bottom: usize,
}

fn masks(labels: &LabelMap) -> Vec<(Label, Mask)> {
    let mut masks = FxHashMap::<Label, Mask>::default();
    Runs::new(labels.t()).for_each(|label, span| {
        let (column, rows, run) = (span.y, span.x.clone(), span.indices(labels.nrows()));
        let empty = || Mask {
            runs: Vec::new(),
            end: 0,
            left: column,
            top: rows.start,
            right: 0,
            bottom: 0,
        };
        let mask = masks.entry(label).or_insert_with(empty);
        match mask.runs.last_mut() {
            Some(last) if mask.end == run.start => *last += run.len(),
            _ => mask.runs.extend([run.start - mask.end, run.len()]),
        }
        (mask.end, mask.right) = (run.end, column + 1);
        (mask.top, mask.bottom) = (mask.top.min(rows.start), mask.bottom.max(rows.end));
    });
    let mut masks: Vec<_> = masks.into_iter().collect();
    masks.sort_unstable_by_key(|&(label, _)| label);
    for (_, mask) in masks.iter_mut().filter(|(_, mask)| mask.end < labels.len()) {
        mask.runs.push(labels.len() - mask.end);
    }
    masks
}
