//! Where each segment of a walk changed most. If it has to change its id, as a mother does for her daughter's, it does so there.

use rustc_hash::FxHashMap;

use crate::Label;
use crate::labels::Runs;

#[derive(Clone, Copy, Debug, Default)]
pub struct Upheaval {
    /// How many times larger or smaller it became, and on which slice.
    pub factor: f32,
    pub slice: usize,
}

#[derive(Default)]
pub struct Upheavals {
    areas: FxHashMap<Label, usize>,
    greatest: FxHashMap<Label, Upheaval>,
}

impl Upheavals {
    /// From a template's labels.
    pub fn new(labels: &Runs) -> Self {
        let mut upheavals = Self::default();
        upheavals.add(0, labels);
        upheavals
    }

    pub fn add(&mut self, slice: usize, labels: &Runs) {
        let before = std::mem::take(&mut self.areas);
        labels.for_each(|id, span| *self.areas.entry(id).or_default() += span.x.len());
        for (id, [now, before]) in
            self.areas.iter().filter_map(|(id, &now)| Some((*id, [now, *before.get(id)?])))
        {
            let (factor, greatest) = (
                now.max(before) as f32 / now.min(before) as f32,
                self.greatest.entry(id).or_default(),
            );
            if factor > greatest.factor {
                *greatest = Upheaval { factor, slice };
            }
        }
    }

    pub fn of(&self, id: Label) -> Upheaval {
        self.greatest.get(&id).copied().unwrap_or_default()
    }
}
