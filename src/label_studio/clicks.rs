//! A polygon for each smart key point.
//!
//! Someone who labels a few objects does not click all the others. So the whole image is segmented
//! once, and a click picks its segment. A second click in the same segment makes one of its own.

use std::collections::HashMap;

use serde_json::Value;

use super::regions;
use super::studio::Task;
use super::work::Work;
use crate::edit::{self, Edit};
use crate::runtime::Result;

struct StudioClick {
    /// `[x, y]` in percent.
    place: [f64; 2],
    class: Option<String>,
    /// With Alt held, a click marks something to leave out.
    is_positive: bool,
}

impl StudioClick {
    fn read(region: &Value) -> Option<Self> {
        let value = &region["value"];
        region["type"].as_str()?.starts_with("keypoint").then_some(Self {
            place: [value["x"].as_f64()?, value["y"].as_f64()?],
            class: value["keypointlabels"][0].as_str().map(Into::into),
            is_positive: region["is_positive"] != false,
        })
    }
}

pub async fn answer(work: &Work, task: &Task, drawn: &[Value]) -> Result<Vec<Value>> {
    let clicks: Vec<StudioClick> = drawn.iter().filter_map(StudioClick::read).collect();
    if clicks.is_empty() {
        return Ok(Vec::new());
    }
    work.read(work.propose(task).await?, move |job, config| {
        let (mut labels, image) = (job.labels(0)?, job.image(0)?);
        let mut next_id = u64::from(labels.fold(0, |largest, id| id.0.max(largest))) + 1;
        let mut picked = HashMap::new();
        for click in &clicks {
            let [x, y] = [(click.place[0], labels.ncols()), (click.place[1], labels.nrows())]
                .map(|(percent, side)| ((percent / 100.0 * side as f64) as usize).min(side - 1));
            let add = Edit::Add { x: x as u32, y: y as u32 };
            // Where there is no room for another segment, the earlier click keeps it.
            if picked.contains_key(&labels[[y, x]])
                && let Ok(edited) = edit::apply(&mut labels, &image, &add, next_id)
            {
                next_id = edited.next_id;
            }
            let class = config.classes.iter().find(|class| Some(*class) == click.class.as_ref());
            let class = class.unwrap_or(&config.classes[0]).as_str();
            picked.entry(labels[[y, x]]).or_insert(click.is_positive.then_some(class));
        }
        let mut regions = regions::of_labels(&labels, config, |id| *picked.get(&id)?);
        // These join an annotation whose other regions may come from another numbering.
        for region in &mut regions {
            region["id"] = uuid::Uuid::new_v4().simple().to_string().into();
        }
        Ok(regions)
    })
    .await
}
