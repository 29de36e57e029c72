//! What a map can hold. Labels are the user's, and regions are numbered anew for each map.

use std::fmt::{self, Debug, Display};
use std::hash::Hash;
use std::ops::{Index, IndexMut};

use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// A segment's id, as the user sends and gets it.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[serde(transparent)]
#[repr(transparent)]
pub struct Label(pub u32);

/// A label for every pixel, indexed `[row, column]`.
pub type LabelMap = Array2<Label>;

/// One 4-connected piece of a map, numbered from 0. It indexes lists that have an entry for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Region(pub u32);

/// Any small value that a map can be made of.
pub trait Id: Copy + Ord + Hash + Default + Debug + Send + Sync {}

impl<T: Copy + Ord + Hash + Default + Debug + Send + Sync> Id for T {}

/// Two ids in ascending order, as the key of an unordered pair.
#[inline]
pub fn pair<T: Id>(a: T, b: T) -> (T, T) {
    (a.min(b), a.max(b))
}

impl Label {
    pub const MAX: Self = Self(u32::MAX);
}

impl From<u32> for Label {
    fn from(id: u32) -> Self {
        Self(id)
    }
}

impl From<Label> for u32 {
    fn from(label: Label) -> Self {
        label.0
    }
}

impl From<Label> for u64 {
    fn from(label: Label) -> Self {
        label.0.into()
    }
}

impl Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.0, out)
    }
}

impl Region {
    /// The first `count` regions.
    pub fn all(count: usize) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (0..count as u32).map(Self)
    }
}

macro_rules! indexed_by_region {
    ($($list:ty),*) => {$(
        impl<T> Index<Region> for $list {
            type Output = T;

            #[inline]
            fn index(&self, region: Region) -> &T {
                &self[region.0 as usize]
            }
        }

        impl<T> IndexMut<Region> for $list {
            #[inline]
            fn index_mut(&mut self, region: Region) -> &mut T {
                &mut self[region.0 as usize]
            }
        }
    )*};
}

indexed_by_region!([T], Vec<T>);
