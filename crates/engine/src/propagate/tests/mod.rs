mod accidents;
mod adaptive;
mod corrections;
mod images;
mod input;
mod invariance;
mod objects;
mod strict;
mod templates;

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::*;
use crate::testing::naive;
use crate::{Cancel, Canceled, Image, Label, LabelMap};

const STRICT: Settings = Settings {
    topology: Topology::Strict,
    boundary: Boundary::Auto,
    max_shift: None,
    background: Background::Auto,
    unlabeled: None,
    motion: MotionKind::Auto,
};
const ADAPTIVE: Settings = Settings { topology: Topology::Adaptive, ..STRICT };

#[derive(Clone, Debug, PartialEq)]
struct Slice {
    labels: LabelMap,
    report: SliceReport,
    events: Vec<Event>,
    tracks: Tracks,
}

impl From<Finished> for Slice {
    fn from(Finished { labels, report, events, tracks, .. }: Finished) -> Self {
        Self { labels, report, events, tracks }
    }
}

struct TestStack<'a> {
    images: &'a [Image],
    stored: BTreeMap<usize, Slice>,
    finished: Mutex<BTreeMap<usize, Slice>>,
}

impl Stack for TestStack<'_> {
    type Error = Canceled;

    fn slices(&self) -> usize {
        self.images.len()
    }

    fn image(&self, slice: usize) -> Result<Image, Canceled> {
        Ok(self.images[slice].clone())
    }

    fn finish(&self, finished: Finished) -> Result<(), Canceled> {
        let old = self.finished.lock().unwrap().insert(finished.report.slice, finished.into());
        assert!(old.is_none(), "a slice was finished twice, or after it was stored");
        Ok(())
    }

    fn is_stored(&self, slice: usize) -> bool {
        self.stored.contains_key(&slice)
    }

    fn stored(&self, slice: usize) -> Result<Option<Stored>, Canceled> {
        Ok(self
            .stored
            .get(&slice)
            .cloned()
            .map(|Slice { labels, tracks, .. }| Stored { labels, tracks }))
    }
}

fn template(slice: usize, labels: &LabelMap) -> Template {
    Template { slice: Some(slice), labels: labels.clone() }
}

fn unseen(labels: &LabelMap) -> Template {
    Template { slice: None, labels: labels.clone() }
}

fn run(images: &[Image], templates: &[Template], settings: Settings) -> Vec<Slice> {
    resume(images, templates, settings, BTreeMap::new())
}

fn resume(
    images: &[Image],
    templates: &[Template],
    settings: Settings,
    stored: BTreeMap<usize, Slice>,
) -> Vec<Slice> {
    let stack = TestStack { images, finished: stored.clone().into(), stored };
    propagate(&stack, templates, settings, &Cancel::default()).unwrap();
    let slices: Vec<Slice> = stack.finished.into_inner().unwrap().into_values().collect();
    assert_eq!(slices.len(), images.len());
    slices
}

/// Replaying the events on each slice's graph must give exactly the next one's.
fn assert_events_replay(slices: &[Slice]) {
    for (slice, [before, after]) in (1..).zip(slices.array_windows()) {
        let (mut ids, mut pairs) = (naive::ids(&before.labels), naive::adjacent(&before.labels));
        for event in slices.iter().flat_map(|one| &one.events).filter(|event| event.slice == slice)
        {
            assert!(event.born.iter().all(|&id| ids.insert(id)), "{event:?}");
            assert!(event.died.iter().all(|id| ids.remove(id)), "{event:?}");
            assert!(event.gained.iter().all(|&pair| pairs.insert(pair)), "{event:?}");
            assert!(event.lost.iter().all(|pair| pairs.remove(pair)), "{event:?}");
            assert!((0.0..=1.0).contains(&event.confidence), "{event:?}");
        }
        assert_eq!(ids, naive::ids(&after.labels), "slice {slice}");
        assert_eq!(pairs, naive::adjacent(&after.labels), "slice {slice}");
    }
}
