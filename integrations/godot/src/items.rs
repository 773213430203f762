//! The canvas items that hold one viewport's pieces.
//!
//! - The *root* stands for the node's own drawing among its children. Its *body* places the map's pixels, and has the ground's cells
//!   and the flat props'.
//! - The *stand* has the rows of upright props. It sorts by y, so under a node that does too, Godot sorts them among the actors.
//!
//! They are touched only when something changes, since any change makes the editor draw again.

use std::collections::BTreeMap;

use godot::classes::RenderingServer;
use godot::classes::rendering_server::CanvasItemTextureRepeat;
use godot::prelude::*;

use crate::look::Look;
use crate::pieces::{CellKey, Cells, Piece, Pieces};

pub(crate) struct Items {
    ground: Layer,
    flat: Layer,
    upright: Layer,
    body: Item,
    root: Item,
    stand: Item,
    placing: Option<Placing>,
    look: Option<Look>,
}

/// Where the items hang.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Placing {
    pub(crate) parent: Rid,
    pub(crate) sorts_by_y: bool,
    pub(crate) layers: u32,
    pub(crate) tint: Color,
    /// From the map's pixels to the node.
    pub(crate) transform: Transform2D,
    /// The y at which the ground is sorted.
    pub(crate) ground_y: f32,
}

#[derive(Default)]
struct Layer(BTreeMap<CellKey, Cell>);

struct Cell {
    item: Item,
    pieces: Vec<Piece>,
}

struct Item(Rid);

impl Items {
    pub(crate) fn new() -> Self {
        let (root, stand) = (Item::new(Rid::Invalid), Item::new(Rid::Invalid));
        RenderingServer::singleton().canvas_item_set_sort_children_by_y(stand.0, true);
        Self {
            ground: Layer::default(),
            flat: Layer::default(),
            upright: Layer::default(),
            body: Item::new(root.0),
            root,
            stand,
            placing: None,
            look: None,
        }
    }

    pub(crate) fn draw(&mut self, pieces: Pieces, placing: Placing, look: &Look) {
        self.place(placing);
        if self.look.as_ref() != Some(look) {
            self.look = Some(look.clone());
            for cell in [&self.ground, &self.flat, &self.upright]
                .into_iter()
                .flat_map(|layer| layer.0.values())
            {
                look.apply_to(cell.item.0, cell.pieces[0].material);
            }
        }
        let mut server = RenderingServer::singleton();
        self.ground.draw(
            pieces.ground,
            look,
            |_| Vector2::ZERO,
            |_| Item::new(self.body.0),
        );
        self.flat.draw(
            pieces.flat,
            look,
            |_| Vector2::ZERO,
            |[_, number]| {
                let item = Item::new(self.body.0);
                server.canvas_item_set_draw_index(item.0, 1 + number as i32);
                item
            },
        );
        self.upright.draw(
            pieces.upright,
            look,
            |[row, _]| Vector2::new(0.0, row as f32),
            |[row, number]| {
                let item = Item::new(self.stand.0);
                server.canvas_item_set_transform(
                    item.0,
                    Transform2D::IDENTITY.translated(Vector2::new(0.0, row as f32)),
                );
                // Godot goes by this where two ys are all but equal.
                server.canvas_item_set_draw_index(
                    item.0,
                    (row.rem_euclid(1 << 20) << 10 | number.min(1023)) as i32,
                );
                server.canvas_item_set_visibility_layer(item.0, placing.layers);
                item
            },
        );
    }

    fn place(&mut self, placing: Placing) {
        let old = self.placing.replace(placing);
        if old == Some(placing) {
            return;
        }
        let mut server = RenderingServer::singleton();
        let has_moved = old
            .is_none_or(|old| (old.parent, old.sorts_by_y) != (placing.parent, placing.sorts_by_y));
        // After the children that are shown behind the node, or else before those that sort level with it.
        let first_index = if placing.sorts_by_y {
            i32::MIN
        } else {
            i32::MAX - 1
        };
        for (item, index) in [(self.root.0, first_index), (self.stand.0, first_index + 1)] {
            if has_moved {
                server.canvas_item_set_parent(item, placing.parent);
                server.canvas_item_set_draw_behind_parent(item, !placing.sorts_by_y);
                server.canvas_item_set_draw_index(item, index);
            }
            server.canvas_item_set_visibility_layer(item, placing.layers);
            server.canvas_item_set_modulate(item, placing.tint);
        }
        let lift = Vector2::new(0.0, placing.ground_y);
        server.canvas_item_set_transform(self.root.0, Transform2D::IDENTITY.translated(lift));
        server.canvas_item_set_transform(self.body.0, placing.transform.translated(-lift));
        server.canvas_item_set_transform(self.stand.0, placing.transform);
        if old.is_some_and(|old| old.layers != placing.layers) {
            self.upright = Layer::default();
        }
    }
}

impl Layer {
    fn draw(
        &mut self,
        cells: Cells,
        look: &Look,
        origin_of: impl Fn(CellKey) -> Vector2,
        mut new_item: impl FnMut(CellKey) -> Item,
    ) {
        self.0.retain(|key, _| cells.contains_key(key));
        for (key, pieces) in cells {
            let cell = self.0.entry(key).or_insert_with(|| Cell {
                item: new_item(key),
                pieces: Vec::new(),
            });
            if cell
                .pieces
                .first()
                .is_none_or(|old| old.material != pieces[0].material)
            {
                look.apply_to(cell.item.0, pieces[0].material);
            }
            if cell.pieces != pieces {
                RenderingServer::singleton().canvas_item_clear(cell.item.0);
                pieces
                    .iter()
                    .for_each(|piece| piece.add_to(cell.item.0, origin_of(key)));
                cell.pieces = pieces;
            }
        }
    }
}

impl Item {
    fn new(parent: Rid) -> Self {
        let mut server = RenderingServer::singleton();
        let rid = server.canvas_item_create();
        server.canvas_item_set_parent(rid, parent);
        server.canvas_item_set_interpolated(rid, false);
        server.canvas_item_set_default_texture_repeat(rid, CanvasItemTextureRepeat::DISABLED);
        Self(rid)
    }
}

impl Drop for Item {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.0);
    }
}
