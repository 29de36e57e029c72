//! The changes of topology from one slice to the next.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Event, EventKind};
use crate::Label;
use crate::evidence::Strength;
use crate::grid::pair;
use crate::labels::{Overlaps, RegionGraph, Runs, Span};

type Pair = (Label, Label);

/// A segment that takes over at least this share of another's pixels split from it, or merged with it.
const MOSTLY: f32 = 0.8;
/// Below this share of that other's size, it was born in it, or died in it.
const SIZABLE: f32 = 0.25;

/// Sums over a label's pixels, or over those along a contact.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: u64,
    x: u64,
    y: u64,
    strength: u64,
}

impl Sums {
    fn place(&self) -> [u32; 2] {
        [self.x, self.y].map(|sum| (sum / self.count.max(1)) as u32)
    }

    fn mean_strength(&self) -> f32 {
        self.strength as f32 / (510 * self.count.max(1)) as f32
    }
}

/// A slice's labels and contacts.
#[derive(Default)]
pub struct Census {
    labels: FxHashMap<Label, Sums>,
    contacts: RegionGraph<Label, Sums>,
}

impl Census {
    pub fn of(map: &Runs, strength: &Strength) -> Self {
        let (width, strength) = (strength.ncols(), strength.as_slice().expect("standard layout"));
        let add = |sums: &mut Sums, span: &Span| {
            let count = span.x.len() as u64;
            sums.count += count;
            sums.x += count * (span.x.start + span.x.end - 1) as u64 / 2;
            sums.y += count * span.y as u64;
        };
        let mut census = Self::default();
        map.for_each(|label, span| add(census.labels.entry(label).or_default(), &span));
        census.contacts = map.graph(|sums: &mut Sums, border| {
            add(sums, &border.span);
            for pixel in border.span.indices(width) {
                sums.strength +=
                    u64::from(strength[pixel]) + u64::from(strength[pixel + border.offset]);
            }
        });
        census
    }
}

/// One side of a change: a slice's census, and its labels in the frame that both sides share.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub census: &'a Census,
    pub aligned: &'a Runs,
}

/// Events that turn the adjacency graph of `before` into that of `after`.
pub fn between(
    before: Side<'_>,
    after: Side<'_>,
    slice: usize,
    background: Option<Label>,
) -> Vec<Event> {
    let [mut lost, mut gained] = [(before, after), (after, before)].map(|(ours, theirs)| {
        let pairs = ours.census.contacts.all_edges().map(|(a, b, _)| (a, b));
        Changes::of(pairs.filter(|&(a, b)| !theirs.census.contacts.contains_edge(a, b)))
    });
    // The largest part of each label that lies in another, and that other: going backward, then forward.
    let mut sources = [FxHashMap::default(), FxHashMap::default()];
    for overlap in
        Overlaps::of(before.aligned, after.aligned).iter().filter(|one| one.ids.0 != one.ids.1)
    {
        let (old, new) = overlap.ids;
        for (sources, (label, source)) in sources.iter_mut().zip([(old, new), (new, old)]) {
            let largest: &mut (u32, Label) = sources.entry(label).or_default();
            *largest = (overlap.shared, source).max(*largest);
        }
    }
    // What comes out of the background is born, and does not split from it.
    sources.iter_mut().for_each(|sources| sources.retain(|_, source| Some(source.1) != background));
    // Played backward a death is a birth, so both are found the same way.
    let deaths = arrivals(after, before, &sources[0], [&mut lost, &mut gained], slice);
    let births = arrivals(before, after, &sources[1], [&mut gained, &mut lost], slice);
    let mut events = reversed(deaths, slice);
    events.extend(swaps(before.census, after.census, [&mut gained, &mut lost], slice));
    events.extend(births);
    events
}

/// The same changes in the other direction.
pub fn reversed(mut events: Vec<Event>, slice: usize) -> Vec<Event> {
    events.reverse();
    for event in &mut events {
        std::mem::swap(&mut event.born, &mut event.died);
        std::mem::swap(&mut event.gained, &mut event.lost);
        event.slice = slice;
        event.kind = match event.kind {
            EventKind::Birth => EventKind::Death,
            EventKind::Death => EventKind::Birth,
            EventKind::Split => EventKind::Merge,
            EventKind::Merge => EventKind::Split,
            EventKind::Swap => EventKind::Swap,
        };
    }
    events
}

/// The pairs that no event accounts for yet, each in both orders.
struct Changes(BTreeSet<Pair>);

impl Changes {
    fn of(pairs: impl Iterator<Item = Pair>) -> Self {
        Self(pairs.flat_map(|(a, b)| [(a, b), (b, a)]).collect())
    }

    fn partners(&self, label: Label) -> Vec<Label> {
        self.0.range((label, Label(0))..=(label, Label::MAX)).map(|pair| pair.1).collect()
    }

    fn take(&mut self, a: Label, b: Label) -> Option<[Label; 2]> {
        (self.0.remove(&(a, b)) & self.0.remove(&(b, a))).then(|| pair(a, b).into())
    }
}

/// An event for each label that only `after` has.
fn arrivals(
    before: Side<'_>,
    after: Side<'_>,
    sources: &FxHashMap<Label, (u32, Label)>,
    [gained, lost]: [&mut Changes; 2],
    slice: usize,
) -> Vec<Event> {
    let is_new = |label: &Label| !before.census.labels.contains_key(label);
    let mut newborns: Vec<Label> = after.census.labels.keys().copied().filter(is_new).collect();
    // The last is taken first, so that a contact of two newborns goes to the later one's event.
    newborns.sort_unstable_by(|a, b| b.cmp(a));
    let stays = |label: &Label| !is_new(label) && after.census.labels.contains_key(label);
    let mut events: Vec<Event> = newborns
        .into_iter()
        .map(|label| {
            let sums = after.census.labels[&label];
            let parent = sources.get(&label).copied().filter(|(shared, source)| {
                let whole = before.census.labels.get(source).map_or(0, |sums| sums.count);
                stays(source)
                    && *shared as f32 >= (MOSTLY * sums.count as f32).max(SIZABLE * whole as f32)
            });
            let neighbors = gained.partners(label);
            let outline = neighbors
                .iter()
                .map(|&other| after.census.contacts[(label, other)].mean_strength());
            let mut parted = Vec::new();
            for &one in neighbors.iter().filter(|one| stays(one)) {
                let others = lost
                    .partners(one)
                    .into_iter()
                    .filter(|other| stays(other) && neighbors.contains(other));
                parted.extend(
                    others
                        .collect::<Vec<_>>()
                        .into_iter()
                        .filter_map(|other| lost.take(one, other)),
                );
            }
            let [x, y] = sums.place();
            Event {
                slice,
                kind: if parent.is_some() { EventKind::Split } else { EventKind::Birth },
                x,
                y,
                ids: parent.map(|(_, source)| source).into_iter().chain([label]).collect(),
                // A segment is only as sure as its weakest side.
                confidence: outline.reduce(f32::min).unwrap_or(0.5),
                born: vec![label],
                died: Vec::new(),
                gained: neighbors.iter().filter_map(|&other| gained.take(label, other)).collect(),
                lost: parted,
            }
        })
        .collect();
    events.reverse();
    events
}

/// Pairs each gained contact with a lost one across it, where there is one.
fn swaps(
    before: &Census,
    after: &Census,
    [gained, lost]: [&mut Changes; 2],
    slice: usize,
) -> Vec<Event> {
    let lives_on = |&(a, b): &Pair| {
        a < b
            && [a, b]
                .iter()
                .all(|id| before.labels.contains_key(id) && after.labels.contains_key(id))
    };
    let [gained, mut lost] = [gained, lost]
        .map(|changes| -> Vec<Pair> { changes.0.iter().copied().filter(lives_on).collect() });
    let event = |gained: Option<Pair>, lost: Option<Pair>| {
        let contact =
            gained.map(|key| after.contacts[key]).or(lost.map(|key| before.contacts[key]));
        let contact = contact.unwrap_or_default();
        let [x, y] = contact.place();
        let [gained, lost] = [gained, lost]
            .map(|key| -> Vec<[Label; 2]> { key.into_iter().map(Into::into).collect() });
        let ids = gained.iter().chain(&lost).flatten().copied().collect();
        let (kind, confidence) = (EventKind::Swap, contact.mean_strength());
        Event {
            slice,
            kind,
            x,
            y,
            ids,
            confidence,
            born: Vec::new(),
            died: Vec::new(),
            gained,
            lost,
        }
    };
    let mut events = Vec::new();
    for (a, b) in gained {
        let touches_both = |id| [a, b].iter().all(|&end| after.contacts.contains_edge(id, end));
        let across = lost.iter().position(|&(c, d)| touches_both(c) && touches_both(d));
        events.push(event(Some((a, b)), across.map(|index| lost.remove(index))));
    }
    events.extend(lost.into_iter().map(|key| event(None, Some(key))));
    events
}
