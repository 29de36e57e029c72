//! Each label followed through a stack.

use rustc_hash::FxHashMap;

use crate::Label;
use crate::labels::{RegionGraph, Runs};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grain {
    pub label: Label,
    /// In voxels.
    pub volume: u64,
    pub first_slice: usize,
    pub last_slice: usize,
    /// The labels that it shares a voxel face with, within a slice or between two.
    pub faces: usize,
    /// It reaches a side of the volume, the first and last slices included.
    pub touches_edge: bool,
}

/// Takes slices in order, and keeps only the last.
#[derive(Default)]
pub struct Grains {
    grains: FxHashMap<Label, Grain>,
    faces: RegionGraph<Label, ()>,
    previous: Option<Runs>,
    slices: usize,
}

impl Grains {
    pub fn add_slice(&mut self, labels: impl Into<Runs>) {
        let runs = labels.into();
        let ((height, width), slice) = (runs.dim(), self.slices);
        runs.for_each(|label, span| {
            let grain = self.grains.entry(label).or_insert(Grain {
                label,
                first_slice: slice,
                ..Grain::default()
            });
            grain.volume += span.x.len() as u64;
            grain.last_slice = slice;
            grain.touches_edge |= span.touches_edge((height, width));
        });
        let mut meet = |[a, b]: [Label; 2]| _ = a != b && self.faces.add_edge(a, b, ()).is_none();
        runs.for_each_border(|border| meet(border.ids));
        if let Some(previous) = &self.previous {
            runs.for_each_overlap(previous, |ids, _| meet(ids.into()));
        }
        self.previous = Some(runs);
        self.slices += 1;
    }

    /// In ascending order of labels.
    pub fn finish(self) -> Vec<Grain> {
        let mut grains: Vec<Grain> = self.grains.into_values().collect();
        grains.sort_unstable_by_key(|grain| grain.label);
        for grain in &mut grains {
            grain.faces = self.faces.neighbors(grain.label).count();
            grain.touches_edge |= grain.first_slice == 0 || grain.last_slice + 1 == self.slices;
        }
        grains
    }
}
