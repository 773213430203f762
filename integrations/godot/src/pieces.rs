//! What one viewport draws of a map, in cells that become one canvas item each.

use std::collections::BTreeMap;

use godot::classes::RenderingServer;
use godot::prelude::*;
use vastmap::{PropQuad, Quad, Rect};

use crate::textures::Texture;
use crate::values::rectangle;

/// With many lights, a cell is at most this many screen pixels wide, so that few of them meet on one.
const CELL_SIDE: f64 = 192.0;
const MOST_CUTS: f64 = 64.0;

/// How much of the map one cell has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grain {
    Whole,
    Tile,
    /// A tile, or a part of one that is large on the screen.
    Fine,
}

/// For the ground, a cell's corner on the map as bits. For props, the map's row that they stand in and a number within that.
pub(crate) type CellKey = [i64; 2];
pub(crate) type Cells = BTreeMap<CellKey, Vec<Piece>>;

#[derive(Default, PartialEq)]
pub(crate) struct Pieces {
    pub(crate) ground: Cells,
    pub(crate) flat: Cells,
    pub(crate) upright: Cells,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Piece {
    texture: Rid,
    /// The copy of the node's material that has its channels, if that reads any.
    pub(crate) material: Option<Rid>,
    world: Rect2,
    source: Rect2,
    alpha: f32,
}

impl Pieces {
    /// Leaves out the cells that are off a screen of this size.
    pub(crate) fn add_ground(
        &mut self,
        quad: &Quad<'_, Texture>,
        whole: Piece,
        screen: [u32; 2],
        grain: Grain,
    ) {
        if grain == Grain::Whole {
            return self.push([0; 2], whole);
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
                    let key = [world.left, world.top].map(|edge| edge.to_bits().cast_signed());
                    self.push(
                        key,
                        Piece {
                            world: rectangle(world),
                            source: rectangle(part_of(quad.source, share)),
                            ..whole
                        },
                    );
                }
            }
        }
    }

    /// Props come from the bottom up. Those of one row share a cell, as far as lights and materials let them.
    pub(crate) fn add_prop(&mut self, prop: &PropQuad<'_, Texture>, piece: Piece, grain: Grain) {
        // A whole number, which a project that snaps its transforms leaves alone.
        let (cells, row) = if prop.is_flat {
            (&mut self.flat, 0)
        } else {
            (&mut self.upright, prop.depth.ceil() as i64)
        };
        let number = match cells.range([row, 0]..[row + 1, 0]).next_back() {
            Some(([_, last], pieces)) => {
                last + i64::from(grain == Grain::Fine || pieces[0].material != piece.material)
            }
            None => 0,
        };
        cells.entry([row, number]).or_default().push(Piece {
            alpha: prop.alpha,
            ..piece
        });
    }

    /// Two repeats of a parallax node may both see a piece, and Godot draws it for each by itself.
    fn push(&mut self, key: CellKey, piece: Piece) {
        let cell = self.ground.entry(key).or_default();
        if !cell.contains(&piece) {
            cell.push(piece);
        }
    }

    /// The least y that they reach under a transform.
    pub(crate) fn top(&self, transform: Transform2D) -> f32 {
        let all = [&self.ground, &self.flat, &self.upright]
            .into_iter()
            .flat_map(Cells::values)
            .flatten();
        all.map(|piece| (transform * piece.world).position.y)
            .reduce(f32::min)
            .unwrap_or(0.0)
    }

    /// Draws them as the node's own drawing, which is what clips its children.
    pub(crate) fn draw_on_node(&self, item: Rid, transform: Transform2D) {
        let mut server = RenderingServer::singleton();
        server.canvas_item_clear(item);
        server.canvas_item_add_set_transform(item, transform);
        for piece in [&self.ground, &self.flat, &self.upright]
            .into_iter()
            .flat_map(Cells::values)
            .flatten()
        {
            piece.add_to(item, Vector2::ZERO);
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
    /// `normal` is the place of that among the quad's channels.
    pub(crate) fn new(
        quad: &Quad<'_, Texture>,
        normal: Option<usize>,
        material: Option<Rid>,
    ) -> Self {
        let normals = normal.and_then(|index| quad.channels.get(index));
        Self {
            texture: normals.map_or(quad.texture.rid, |normals| {
                quad.texture.with_normals(normals)
            }),
            material,
            world: rectangle(quad.world),
            source: rectangle(quad.source),
            alpha: 1.0,
        }
    }

    /// `origin` is the item's, on the map.
    pub(crate) fn add_to(&self, item: Rid, origin: Vector2) {
        let place = Rect2::new(self.world.position - origin, self.world.size);
        RenderingServer::singleton()
            .canvas_item_add_texture_rect_region_ex(item, place, self.texture, self.source)
            .modulate(Color::WHITE.with_alpha(self.alpha))
            // Filtering reaches into the gutter.
            .clip_uv(false)
            .done();
    }
}
