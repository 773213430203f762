//! A map's outlines, as static bodies and light occluders that are its internal children.

use std::collections::BTreeMap;
use std::sync::Arc;

use godot::classes::{
    CollisionShape2D, ConcavePolygonShape2D, LightOccluder2D, OccluderPolygon2D, StaticBody2D,
};
use godot::prelude::*;
use vastmap::{Framing, Outline};

use crate::seams::{Segment, segments_of};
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
    /// By the outlines' ids.
    all: BTreeMap<u64, Collider>,
    outdated: Vec<InstanceId>,
    style: Style,
    is_behind: bool,
}

struct Collider {
    outline: Arc<Outline>,
    /// They depend on its neighbours too.
    segments: Vec<Segment>,
    /// It is made when the nodes next catch up.
    body: Option<InstanceId>,
}

impl Colliders {
    pub(crate) fn add(&mut self, outline: Arc<Outline>) {
        self.all.insert(
            outline.id,
            Collider {
                outline,
                segments: Vec::new(),
                body: None,
            },
        );
        self.is_behind = true;
    }

    pub(crate) fn remove(&mut self, outline: &Outline) {
        self.outdated.extend(
            self.all
                .remove(&outline.id)
                .and_then(|collider| collider.body),
        );
        self.is_behind = true;
    }

    /// Returns whether the nodes have to catch up.
    pub(crate) fn set_style(&mut self, style: Style) -> bool {
        if std::mem::replace(&mut self.style, style) != style && !self.all.is_empty() {
            self.outdated.extend(
                self.all
                    .values_mut()
                    .filter_map(|collider| collider.body.take()),
            );
            self.is_behind = true;
        }
        self.is_behind
    }

    /// Returns the bodies to add, and those to [retire].
    pub(crate) fn catch_up(&mut self) -> (Vec<Gd<StaticBody2D>>, Vec<InstanceId>) {
        self.is_behind = false;
        let mut made = Vec::new();
        let mut joined = segments_of(self.all.values().map(|collider| &*collider.outline));
        for (id, collider) in &mut self.all {
            let segments = joined.remove(id).unwrap_or_default();
            if collider.body.is_none() || collider.segments != segments {
                collider.segments = segments;
                let body = made.push_mut(body_of(collider, self.style));
                self.outdated
                    .extend(collider.body.replace(body.instance_id()));
            }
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

fn body_of(
    Collider {
        outline, segments, ..
    }: &Collider,
    style: Style,
) -> Gd<StaticBody2D> {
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
    if style.collision_layer != 0 && !segments.is_empty() {
        let mut lines = ConcavePolygonShape2D::new_gd();
        lines.set_segments(&segments.as_flattened().iter().map(local).collect());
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
