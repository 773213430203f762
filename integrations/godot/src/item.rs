//! The canvas item that holds one viewport's tiles.

use godot::classes::canvas_item::TextureFilter;
use godot::classes::rendering_server::{CanvasItemTextureFilter, CanvasItemTextureRepeat};
use godot::classes::{CanvasItem, RenderingServer};
use godot::prelude::*;
use vastmap::{Quad, Rect};

use crate::textures::Texture;
use crate::viewports::Watcher;

/// Sorts the tiles after the node's children that are shown behind it.
const LAST_OF_THOSE_BEHIND: i32 = i32::MAX;

/// It is touched only when something changes, since any change makes the editor draw again.
pub(crate) struct Item {
    rid: Rid,
    look: Option<Look>,
    pieces: Vec<Piece>,
}

/// What the item takes from the node and the viewport.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Look {
    parent: Rid,
    shift: Vector2,
    layers: u32,
    tint: Color,
    light_mask: i32,
    filter: TextureFilter,
}

#[derive(PartialEq)]
struct Piece {
    texture: Rid,
    world: Rect2,
    source: Rect2,
}

impl Look {
    pub(crate) fn of(node: &Gd<Node2D>, watcher: &Watcher) -> Self {
        Self {
            parent: node.get_canvas_item(),
            shift: watcher.lens.local_shift(),
            layers: watcher.layers,
            tint: node.get_self_modulate(),
            light_mask: node.get_light_mask(),
            filter: inherited_filter(node.clone().upcast()),
        }
    }
}

impl Item {
    pub(crate) fn new() -> Self {
        let mut server = RenderingServer::singleton();
        let rid = server.canvas_item_create();
        server.canvas_item_set_use_parent_material(rid, true);
        server.canvas_item_set_draw_behind_parent(rid, true);
        server.canvas_item_set_draw_index(rid, LAST_OF_THOSE_BEHIND);
        server.canvas_item_set_interpolated(rid, false);
        server.canvas_item_set_default_texture_repeat(rid, CanvasItemTextureRepeat::DISABLED);
        Self {
            rid,
            look: None,
            pieces: Vec::new(),
        }
    }

    pub(crate) fn set_look(&mut self, look: Look) {
        let old = self.look.replace(look);
        if old == Some(look) {
            return;
        }
        let mut server = RenderingServer::singleton();
        if old.is_none_or(|old| old.parent != look.parent) {
            server.canvas_item_set_parent(self.rid, look.parent);
        }
        server.canvas_item_set_transform(self.rid, Transform2D::IDENTITY.translated(look.shift));
        server.canvas_item_set_visibility_layer(self.rid, look.layers);
        server.canvas_item_set_self_modulate(self.rid, look.tint);
        server.canvas_item_set_light_mask(self.rid, look.light_mask);
        // The two lists have the same numbers.
        let filter = CanvasItemTextureFilter::from_ord(look.filter.ord());
        server.canvas_item_set_default_texture_filter(self.rid, filter);
    }

    pub(crate) fn draw<'a>(&mut self, quads: impl Iterator<Item = Quad<'a, Texture>>) {
        let pieces: Vec<_> = quads
            .map(|quad| Piece {
                texture: quad.texture.0,
                world: rectangle(quad.world),
                source: rectangle(quad.source),
            })
            .collect();
        if pieces == self.pieces {
            return;
        }
        let mut server = RenderingServer::singleton();
        server.canvas_item_clear(self.rid);
        for piece in &pieces {
            server
                .canvas_item_add_texture_rect_region_ex(
                    self.rid,
                    piece.world,
                    piece.texture,
                    piece.source,
                )
                // Filtering reaches into the gutter.
                .clip_uv(false)
                .done();
        }
        self.pieces = pieces;
    }
}

impl Drop for Item {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.rid);
    }
}

fn rectangle(rect: Rect) -> Rect2 {
    let [x, y, width, height] = rect.to_f32();
    Rect2::from_components(x, y, width, height)
}

/// The rendering server knows nothing of inheritance.
fn inherited_filter(item: Gd<CanvasItem>) -> TextureFilter {
    let filter = item.get_texture_filter();
    if filter != TextureFilter::PARENT_NODE || item.is_set_as_top_level() {
        return filter;
    }
    let parent = item.get_parent().and_then(|parent| parent.try_cast().ok());
    parent.map_or(filter, inherited_filter)
}
