//! One numbering for the two walks that meet between two templates.
//!
//! One template's ids are settled. The other's stand too, unless it is plainly numbered in another way,
//! or gives an id to a segment that cannot be the one that has it. Newborns take what is left.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Renumbering;
use super::upheaval::{Upheaval, Upheavals};
use crate::Label;
use crate::agglomerate::Moments;
use crate::evidence::quantile;
use crate::labels::{Mark, Overlap, Overlaps, Runs, match_greedily};

/// The two walks' segments on one slice are one if they share this much of their union.
const SAME: f32 = 0.2;
/// Fewer segments than this that last from one template to the other say nothing of their numberings.
const FEW: usize = 5;
/// A segment cannot have gone further than this many times the longest way of one that was followed, and its own width.
const FARTHEST: f32 = 3.0;

/// An id changes at the seam, unless its segment changed in size by this factor on the way there.
const UPHEAVAL: f32 = 1.3;

/// The final ids of a walk's segments.
#[derive(Default)]
pub struct Names {
    pub always: FxHashMap<Label, Label>,
    /// A segment that the two templates name differently has the other's id on these slices.
    handed_over: FxHashMap<Label, (RangeInclusive<usize>, Label)>,
}

impl Names {
    /// `slice` is None for the walk's own template.
    pub fn of(&self, id: Label, slice: Option<usize>) -> Label {
        match self.handed_over.get(&id) {
            Some((slices, other)) if slice.is_some_and(|slice| slices.contains(&slice)) => *other,
            _ => *self.always.get(&id).unwrap_or(&id),
        }
    }
}

/// Where the pieces of each id were in the last template that had it.
#[derive(Clone, Default)]
pub struct Places(BTreeMap<Label, Vec<Moments>>);

/// One of the walks: from a template to the seam.
pub struct Half {
    /// The template's segments, and the ids that the walk made up.
    pub template: Places,
    pub born: BTreeSet<Label>,
    /// The slice that both walks have labeled.
    pub seam: Runs<Mark>,
    pub upheavals: Upheavals,
}

pub struct Numbering {
    /// For the settled side, then for the other.
    pub names: [Names; 2],
    /// The other template's ids that change.
    pub renumbered: Vec<Renumbering>,
}

impl Places {
    pub fn of(marks: &Runs<Mark>) -> Self {
        let (pieces, marks) = marks.pieces();
        let (mut moments, mut places) = (vec![Moments::default(); pieces.count], Self::default());
        pieces.map.for_each(|piece, span| moments[piece].add(&span));
        for (label, moments) in
            marks.into_iter().zip(moments).filter_map(|(mark, one)| Some((mark.label()?, one)))
        {
            places.0.entry(label).or_default().push(moments);
        }
        places
    }

    pub fn update(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    fn has(&self, id: &Label) -> bool {
        self.0.contains_key(id)
    }

    fn ids(&self) -> impl Iterator<Item = Label> {
        self.0.keys().copied()
    }

    /// The ways from each piece of `id` to each of its pieces in `later`, with their mean width.
    fn ways(&self, later: &Self, id: Label) -> Vec<([f32; 2], f32)> {
        let pairs =
            self.0[&id].iter().flat_map(|from| later.0[&id].iter().map(move |to| (from, to)));
        let way = |(from, to): (&Moments, &Moments)| {
            let step = [0, 1].map(|axis| to.center()[axis] - from.center()[axis]);
            (step, from.area().sqrt().midpoint(to.area().sqrt()))
        };
        pairs.map(way).collect()
    }
}

/// The halves meet on slice `seam`. `known` has every id of the templates that are settled. `fresh` gives an id that nothing has.
pub fn reconcile(
    [settled, other]: [&Half; 2],
    seam: usize,
    known: &Places,
    mut fresh: impl FnMut() -> Option<Label>,
) -> Numbering {
    let overlaps = Overlaps::of(&settled.seam, &other.seam).ranked(SAME, Overlap::jaccard);
    let matches = match_greedily(
        overlaps.iter().filter_map(|overlap| overlap.ids.0.label().zip(overlap.ids.1.label())),
    );
    let standing = standing([settled, other], known, &matches);
    let [ours, theirs] = [settled, other].map(|half| half.seam.ids());
    let (mut near, mut far) = (FxHashMap::default(), FxHashMap::default());
    far.extend(standing.iter().map(|&id| (id, id)));
    // A walk that lost an id on the way gets it back, unless it has that id on another segment.
    for &(one, partner) in &matches {
        if standing.contains(&partner) {
            if settled.born.contains(&one)
                && !(settled.template.has(&partner) && ours.contains(&Mark::Segment(partner)))
            {
                near.insert(one, partner);
            }
        } else if settled.template.has(&one)
            && !(standing.contains(&one) && theirs.contains(&Mark::Segment(one)))
        {
            let is_second_use = standing.contains(&one) && other.template.has(&partner);
            far.extend((!is_second_use).then_some((partner, one)));
        }
    }
    let taken: FxHashSet<Label> = far.values().copied().collect();
    let kept = |id: Label| other.template.has(&id) && !known.has(&id) && !taken.contains(&id);
    let partners: FxHashMap<_, _> = matches.iter().map(|&(one, partner)| (partner, one)).collect();
    for id in other.template.ids().filter(|&id| kept(id)) {
        far.entry(id).or_insert(id);
        if let Some(&one) = partners.get(&id).filter(|one| settled.born.contains(one)) {
            near.entry(one).or_insert(far[&id]);
        }
    }
    for &id in &settled.born {
        near.entry(id).or_insert_with(|| fresh().unwrap_or(id));
    }
    for id in other.template.ids().chain(other.born.iter().copied()) {
        let inherited = partners.get(&id).and_then(|one| near.get(one)).copied();
        far.entry(id).or_insert_with(|| inherited.or_else(&mut fresh).unwrap_or(id));
    }
    let renumbered = other.template.ids().map(|sent| Renumbering { sent, used: far[&sent] });
    let renumbered = renumbered.filter(|change| change.sent != change.used).collect();
    let mut names = [near, far].map(|always| Names { always, ..Names::default() });
    for ids in matches.into_iter().map(<[Label; 2]>::from) {
        let is_only_in =
            |ours: &Half, theirs: &Half, id| ours.template.has(id) && !theirs.template.has(id);
        if is_only_in(settled, other, &ids[0])
            && is_only_in(other, settled, &ids[1])
            && standing.contains(&ids[1])
        {
            let upheavals = [settled.upheavals.of(ids[0]), other.upheavals.of(ids[1])];
            let side = usize::from(upheavals[1].factor > upheavals[0].factor);
            let Upheaval { factor, slice } = upheavals[side];
            let handover = (ids[side], (slice.min(seam)..=slice.max(seam), ids[1 - side]));
            names[side].handed_over.extend((factor > UPHEAVAL).then_some(handover));
        }
    }
    Numbering { names, renumbered }
}

/// The other template's ids that stay as they are, whatever they meet at the seam.
fn standing(
    [settled, other]: [&Half; 2],
    known: &Places,
    matches: &[(Label, Label)],
) -> BTreeSet<Label> {
    let lasting = matches
        .iter()
        .filter(|(ours, theirs)| settled.template.has(ours) && other.template.has(theirs));
    let (met, crossed): (Vec<_>, Vec<&(Label, Label)>) =
        lasting.partition(|(ours, theirs)| ours == theirs);
    let common = other.template.ids().filter(|id| settled.template.has(id)).count();
    let few = FEW.min(other.template.ids().count());
    let is_contradicted = common >= few || crossed.len() >= few.max(matches.len() / 2);
    if is_contradicted && 3 * met.len() < common.max(1) {
        return BTreeSet::new();
    }
    let steps = Vec::from_iter(met.iter().map(|(id, _)| known.ways(&other.template, *id)[0].0));
    let drift =
        [0, 1].map(|axis| quantile(&mut Vec::from_iter(steps.iter().map(|step| step[axis])), 0.5));
    let length = |step: [f32; 2]| (step[0] - drift[0]).hypot(step[1] - drift[1]);
    let longest = quantile(&mut Vec::from_iter(steps.iter().copied().map(length)), 0.95);
    let can_be_one = |id: &Label| {
        let is_near = |(step, width): ([f32; 2], f32)| length(step) <= FARTHEST * (longest + width);
        !known.has(id)
            || met.len() < FEW
            || met.contains(&&(*id, *id))
            || known.ways(&other.template, *id).into_iter().any(is_near)
    };
    other.template.ids().filter(can_be_one).collect()
}
