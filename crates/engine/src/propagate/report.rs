//! What propagation says about its results.

use serde::{Deserialize, Serialize};

use super::{Boundary, Flag, Misfit};
use crate::Label;
use crate::evidence::Detector;

/// How one slice was labeled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct SliceReport {
    pub slice: usize,
    /// The slice is a template's own.
    pub template: bool,
    /// How it was labeled. Missing on slices that release 0.1 labeled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// The number of labels on the slice.
    pub segments: usize,
    /// The whole image's motion, `[x, y]` in pixels, from the slice that it was propagated from.
    pub shift: [f32; 2],
    /// Where the stage jumped: how far the image has also turned, clockwise in degrees, and by what factor it has grown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zoom: Option<f32>,
    /// The width of the band that was searched, in pixels.
    pub max_shift: u32,
    /// The energy before the first sweep and after each one. Empty unless the topology was kept.
    pub energy: Vec<f64>,
    /// The correlation of its boundaries with those of the slice that it was propagated from, if that was measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agreement: Option<f32>,
    /// The share of the image that is a black margin.
    #[serde(default)]
    pub missing: f32,
    /// The number of events beside this slice that come of the meeting of two templates' walks.
    #[serde(default)]
    pub seam_events: usize,
    /// From 0 to 1: how well the boundaries and the image agree, and the image and its neighbor.
    pub quality: f32,
    /// What was wrong with the image, if anything.
    pub flag: Option<Flag>,
    /// The slice had too little to look ahead to, and may change when images are added.
    pub provisional: bool,
    /// The ids of this slice's template that were changed to match another template.
    pub renumbered: Vec<Renumbering>,
    /// Every id given out up to this slice is below this.
    pub next_id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct Renumbering {
    #[cfg_attr(feature = "interface", schema(value_type = u32))]
    pub sent: Label,
    #[cfg_attr(feature = "interface", schema(value_type = u32))]
    pub used: Label,
}

/// The ways in which a slice gets its labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The user gave them.
    Template,
    /// It was segmented, with the slices around it as evidence.
    Segmented,
    /// The last labels were moved and cut, with their topology kept.
    Cut,
    /// The last labels were kept, since the image is blank, foreign or shows no change.
    Copied,
    /// The last labels were moved by the disparities of a stereo pair, and cut if the topology is strict.
    Stereo,
}

/// A change of topology between slice `slice - 1` and slice `slice`.
///
/// To replay it on the adjacency graph: add the labels in `born`, drop those in `died`, add the
/// pairs in `gained` and drop those in `lost`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
pub struct Event {
    pub slice: usize,
    pub kind: EventKind,
    pub x: u32,
    pub y: u32,
    /// The labels that take part. For a split the parent is first, for a merge the survivor.
    #[cfg_attr(feature = "interface", schema(value_type = Vec<u32>))]
    pub ids: Vec<Label>,
    /// From 0 to 1.
    pub confidence: f32,
    #[cfg_attr(feature = "interface", schema(value_type = Vec<u32>))]
    pub born: Vec<Label>,
    #[cfg_attr(feature = "interface", schema(value_type = Vec<u32>))]
    pub died: Vec<Label>,
    #[cfg_attr(feature = "interface", schema(value_type = Vec<[u32; 2]>))]
    pub gained: Vec<[Label; 2]>,
    #[cfg_attr(feature = "interface", schema(value_type = Vec<[u32; 2]>))]
    pub lost: Vec<[Label; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Birth,
    Death,
    Split,
    Merge,
    /// Labels that live on both slices gained or lost each other as neighbors.
    Swap,
}

/// What was chosen for the whole stack.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// The boundary term in effect; never `auto`.
    pub boundary: Boundary,
    /// The look of a boundary was learned from a template's slice, starting from that term.
    pub learned: bool,
    /// The background of the template whose numbering leads.
    pub background: Option<Label>,
    /// It drew only a few of the segments. They were followed, and the rest left 0.
    pub partial: bool,
    /// What it taught, for [`Expertise::look`](super::Expertise::look).
    pub look: Detector,
    /// The templates that do not fit their slices.
    pub misfits: Vec<(Option<usize>, Misfit)>,
}

/// The slices most worth checking by eye, worst first: every flagged one, then a few of low quality.
pub fn worth_checking(reports: &[SliceReport]) -> Vec<usize> {
    let mut ranked: Vec<&SliceReport> = reports.iter().filter(|report| !report.template).collect();
    ranked.sort_by(|a, b| {
        (b.flag.is_some().cmp(&a.flag.is_some()))
            .then(a.quality.total_cmp(&b.quality))
            .then(a.slice.cmp(&b.slice))
    });
    let flagged = ranked.iter().filter(|report| report.flag.is_some()).count();
    let doubtful = ranked.len().div_ceil(10).min(10);
    ranked.iter().take(flagged + doubtful).map(|report| report.slice).collect()
}
