//! Gives a game's shader its channels. A texture cannot be an instance uniform, so each tile gets a copy of the material.

use std::collections::HashMap;

use godot::classes::{Material, RenderingServer, ShaderMaterial, Texture as Picture};
use godot::prelude::*;
use vastmap::Quad;

use crate::textures::Texture;

#[derive(Default)]
pub(crate) struct Materials {
    template: Option<Template>,
    /// By their tiles' textures: those of this frame, and those of the last that it has not used yet.
    copies: HashMap<Rid, MaterialCopy>,
    spare: HashMap<Rid, MaterialCopy>,
}

#[derive(PartialEq)]
struct Template {
    shader: Rid,
    /// The uniforms that are named as channels, each with its place among those.
    channels: Vec<(StringName, usize)>,
    values: Vec<(StringName, Variant)>,
}

struct MaterialCopy(Rid);

impl Materials {
    pub(crate) fn begin_frame(&mut self, material: Option<Gd<Material>>, channels: &[String]) {
        let template = material
            .filter(|_| !channels.is_empty())
            .and_then(|material| Template::of(&material.try_cast().ok()?, channels));
        self.spare = std::mem::take(&mut self.copies);
        match (&self.template, &template) {
            (Some(old), Some(new))
                if (old.shader, &old.channels) == (new.shader, &new.channels) =>
            {
                for (name, value) in new
                    .values
                    .iter()
                    .filter(|value| !old.values.contains(value))
                {
                    self.spare.values().for_each(|copy| copy.set(name, value));
                }
            }
            _ => self.spare.clear(),
        }
        self.template = template;
    }

    /// Whether the material reads a channel.
    pub(crate) fn are_needed(&self) -> bool {
        self.template.is_some()
    }

    pub(crate) fn copy_for(&mut self, quad: &Quad<'_, Texture>) -> Option<Rid> {
        let (template, key) = (self.template.as_ref()?, quad.texture.rid);
        let copy = self.copies.entry(key).or_insert_with(|| {
            self.spare
                .remove(&key)
                .unwrap_or_else(|| template.copy(quad.channels))
        });
        Some(copy.0)
    }

    pub(crate) fn end_frame(&mut self) {
        self.spare.clear();
    }
}

impl Template {
    /// `None` if its shader reads no channel.
    fn of(material: &Gd<ShaderMaterial>, channels: &[String]) -> Option<Self> {
        let shader = material.get_shader()?;
        let mut template = Self {
            shader: shader.get_rid(),
            channels: Vec::new(),
            values: Vec::new(),
        };
        for uniform in shader.get_shader_uniform_list().iter_shared() {
            let name = uniform
                .try_to::<VarDictionary>()
                .ok()?
                .get("name")?
                .to_string();
            let key = StringName::from(&name);
            if let Some(index) = channels.iter().position(|channel| *channel == name) {
                template.channels.push((key, index));
            } else {
                let value = material.get_shader_parameter(&key);
                let texture = value
                    .try_to::<Gd<Picture>>()
                    .map(|texture| texture.get_rid().to_variant());
                template.values.push((key, texture.unwrap_or(value)));
            }
        }
        (!template.channels.is_empty()).then_some(template)
    }

    fn copy(&self, textures: &[Texture]) -> MaterialCopy {
        let mut server = RenderingServer::singleton();
        let copy = MaterialCopy(server.material_create());
        server.material_set_shader(copy.0, self.shader);
        for (name, value) in &self.values {
            copy.set(name, value);
        }
        for (name, index) in &self.channels {
            copy.set(
                name,
                &textures
                    .get(*index)
                    .map_or_else(Variant::nil, |texture| texture.rid.to_variant()),
            );
        }
        copy
    }
}

impl MaterialCopy {
    fn set(&self, name: &StringName, value: &Variant) {
        RenderingServer::singleton().material_set_param(self.0, name, value);
    }
}

impl Drop for MaterialCopy {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.0);
    }
}
