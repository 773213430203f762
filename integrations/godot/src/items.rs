//! The canvas items that hold one viewport's tiles: a root that stands for the node's own drawing among its children, a body
//! that places the map's pixels, and the cells with the tiles.
//!
//! They are touched only when something changes, since any change makes the editor draw again.

use std::collections::BTreeMap;

use godot::classes::RenderingServer;
use godot::classes::rendering_server::CanvasItemTextureRepeat;
use godot::prelude::*;
use vastmap::{Quad, Rect};

use crate::look::Look;
use crate::textures::Texture;
use crate::values::rectangle;

/// With many lights, a cell is at most this many screen pixels wide, so that few of them meet on one.
const CELL_SIDE: f64 = 192.0;
const MOST_CUTS: f64 = 64.0;

pub(crate) struct Items {
    cells: BTreeMap<CellKey, Cell>,
    body: Item,
    root: Item,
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
}

/// How much of the map one cell has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grain {
    Whole,
    Tile,
    /// A tile, or a part of one that is large on the screen.
    Fine,
}

/// A cell's corner on the map, as bits.
type CellKey = [u64; 2];

/// The pieces to draw, by the cell that each belongs to.
#[derive(Default, PartialEq)]
pub(crate) struct Pieces(BTreeMap<CellKey, Vec<Piece>>);

#[derive(Clone, Copy, PartialEq)]
struct Piece {
    texture: Rid,
    world: Rect2,
    source: Rect2,
}

struct Cell {
    item: Item,
    pieces: Vec<Piece>,
}

struct Item(Rid);

impl Pieces {
    /// Leaves out the cells that are off a screen of this size.
    pub(crate) fn add(&mut self, quad: &Quad<'_, Texture>, screen: [u32; 2], grain: Grain) {
        if grain == Grain::Whole {
            return self.push([0; 2], Piece::new(quad, quad.world, quad.source));
        }
        let [origin, right, _, below] = quad.screen.map(Vector2::from_array);
        let most_cuts = if grain == Grain::Fine { MOST_CUTS } else { 1.0 };
        let cuts = |edge: Vector2| {
            (f64::from(edge.length()) / CELL_SIDE)
                .log2()
                .ceil()
                .exp2()
                .clamp(1.0, most_cuts)
        };
        let (across, down) = (right - origin, below - origin);
        let (columns, rows) = (cuts(across), cuts(down));
        let seen = Rect2::new(
            Vector2::ZERO,
            Vector2::new(screen[0] as f32, screen[1] as f32),
        );
        let reach = across.length() / columns as f32 + down.length() / rows as f32;
        for row in (0..rows as u32).map(f64::from) {
            for column in (0..columns as u32).map(f64::from) {
                let share = Rect {
                    left: column / columns,
                    top: row / rows,
                    right: (column + 1.0) / columns,
                    bottom: (row + 1.0) / rows,
                };
                if seen
                    .grow(reach)
                    .contains_point(origin + across * share.left as f32 + down * share.top as f32)
                {
                    let world = part_of(quad.world, share);
                    let key = [world.left, world.top].map(f64::to_bits);
                    self.push(key, Piece::new(quad, world, part_of(quad.source, share)));
                }
            }
        }
    }

    /// Two repeats of a parallax node may both see a piece, and Godot draws it for each by itself.
    fn push(&mut self, key: CellKey, piece: Piece) {
        let cell = self.0.entry(key).or_default();
        if !cell.contains(&piece) {
            cell.push(piece);
        }
    }

    /// Draws them as the node's own drawing, which is what clips its children.
    pub(crate) fn draw_on_node(&self, item: Rid, transform: Transform2D) {
        let mut server = RenderingServer::singleton();
        server.canvas_item_clear(item);
        server.canvas_item_add_set_transform(item, transform);
        for piece in self.0.values().flatten() {
            piece.add_to(item);
        }
    }
}

fn part_of(whole: Rect, share: Rect) -> Rect {
    Rect {
        left: whole.left + share.left * whole.width(),
        top: whole.top + share.top * whole.height(),
        right: whole.left + share.right * whole.width(),
        bottom: whole.top + share.bottom * whole.height(),
    }
}

impl Piece {
    fn new(quad: &Quad<'_, Texture>, world: Rect, source: Rect) -> Self {
        Self {
            texture: quad.texture.0,
            world: rectangle(world),
            source: rectangle(source),
        }
    }

    fn add_to(&self, item: Rid) {
        RenderingServer::singleton()
            .canvas_item_add_texture_rect_region_ex(item, self.world, self.texture, self.source)
            // Filtering reaches into the gutter.
            .clip_uv(false)
            .done();
    }
}

impl Items {
    pub(crate) fn new() -> Self {
        let root = Item::new(Rid::Invalid);
        Self {
            cells: BTreeMap::new(),
            body: Item::new(root.0),
            root,
            placing: None,
            look: None,
        }
    }

    pub(crate) fn place(&mut self, placing: Placing) {
        let old = self.placing.replace(placing);
        if old == Some(placing) {
            return;
        }
        let mut server = RenderingServer::singleton();
        if old
            .is_none_or(|old| (old.parent, old.sorts_by_y) != (placing.parent, placing.sorts_by_y))
        {
            server.canvas_item_set_parent(self.root.0, placing.parent);
            // After the children that are shown behind the node, or else before those that sort level with it.
            server.canvas_item_set_draw_behind_parent(self.root.0, !placing.sorts_by_y);
            server.canvas_item_set_draw_index(
                self.root.0,
                if placing.sorts_by_y {
                    i32::MIN
                } else {
                    i32::MAX
                },
            );
        }
        server.canvas_item_set_visibility_layer(self.root.0, placing.layers);
        server.canvas_item_set_modulate(self.root.0, placing.tint);
        server.canvas_item_set_transform(self.body.0, placing.transform);
    }

    pub(crate) fn draw(&mut self, Pieces(pieces): Pieces, look: &Look) {
        self.cells.retain(|key, _| pieces.contains_key(key));
        if self.look.as_ref() != Some(look) {
            self.look = Some(look.clone());
            self.cells
                .values()
                .for_each(|cell| look.apply_to(cell.item.0));
        }
        for (key, pieces) in pieces {
            let cell = self.cells.entry(key).or_insert_with(|| {
                let item = Item::new(self.body.0);
                look.apply_to(item.0);
                Cell {
                    item,
                    pieces: Vec::new(),
                }
            });
            if cell.pieces != pieces {
                RenderingServer::singleton().canvas_item_clear(cell.item.0);
                pieces.iter().for_each(|piece| piece.add_to(cell.item.0));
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
