//! What is known of a stored map besides its geometry.

use std::sync::Arc;

use super::layout::Layout;
use super::parts::Contents;
use vastmap_core::base::names::Filter;
use vastmap_core::codec::TileFormat;

#[derive(Clone)]
pub(super) struct Facts {
    pub(super) layout: Layout,
    pub(super) format: TileFormat,
    pub(super) quality: Option<u8>,
    /// How its levels were made, where it says.
    pub(super) filter: Option<Filter>,
    pub(super) is_data: bool,
    pub(super) opaque: bool,
    pub(super) content_id: Option<String>,
    pub(super) warnings: Vec<String>,
    pub(super) channels: Vec<String>,
    /// Its objects and props.
    pub(super) contents: Option<Arc<Contents>>,
}

impl Facts {
    /// For a map that says no more of itself.
    pub(super) fn new(layout: Layout, format: TileFormat) -> Self {
        Self {
            layout,
            format,
            quality: None,
            filter: None,
            is_data: false,
            opaque: false,
            content_id: None,
            warnings: Vec::new(),
            channels: Vec::new(),
            contents: None,
        }
    }
}
