//! One numbering for the two walks that meet between two templates.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Renumbering;
use super::ids::IdSupply;
use crate::Label;
use crate::labels::{Mark, Overlap, Overlaps, Runs, match_greedily};

/// Segments on either side of the seam are one if they share this much of their union.
const SAME: f32 = 0.2;
/// Fewer segments than this that last from one template to the other say nothing of their numberings.
const FEW: usize = 5;

pub type Names = FxHashMap<Label, Label>;

/// One of the walks: from a template to the seam.
pub struct Half<'a> {
    /// The segments that the user drew, and the ids that the walk gave out.
    pub template: &'a BTreeSet<Label>,
    pub born: BTreeSet<Label>,
    /// Its last slice, in the frame that both halves share.
    pub seam: Runs<Mark>,
}

pub struct Numbering {
    pub forward: Names,
    pub backward: Names,
    /// The later template's ids that change.
    pub renumbered: Vec<Renumbering>,
    pub ids: IdSupply,
}

/// The earlier template keeps its ids. The later one keeps them too unless the user plainly numbered
/// the two apart, and then takes the ids that arrive at the seam. `ids` is the forward walk's supply, and
/// `was_used` knows the ids of all slices up to the earlier template.
pub fn reconcile(
    forward: &Half<'_>,
    backward: &Half<'_>,
    mut ids: IdSupply,
    was_used: impl Fn(Label) -> bool,
) -> Numbering {
    let overlaps = Overlaps::of(&forward.seam, &backward.seam).ranked(SAME, Overlap::jaccard);
    let matches = match_greedily(
        overlaps.iter().filter_map(|overlap| overlap.ids.0.label().zip(overlap.ids.1.label())),
    );
    let agrees = numberings_agree(forward.template, backward.template, &matches);
    let partners: Names = matches.iter().map(|&(ours, theirs)| (theirs, ours)).collect();
    let (mut ahead, mut back) = (Names::default(), Names::default());
    ids.reserve(backward.template);

    // What the user named comes first, and a newborn of the forward walk gives way to it.
    let is_newborn = |id: Label| forward.born.contains(&id);
    let stands = |id: Label| agrees && (forward.template.contains(&id) || !was_used(id));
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
    for &id in &forward.born {
        if taken.contains(&id) && !ahead.contains_key(&id) {
            ahead.insert(id, ids.fresh().unwrap_or(id));
        }
    }
    for &id in backward.template.iter().filter(|&&id| !stands(id)).chain(&backward.born) {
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

/// Ids that both templates use must meet at the seam. If there are none, the segments must be others too.
fn numberings_agree(
    first: &BTreeSet<Label>,
    second: &BTreeSet<Label>,
    matches: &[(Label, Label)],
) -> bool {
    let lasting =
        matches.iter().filter(|(ours, theirs)| first.contains(ours) && second.contains(theirs));
    match first.intersection(second).count() {
        0 => lasting.count() < FEW.max(matches.len() / 2),
        common => 3 * lasting.filter(|(ours, theirs)| ours == theirs).count() >= common,
    }
}
