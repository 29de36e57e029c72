//! Pairs the ids of two maps one to one.

use rustc_hash::FxHashSet;

use crate::grid::Id;

/// Takes each candidate, in the order given, unless one of its ids is already paired.
pub fn match_greedily<A: Id, B: Id>(candidates: impl IntoIterator<Item = (A, B)>) -> Vec<(A, B)> {
    let (mut ours, mut theirs) = (FxHashSet::default(), FxHashSet::default());
    let is_free = |&(a, b): &(A, B)| !ours.contains(&a) && theirs.insert(b) && ours.insert(a);
    candidates.into_iter().filter(is_free).collect()
}
