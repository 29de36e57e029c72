//! What is known of each segment's past. An id is only a name, and says nothing of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::ids::IdSupply;
use crate::agglomerate::{Ancestry, Past, Prediction, Style, inner_lines};
use crate::evidence::PreparedSlice;
use crate::grid::{Label, Region};
use crate::labels::{Mark, Regions, Runs};
use crate::motion::Motion;

/// A newborn has half of its greatest age after this many slices. That age is this, beside 1 for a drawn segment.
const MATURITY: f32 = 2.0;
const ELDEST: f32 = 0.8;

/// The state of a walk, beside its labels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tracks {
    pub ids: IdSupply,
    /// The slice that the labels were drawn or decided on, if its image can be trusted.
    pub(super) decided: Option<usize>,
    /// The last slice whose image was good.
    pub(super) last_good: Option<usize>,
    /// How well the recent slices agreed with those before them.
    pub(super) agreement: Option<f32>,
    /// The labels are a template's.
    pub(super) is_drawn: bool,
    style: Style,
    /// Of the living segments. One that is missing was drawn, and has nothing else to its name.
    living: BTreeMap<Label, Track>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Track {
    /// The slices since it was born, unless it was drawn.
    #[serde(skip_serializing_if = "is_default")]
    age: Option<u16>,
    #[serde(skip_serializing_if = "is_default")]
    parent: Option<Label>,
    /// See [`Past`].
    #[serde(skip_serializing_if = "is_default")]
    lines: u8,
    #[serde(skip_serializing_if = "is_default")]
    velocity: [i16; 2],
    /// A partial template left it out, or its parent.
    #[serde(skip_serializing_if = "is_default")]
    is_hidden: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Tracks {
    /// On a template's slice, whose marks are at the scale of `prepared`.
    pub(super) fn drawn(ids: IdSupply, seen: Option<(usize, &PreparedSlice, &Runs<Mark>)>) -> Self {
        let Some((slice, prepared, marks)) = seen else {
            return Self { ids, is_drawn: true, ..Self::default() };
        };
        let lines = inner_lines(marks, prepared.strength());
        let track = |(label, lines): (Label, f32)| {
            (label, Track { lines: (255.0 * lines) as u8, ..Track::default() })
        };
        let living = lines.into_iter().map(track).filter(|(_, track)| !is_default(track)).collect();
        Self {
            ids,
            decided: Some(slice),
            last_good: Some(slice),
            agreement: None,
            is_drawn: true,
            style: Style::of(marks, prepared.strength()),
            living,
        }
    }

    /// Moves `marks`, which are of the slice `before` and at its scale, to the next.
    pub(super) fn predict(
        &self,
        marks: &Runs<Mark>,
        before: Option<&PreparedSlice>,
        motion: &Motion,
    ) -> Prediction {
        let Prediction { mut regions, pasts, .. } = Prediction::still(marks);
        let mut tones = vec![[0.0; 2]; regions.count];
        if let Some(before) = before {
            regions.map.for_each(|region, span| {
                let (length, tone) =
                    (span.x.len() as f32, before.tone[[span.y, span.x.start.midpoint(span.x.end)]]);
                tones[region] = [
                    tones[region][0] + length,
                    tones[region][1] + length * f32::from(tone) / 255.0,
                ];
            });
        }
        let past = |(Past { mark, .. }, [area, tone]): (Past, [f32; 2])| {
            let Some(label) = mark.label() else { return Past { mark, ..Past::default() } };
            let Track { age, lines, velocity, .. } =
                self.living.get(&label).copied().unwrap_or_default();
            let age = age.map_or(1.0, |age| ELDEST * f32::from(age) / (f32::from(age) + MATURITY));
            Past {
                mark,
                age,
                lines,
                velocity: velocity.map(f32::from),
                tone: before.map(|_| tone / area.max(1.0)),
            }
        };
        let mut pasts: Vec<Past> = pasts.into_iter().zip(tones).map(past).collect();
        regions.map = motion.carry(&regions.map);
        if let Some(was_seen) = motion.was_in_view(marks.dim()) {
            let unseen = Region(regions.count as u32);
            let map =
                regions.map.combine(
                    &Runs::from(&was_seen),
                    |(region, was_seen)| if was_seen { region } else { unseen },
                );
            regions = Regions { map, count: regions.count + 1 };
            pasts.push(Past::default());
        }
        Prediction { regions, pasts, is_drawn: self.is_drawn, style: self.style }
    }

    /// Goes on to a slice whose segments have these ancestries, and gives each its mark. Once the ids that are
    /// not `reserved` have run out, a newborn stays unknown. If `is_partial`, only a shown segment's daughter is shown.
    pub(super) fn advance(
        &mut self,
        prediction: &Prediction,
        ancestries: &[Ancestry],
        reserved: &BTreeSet<Label>,
        is_partial: bool,
    ) -> Vec<Mark> {
        let before = std::mem::take(&mut self.living);
        let label = |region: Region| {
            prediction.pasts[region].mark.label().expect("only segments are linked")
        };
        let has_background = ancestries.contains(&Ancestry::Background);
        let mark = |ancestry: &Ancestry| {
            let (label, track) = match *ancestry {
                Ancestry::Background => return Mark::Background,
                Ancestry::Heir(region, step) => {
                    let track = before.get(&label(region)).copied().unwrap_or_default();
                    // Only separate objects keep a course of their own.
                    let velocity = step.map(|step| step.round() as i16 * i16::from(has_background));
                    (
                        label(region),
                        Track {
                            age: track.age.map(|age| age.saturating_add(1)),
                            velocity,
                            ..track
                        },
                    )
                }
                Ancestry::Newborn(parent) => {
                    let parent = parent.map(label);
                    let Some(label) = self.ids.fresh(|id| !reserved.contains(&id)) else {
                        return Mark::Unknown;
                    };
                    let is_hidden =
                        |parent| before.get(&parent).is_some_and(|track| track.is_hidden);
                    let is_hidden = is_partial && parent.is_none_or(is_hidden);
                    (label, Track { age: Some(0), parent, is_hidden, ..Track::default() })
                }
            };
            if !is_default(&track) {
                self.living.entry(label).or_insert(track);
            }
            Mark::Segment(label)
        };
        ancestries.iter().map(mark).collect()
    }

    pub(super) fn hide(&mut self, label: Label) {
        self.living.entry(label).or_default().is_hidden = true;
    }

    /// With 0 for the hidden segments.
    pub(super) fn shown(&self, labels: &Runs) -> Runs {
        let hidden = self.living.iter().filter(|(_, track)| track.is_hidden);
        let hidden: rustc_hash::FxHashSet<Label> = hidden.map(|(&label, _)| label).collect();
        labels.map(|label| if hidden.contains(&label) { Label(0) } else { label })
    }

    pub(super) fn renamed(self, name: impl Fn(Label) -> Label, ids: IdSupply) -> Self {
        let renamed = |(label, track): (Label, Track)| {
            (name(label), Track { parent: track.parent.map(&name), ..track })
        };
        Self { ids, living: self.living.into_iter().map(renamed).collect(), ..self }
    }
}
