//! One numbering for the two walks that meet between two templates.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Renumbering;
use super::tracks::IdSupply;
use crate::Label;
use crate::labels::{Overlap, Overlaps, Runs, match_greedily};

/// Segments on either side of the seam are one if they share this much of their union.
const SAME: f32 = 0.2;

pub type Names = FxHashMap<Label, Label>;

/// One of the walks: from a template to the seam.
pub struct Half<'a> {
    pub template: &'a BTreeSet<Label>,
    /// The ids that it gave out.
    pub born: std::ops::Range<u64>,
    /// Its last slice, in the frame that both halves share.
    pub seam: &'a Runs,
}

pub struct Numbering {
    pub forward: Names,
    pub backward: Names,
    /// The later template's ids that change.
    pub renumbered: Vec<Renumbering>,
    pub ids: IdSupply,
}

/// The earlier template keeps its ids. The later one keeps them too where the user's numbering of
/// the two agrees, and otherwise takes the ids that arrive at the seam. `was_used` knows the ids of
/// all slices up to the earlier template.
pub fn reconcile(
    forward: &Half<'_>,
    backward: &Half<'_>,
    was_used: impl Fn(Label) -> bool,
) -> Numbering {
    let overlaps = Overlaps::of(forward.seam, backward.seam).ranked(SAME, Overlap::jaccard);
    let matches = match_greedily(overlaps.iter().map(|overlap| overlap.ids));
    let comparable = matches.iter().filter(|(ours, _)| forward.template.contains(ours));
    let agrees =
        2 * comparable.clone().filter(|(ours, theirs)| ours == theirs).count() > comparable.count();
    let partners: Names = matches.iter().map(|&(ours, theirs)| (theirs, ours)).collect();
    let mut ids = IdSupply { next: forward.born.end.max(backward.born.start) };
    let (mut ahead, mut back) = (Names::default(), Names::default());

    // What the user named comes first, and a newborn of the forward walk gives way to it.
    let is_newborn = |id: Label| forward.born.contains(&u64::from(id));
    let stands =
        |id: Label| if agrees { forward.template.contains(&id) || !was_used(id) } else { false };
    let mut taken: FxHashSet<Label> =
        backward.template.iter().copied().filter(|&id| stands(id)).collect();
    for &id in backward.template.iter().filter(|&&id| stands(id)) {
        back.insert(id, id);
        if let Some(&partner) = partners
            .get(&id)
            .filter(|&&partner| is_newborn(partner) && !forward.template.contains(&id))
        {
            ahead.insert(partner, id);
        }
    }
    for id in forward.born.clone().map(|id| Label(id as u32)) {
        if taken.contains(&id) && !ahead.contains_key(&id) {
            ahead.insert(id, ids.fresh().unwrap_or(id));
        }
    }
    let others = backward.template.iter().copied().filter(|&id| !stands(id));
    for id in others.chain(backward.born.clone().map(|id| Label(id as u32))) {
        let inherited = partners.get(&id).map(|partner| *ahead.get(partner).unwrap_or(partner));
        let is_free = backward.template.contains(&id) && !was_used(id) && !is_newborn(id);
        let name =
            inherited.into_iter().chain(is_free.then_some(id)).find(|name| !taken.contains(name));
        let name = name.or_else(|| ids.fresh()).unwrap_or(id);
        taken.insert(name);
        back.insert(id, name);
    }
    let renumbered = backward.template.iter().map(|&sent| Renumbering { sent, used: back[&sent] });
    let renumbered = renumbered.filter(|change| change.sent != change.used).collect();
    Numbering { forward: ahead, backward: back, renumbered, ids }
}
