//! What an LDtk project says, from version 0.8 on. The crates for it demand every field of one version, so they refuse the others.

use serde::Deserialize;

use crate::scene::level::json::{Count, Number, Tint, Whole};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Project {
    pub(super) defs: Definitions,
    /// A project has either these or worlds.
    #[serde(default)]
    pub(super) levels: Vec<Level>,
    pub(super) world_layout: Option<Layout>,
    #[serde(default)]
    pub(super) worlds: Vec<World>,
    pub(super) export_level_bg: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct World {
    pub(super) identifier: String,
    pub(super) world_layout: Option<Layout>,
    pub(super) levels: Vec<Level>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) enum Layout {
    Free,
    GridVania,
    LinearHorizontal,
    LinearVertical,
}

#[derive(Deserialize)]
pub(super) struct Definitions {
    pub(super) layers: Vec<LayerDefinition>,
    pub(super) tilesets: Vec<Tileset>,
    #[serde(default)]
    pub(super) entities: Vec<EntityDefinition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EntityDefinition {
    pub(super) identifier: String,
    #[serde(default)]
    pub(super) tile_render_mode: String,
}

/// A rectangle of a tileset.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EntityTile {
    pub(super) tileset_uid: Whole,
    #[serde(default)]
    pub(super) x: Count,
    #[serde(default)]
    pub(super) y: Count,
    #[serde(default)]
    pub(super) w: Count,
    #[serde(default)]
    pub(super) h: Count,
    /// In place of those four, before version 1.0.
    pub(super) src_rect: Option<[Count; 4]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LayerDefinition {
    pub(super) uid: Whole,
    #[serde(default)]
    pub(super) int_grid_values: Vec<GridValue>,
    /// Which point of a tile lies on the same point of its cell, where their sizes differ.
    #[serde(default)]
    pub(super) tile_pivot_x: Number,
    #[serde(default)]
    pub(super) tile_pivot_y: Number,
}

#[derive(Deserialize)]
pub(super) struct GridValue {
    pub(super) value: Count,
    pub(super) color: Tint,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tileset {
    pub(super) uid: Whole,
    pub(super) identifier: String,
    /// `None` for LDtk's own icons.
    pub(super) rel_path: Option<String>,
    pub(super) tile_grid_size: Count,
    #[serde(default)]
    pub(super) px_wid: Count,
    #[serde(default)]
    pub(super) px_hei: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Level {
    pub(super) identifier: String,
    pub(super) world_x: Whole,
    pub(super) world_y: Whole,
    #[serde(default)]
    pub(super) world_depth: Whole,
    pub(super) px_wid: Whole,
    pub(super) px_hei: Whole,
    #[serde(rename = "__bgColor", default)]
    pub(super) bg_color: Tint,
    pub(super) bg_rel_path: Option<String>,
    pub(super) bg_pos: Option<String>,
    #[serde(default)]
    pub(super) bg_pivot_x: Number,
    #[serde(default)]
    pub(super) bg_pivot_y: Number,
    #[serde(rename = "__bgPos")]
    pub(super) bg_placing: Option<BackgroundPlacing>,
    /// The file that has its layers.
    pub(super) external_rel_path: Option<String>,
    /// From the top down.
    pub(super) layer_instances: Option<Vec<Layer>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BackgroundPlacing {
    pub(super) top_left_px: [Number; 2],
    pub(super) scale: [Number; 2],
    pub(super) crop_rect: [Number; 4],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Layer {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    #[serde(rename = "__type")]
    pub(super) kind: LayerType,
    #[serde(rename = "__cWid")]
    pub(super) columns: Count,
    #[serde(rename = "__cHei")]
    pub(super) rows: Count,
    #[serde(rename = "__gridSize")]
    pub(super) grid_size: Whole,
    #[serde(rename = "__opacity")]
    pub(super) opacity: Number,
    #[serde(rename = "__pxTotalOffsetX")]
    pub(super) offset_x: Whole,
    #[serde(rename = "__pxTotalOffsetY")]
    pub(super) offset_y: Whole,
    #[serde(rename = "__tilesetDefUid")]
    pub(super) tileset: Option<Whole>,
    pub(super) layer_def_uid: Whole,
    pub(super) visible: Option<bool>,
    pub(super) int_grid_csv: Vec<u32>,
    pub(super) auto_layer_tiles: Vec<Tile>,
    pub(super) grid_tiles: Vec<Tile>,
    pub(super) entity_instances: Vec<Entity>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub(super) enum LayerType {
    IntGrid,
    Entities,
    Tiles,
    AutoLayer,
}

#[derive(Deserialize)]
pub(super) struct Tile {
    /// In its layer, and in its tileset.
    pub(super) px: [Whole; 2],
    pub(super) src: [Count; 2],
    /// Bit 0 mirrors it, and bit 1 turns it upside down.
    #[serde(rename = "f")]
    pub(super) flips: Count,
    #[serde(rename = "a")]
    pub(super) alpha: Option<Number>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entity {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    /// From version 1.0 on.
    pub(super) iid: Option<String>,
    /// Where its pivot lies in its layer.
    pub(super) px: [Number; 2],
    #[serde(rename = "__pivot")]
    pub(super) pivot: [Number; 2],
    pub(super) width: Number,
    pub(super) height: Number,
    #[serde(rename = "__tile")]
    pub(super) tile: Option<EntityTile>,
    pub(super) field_instances: Vec<Field>,
}

#[derive(Deserialize)]
pub(super) struct Field {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    #[serde(rename = "__type")]
    pub(super) kind: String,
    #[serde(rename = "__value")]
    pub(super) value: serde_json::Value,
}
