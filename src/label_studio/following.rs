//! Predictions for the tasks that follow an annotated one.
//!
//! A project's tasks, in order of id, are a stack. A task's template is the nearest annotated task
//! before it. The first task has none, and gets a proposal.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::regions::{self, Annotated};
use super::studio::Task;
use super::work::{Work, digest};
use crate::kinds::propagate;
use crate::runtime::Result;

/// The predictions for each of `asked`: one, or none for a task that is annotated or has no template.
pub async fn predict(work: &Work, asked: &[Task]) -> Result<Vec<Vec<Value>>> {
    let tasks = work.studio.tasks().await?;
    let version = model_version(tasks.iter().filter(|task| is_annotated(task)));
    let wanted: HashSet<u64> = asked.iter().map(|task| task.id).collect();
    let mut predictions = HashMap::new();
    for run in tasks.chunk_by(|_, next| !is_annotated(next)) {
        let is_wanted = |&slice: &usize| wanted.contains(&run[slice].id);
        if is_annotated(&run[0]) {
            let slices = (1..run.len()).filter(is_wanted).collect();
            predictions.extend(carry(work, run, slices).await?);
        } else if is_wanted(&0) {
            predictions.insert(run[0].id, propose(work, &run[0]).await?);
        }
    }
    let finish = |mut prediction: Value| {
        prediction["model_version"] = version.as_str().into();
        prediction
    };
    Ok(asked.iter().map(|task| Vec::from_iter(predictions.remove(&task.id).map(finish))).collect())
}

/// It changes with any annotation, which makes Label Studio ask for its predictions again.
pub fn model_version<'a>(annotated: impl IntoIterator<Item = &'a Task>) -> String {
    let changes: Vec<_> = annotated.into_iter().map(|task| (task.id, &task.updated_at)).collect();
    format!("ringcut-{}", &digest(&json!([env!("CARGO_PKG_VERSION"), changes]))[..8])
}

fn is_annotated(task: &Task) -> bool {
    task.total_annotations > 0
}

async fn propose(work: &Work, task: &Task) -> Result<Value> {
    work.read(work.propose(task).await?, |job, config| {
        let class = config.classes[0].as_str();
        Ok(json!({"result": regions::of_labels(&job.labels(0)?, config, |_| Some(class))}))
    })
    .await
}

/// By task id, for the `slices` of a run of tasks whose first is annotated.
async fn carry(work: &Work, run: &[Task], slices: Vec<usize>) -> Result<Vec<(u64, Value)>> {
    let Some(&last) = slices.last() else { return Ok(Vec::new()) };
    let drawn = work.studio.regions(&run[0]).await?;
    let Some(annotated) = Annotated::read(&drawn, &work.config) else { return Ok(Vec::new()) };
    let images: Vec<_> = run.iter().map(|task| (task.id, &task.data)).collect();
    let inputs = digest(&json!([drawn, images]));
    let template = annotated.clone();
    let job = work.propagate(inputs, (run, last + 1), move |dim| template.geojson(dim)).await?;

    let ids: Vec<u64> = run.iter().map(|task| task.id).collect();
    work.read(job, move |job, config| {
        let predict = |slice| {
            let result = regions::of_labels(&job.labels(slice)?, config, |id| annotated.class(id));
            let score = propagate::quality(job, slice)?;
            Ok((ids[slice], json!({"result": result, "score": score})))
        };
        slices.into_iter().map(predict).collect()
    })
    .await
}
