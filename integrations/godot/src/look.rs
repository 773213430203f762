//! What a node's tiles take from it. The rendering server passes on only its transform and its `modulate`.

use godot::classes::canvas_item::TextureFilter;
use godot::classes::rendering_server::CanvasItemTextureFilter;
use godot::classes::{CanvasItem, Material, RenderingServer};
use godot::prelude::*;

#[derive(Clone, PartialEq)]
pub(crate) struct Look {
    light_mask: i32,
    filter: TextureFilter,
    material: Rid,
    uniforms: Vec<(StringName, Variant)>,
}

impl Look {
    pub(crate) fn of(node: &Gd<Node2D>, is_pixel_art: bool) -> Self {
        let own_filter = if is_pixel_art {
            TextureFilter::NEAREST
        } else {
            TextureFilter::PARENT_NODE
        };
        let filter = lineage(node)
            .map(|item| item.get_texture_filter())
            .find(|filter| *filter != TextureFilter::PARENT_NODE);
        let material = material_of(node);
        Self {
            light_mask: node.get_light_mask(),
            filter: filter.unwrap_or(own_filter),
            uniforms: if material.is_some() {
                instance_uniforms(node)
            } else {
                Vec::new()
            },
            material: material.map_or(Rid::Invalid, |material| material.get_rid()),
        }
    }

    pub(crate) fn has_uniforms(&self) -> bool {
        !self.uniforms.is_empty()
    }

    /// `material` takes the place of the node's.
    pub(crate) fn apply_to(&self, item: Rid, material: Option<Rid>) {
        let mut server = RenderingServer::singleton();
        server.canvas_item_set_light_mask(item, self.light_mask);
        // The two lists have the same numbers.
        server.canvas_item_set_default_texture_filter(
            item,
            CanvasItemTextureFilter::from_ord(self.filter.ord()),
        );
        server.canvas_item_set_material(item, material.unwrap_or(self.material));
        for (name, value) in &self.uniforms {
            server.canvas_item_set_instance_shader_parameter(item, name, value);
        }
    }
}

pub(crate) fn material_of(node: &Gd<Node2D>) -> Option<Gd<Material>> {
    lineage(node)
        .find(|item| !item.get_use_parent_material())?
        .get_material()
}

/// The node, and the items that it inherits from.
fn lineage(node: &Gd<Node2D>) -> impl Iterator<Item = Gd<CanvasItem>> {
    let parent_of = |item: &Gd<CanvasItem>| {
        item.get_parent()
            .filter(|_| !item.is_set_as_top_level())?
            .try_cast()
            .ok()
    };
    std::iter::successors(Some(node.clone().upcast()), parent_of)
}

fn instance_uniforms(node: &Gd<Node2D>) -> Vec<(StringName, Variant)> {
    let server = RenderingServer::singleton();
    let item = node.get_canvas_item();
    let list = server.canvas_item_get_instance_shader_parameter_list(item);
    let names = list
        .iter_shared()
        .filter_map(|uniform| Some(StringName::from(&uniform.get("name")?.stringify())));
    names
        .map(|name| {
            (
                name.clone(),
                server.canvas_item_get_instance_shader_parameter(item, &name),
            )
        })
        .collect()
}
