//! COCO instances, with masks as compressed runs.

use std::io::{self, Write};

use ringcut_engine::grid::{Label, Point};
use ringcut_engine::labels::{Border, Runs};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use super::label_stack::{LabelStack, each_slice};
use crate::{Result, coco_runs};

#[derive(Serialize)]
struct CocoAnnotation {
    id: u64,
    image_id: usize,
    category_id: u8,
    /// COCO's own tools, and CVAT, expect runs only where this is 1.
    iscrowd: u8,
    area: usize,
    bbox: [usize; 4],
    segmentation: CompressedRle,
    attributes: Attributes,
}

#[derive(Serialize)]
struct CompressedRle {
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
    let (height, width) = stack.labels(0)?.dim();
    let annotations = |slice: usize, runs: Runs| {
        let annotation = |(label, mask): (Label, RleMask)| CocoAnnotation {
            id: 0,
            image_id: slice + 1,
            category_id: 1,
            iscrowd: 1,
            area: mask.runs.iter().skip(1).step_by(2).sum(),
            bbox: [mask.left, mask.top, mask.right - mask.left, mask.bottom - mask.top],
            segmentation: CompressedRle {
                size: (height, width),
                counts: coco_runs::encode(&mask.runs),
            },
            attributes: Attributes { label },
        };
        Ok(masks(&runs).into_iter().map(annotation).collect::<Vec<_>>())
    };
    let mut id = 0;
    each_slice(stack, annotations, |annotations| {
        let mut text = Vec::new();
        for annotation in annotations {
            text.extend(if id == 0 { &b"\n"[..] } else { b",\n" });
            id += 1;
            serde_json::to_writer(&mut text, &CocoAnnotation { id, ..annotation })
                .map_err(io::Error::from)?;
        }
        Ok(out.write_all(&text)?)
    })?;
    let image = |slice: usize| {
        let name = stack.image_name(slice)?;
        Ok(json!({"id": slice + 1, "file_name": name, "width": width, "height": height}))
    };
    let images = (0..stack.slices()).map(image).collect::<Result<Vec<_>>>()?;
    Ok(writeln!(out, "],\n\"images\":{}}}", json!(images))?)
}

/// The map with its columns as rows.
fn transposed(runs: &Runs) -> Runs {
    let (height, width) = runs.dim();
    // For each column, the id and the first row of each run.
    let mut columns: Vec<_> = (0..width).map(|x| vec![(runs.at(Point::new(x, 0)), 0)]).collect();
    runs.for_each_border(|Border { ids, span, offset }| {
        if offset == width {
            columns[span.x].iter_mut().for_each(|column| column.push((ids[1], span.y + 1)));
        }
    });
    columns.iter_mut().for_each(|column| column.push((Label::default(), height)));
    let pairs = columns.iter().flat_map(|column| column.windows(2));
    Runs::from_lengths(height, pairs.map(|two| (two[0].0, two[1].1 - two[0].1)))
        .expect("each column is whole")
}

struct RleMask {
    /// Down the columns, outside and inside by turns.
    runs: Vec<usize>,
    /// The sum of the runs.
    end: usize,
    left: usize,
    top: usize,
    right: usize,
    bottom: usize,
}

fn masks(runs: &Runs) -> Vec<(Label, RleMask)> {
    let (height, width) = runs.dim();
    let mut masks = FxHashMap::<Label, RleMask>::default();
    transposed(runs).for_each(|label, span| {
        let (column, rows, run) = (span.y, span.x.clone(), span.indices(height));
        let empty = || RleMask {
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
    for (_, mask) in masks.iter_mut().filter(|(_, mask)| mask.end < height * width) {
        mask.runs.push(height * width - mask.end);
    }
    masks
}
