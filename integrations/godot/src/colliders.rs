//! A map's outlines, as static bodies and light occluders that are its internal children.

use std::collections::BTreeMap;
use std::sync::Arc;

use godot::classes::{
    CollisionShape2D, ConcavePolygonShape2D, LightOccluder2D, OccluderPolygon2D, StaticBody2D,
};
use godot::prelude::*;
use vastmap::{Framing, Outline};

use crate::values::vector;

/// All that they depend on besides their outlines.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Style {
    pub(crate) framing: Framing,
    pub(crate) map_size: [u32; 2],
    pub(crate) offset: Vector2,
    pub(crate) collision_layer: u32,
    pub(crate) light_mask: u32,
}

#[derive(Default)]
pub(crate) struct Colliders {
    /// By the outlines' ids. A body is made when the nodes next catch up.
    all: BTreeMap<u64, (Arc<Outline>, Option<InstanceId>)>,
    outdated: Vec<InstanceId>,
    style: Style,
    is_behind: bool,
}

impl Colliders {
    pub(crate) fn add(&mut self, outline: Arc<Outline>) {
        self.all.insert(outline.id, (outline, None));
        self.is_behind = true;
    }

    pub(crate) fn remove(&mut self, outline: &Outline) {
        self.outdated
            .extend(self.all.remove(&outline.id).and_then(|(_, body)| body));
        self.is_behind = true;
    }

    /// Returns whether the nodes have to catch up.
    pub(crate) fn set_style(&mut self, style: Style) -> bool {
        if std::mem::replace(&mut self.style, style) != style && !self.all.is_empty() {
            self.outdated
                .extend(self.all.values_mut().filter_map(|(_, body)| body.take()));
            self.is_behind = true;
        }
        self.is_behind
    }

    /// Returns the bodies to add, and those to [retire].
    pub(crate) fn catch_up(&mut self) -> (Vec<Gd<StaticBody2D>>, Vec<InstanceId>) {
        self.is_behind = false;
        let mut made = Vec::new();
        for (outline, id) in self.all.values_mut().filter(|(_, body)| body.is_none()) {
            *id = Some(made.push_mut(body_of(outline, self.style)).instance_id());
        }
        (made, std::mem::take(&mut self.outdated))
    }
}

pub(crate) fn retire(body: InstanceId) {
    let Ok(mut body) = Gd::<StaticBody2D>::try_from_instance_id(body) else {
        return;
    };
    // Godot wakes what sleeps on a body whose layer changes, and not on one that goes.
    body.set_collision_layer(0);
    body.set_collision_mask(0);
    body.hide();
    body.queue_free();
}

fn body_of(outline: &Outline, style: Style) -> Gd<StaticBody2D> {
    let place = |pixel| style.framing.place(style.map_size, pixel);
    // Points near their node's origin keep their precision far out on the map.
    let [left, top] = place([outline.bounds.left, outline.bounds.top]);
    let local = |pixel: &[f64; 2]| {
        let [x, y] = place(*pixel);
        vector([x - left, y - top])
    };
    let mut body = StaticBody2D::new_alloc();
    body.set_position(vector([left, top]) + style.offset);
    body.set_collision_layer(style.collision_layer);
    body.set_collision_mask(0);
    if style.collision_layer != 0 && !outline.chains.is_empty() {
        let ends = outline
            .chains
            .iter()
            .flat_map(|chain| chain.array_windows::<2>())
            .flatten();
        let mut lines = ConcavePolygonShape2D::new_gd();
        lines.set_segments(&ends.map(local).collect());
        let mut shape = CollisionShape2D::new_alloc();
        shape.set_shape(&lines);
        body.add_child(&shape);
    }
    for chain in outline.chains.iter().filter(|_| style.light_mask != 0) {
        let mut line = OccluderPolygon2D::new_gd();
        line.set_closed(false);
        line.set_polygon(&chain.iter().map(local).collect());
        let mut occluder = LightOccluder2D::new_alloc();
        occluder.set_occluder_polygon(&line);
        occluder.set_occluder_light_mask(style.light_mask.cast_signed());
        occluder.set_as_sdf_collision(false);
        body.add_child(&occluder);
    }
    body
}
