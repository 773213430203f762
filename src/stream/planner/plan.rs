//! The planner's answer.

use rustc_hash::FxHashMap;

use crate::load::{Key, Urgency};

/// Why a tile is wanted. They claim room in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::stream) enum Role {
    /// A top tile, or one in view.
    Required,
    /// It is drawn in place of a missing one.
    Fallback,
    Pinned,
    Predicted,
}

#[derive(Clone, Copy)]
pub(in crate::stream) struct Want {
    pub(in crate::stream) key: Key,
    /// [`Urgency::UNWANTED`] for a tile that is to be kept, but not loaded.
    pub(in crate::stream) urgency: Urgency,
    pub(in crate::stream) role: Role,
}

#[derive(Default)]
pub(in crate::stream) struct Plan {
    wants: FxHashMap<Key, Want>,
    /// Whether it had to go by what tiles really cost, which changes as they arrive.
    pub(in crate::stream) is_tight: bool,
    /// Whether a pin or a prediction found no room.
    pub(in crate::stream) is_limited: bool,
}

impl Plan {
    pub(in crate::stream) fn contains(&self, key: Key) -> bool {
        self.wants.contains_key(&key)
    }

    pub(in crate::stream) fn wants(&self) -> impl Iterator<Item = Want> {
        self.wants.values().copied()
    }

    pub(in crate::stream) fn fallbacks(&self) -> impl Iterator<Item = Key> {
        self.wants()
            .filter(|want| want.role == Role::Fallback)
            .map(|want| want.key)
    }

    pub(in crate::stream) fn remove(&mut self, key: Key) {
        self.wants.remove(&key);
    }

    pub(super) fn clear(&mut self) {
        self.wants.clear();
        self.is_tight = false;
        self.is_limited = false;
    }

    /// A tile that is wanted twice keeps its first role and its greatest urgency. Returns whether it is new.
    pub(super) fn add(&mut self, want: Want) -> bool {
        let count = self.wants.len();
        let kept = self.wants.entry(want.key).or_insert(want);
        if want.urgency < kept.urgency {
            kept.urgency = want.urgency;
        }
        self.wants.len() > count
    }
}
