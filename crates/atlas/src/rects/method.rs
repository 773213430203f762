//! Chooses among the algorithms that make one pass.

use super::problem::{Item, Layout};
use super::{llabf, maxrects, skyline};

/// One way to lay items out in a given order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Llabf,
    /// A skyline packer that leaves more to the order, which suits a search.
    Snug,
    MaxRects,
}

impl Method {
    pub(super) fn run(self, items: &[Item], page: [u32; 2], layout: &mut Layout) {
        layout.clear();
        match self {
            Self::Llabf => llabf::pack(items, page, layout),
            Self::Snug => skyline::pack_snugly(items, page, layout),
            Self::MaxRects => maxrects::pack(items, page, layout),
        }
    }
}
