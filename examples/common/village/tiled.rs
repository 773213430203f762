//! Writes the level as Tiled would save it.

use std::collections::BTreeMap;

use super::plan::{self, HERO, Prop, ROCKFALL, SIDE, VILLAGERS};
use super::sprites::Sprite;

const CELL: u32 = 64;

type Sprites = BTreeMap<&'static str, Sprite>;

pub fn level(sprites: &Sprites, props: &[Prop]) -> String {
    let crater_foot = [
        ROCKFALL[0],
        ROCKFALL[1] + f64::from(sprites["crater"].colors.height() / 2),
    ];
    let mut things = vec![
        tile_object(sprites, "hero", HERO),
        tile_object(sprites, "crater", crater_foot),
    ];
    things.extend(VILLAGERS.map(|foot| tile_object(sprites, "villager", foot)));
    things.extend(plan::lamps().map(|[x, y]| format!(r#"type="lamp" x="{x}" y="{y}"><point/>"#)));
    let props: Vec<_> = props
        .iter()
        .map(|prop| tile_object(sprites, prop.sprite, prop.foot))
        .collect();

    let next_id = 1 + things.len() + props.len();
    let (props, things) = (numbered(&props, 1 + things.len()), numbered(&things, 1));
    let tiles: String = sprites
        .iter()
        .enumerate()
        .map(|(id, (name, sprite))| tile(id, name, sprite))
        .collect();
    let cells = SIDE / CELL;
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<map version="1.10" orientation="orthogonal" width="{cells}" height="{cells}" tilewidth="{CELL}" tileheight="{CELL}" nextobjectid="{next_id}">
 <tileset firstgid="1" name="sprites" tilewidth="{CELL}" tileheight="{CELL}" columns="0" objectalignment="bottom">
{tiles} </tileset>
 <imagelayer name="ground"><image source="ground.png"/></imagelayer>
 <imagelayer name="normals" visible="0"><image source="normals.png"/></imagelayer>
 <imagelayer name="walls" visible="0"><image source="walls.png"/></imagelayer>
 <objectgroup name="props">
{props} </objectgroup>
 <objectgroup name="things">
{things} </objectgroup>
</map>
"#
    )
}

fn tile(id: usize, name: &str, sprite: &Sprite) -> String {
    let [width, height] = sprite.colors.size();
    let [across, deep] = sprite.footprint;
    let shape = format!(
        r#"x="{}" y="{}" width="{across}" height="{deep}""#,
        (width - across) / 2,
        height - deep
    );
    format!(
        r#"  <tile id="{id}" type="{name}"><image source="{name}.png" width="{width}" height="{height}"/><objectgroup><object id="1" {shape}/></objectgroup></tile>
"#
    )
}

/// All of its element that follows its id.
fn tile_object(sprites: &Sprites, name: &str, [x, y]: [f64; 2]) -> String {
    let gid = sprites.keys().filter(|other| **other <= name).count();
    let [width, height] = sprites[name].colors.size();
    format!(r#"name="{name}" gid="{gid}" x="{x}" y="{y}" width="{width}" height="{height}">"#)
}

fn numbered(objects: &[String], first_id: usize) -> String {
    let elements = objects
        .iter()
        .zip(first_id..)
        .map(|(rest, id)| format!("  <object id=\"{id}\" {rest}</object>\n"));
    elements.collect()
}
