//! What scripts call for a level's solid ground.

use godot::classes::Image;
use godot::classes::node::InternalMode;
use godot::prelude::*;
use vastmap::Body;

// The derive generates types for the methods.
use super::*;
use crate::colliders::{self, Style};
use crate::path::VastMapPath;
use crate::values::{area, point, vector};

#[godot_api(secondary)]
impl VastMap2D {
    /// Keeps the solid ground in a global rectangle, with its bodies, as each viewport does around its view. Call it on each frame
    /// for each body that is out of view. Returns whether all of it is there.
    #[func]
    fn keep_solid(&mut self, rect: Rect2) -> bool {
        self.on_stage(|stage, map| stage.keep_solid(map, area(rect)))
    }

    /// Whether a global point is in a wall, or on ground that is still loading.
    #[func]
    fn is_solid(&mut self, global: Vector2) -> bool {
        self.on_stage(|stage, map| stage.is_solid(map, point(global)))
            .unwrap_or(true)
    }

    /// Moves a circle by `motion`, as far as it gets and along the walls that it meets. It gives the new `position`, and the `normal` of
    /// the last wall, which is zero if there was none. Ground that is still loading holds it back.
    #[func]
    fn slide_circle(&mut self, center: Vector2, radius: f64, motion: Vector2) -> VarDictionary {
        self.slide(Body::Circle(radius), center, motion)
    }

    /// The same for a box of this size.
    #[func]
    fn slide_box(&mut self, center: Vector2, size: Vector2, motion: Vector2) -> VarDictionary {
        self.slide(Body::Box(point(size)), center, motion)
    }

    /// Whether no wall lies between two global points. It is false while the ground there is loading.
    #[func]
    fn sees(&mut self, from: Vector2, to: Vector2) -> bool {
        self.on_stage(|stage, map| stage.sees(map, point(from), point(to)))
            .unwrap_or(false)
    }

    /// The global polygon that is seen from a point within a range, for a fog's `draw_polygon_stamp`. It is empty in a wall, and while
    /// the ground is loading.
    #[func]
    fn get_sight(&mut self, eye: Vector2, range: f64) -> PackedVector2Array {
        let polygon = self.on_stage(|stage, map| stage.sight(map, point(eye), range));
        polygon.into_iter().flatten().map(vector).collect()
    }

    /// Looks for a way between two global points, for a round body: `var path: VastMapPath = await map.find_path(a, b, 8).finished`.
    #[func]
    fn find_path(
        &mut self,
        from: Vector2,
        to: Vector2,
        #[opt(default = 0.0)] radius: f64,
    ) -> Gd<VastMapPath> {
        let id = self.on_stage(|stage, map| stage.find_path(map, point(from), point(to), radius));
        self.state.paths.add(id)
    }

    /// Changes the solid ground and not the picture, as for a door. Where the stamp's alpha is at least a half, BLEND_OVER closes the
    /// ground and BLEND_ERASE opens it. It needs `canvas_mode` Over, and `save_canvas` keeps it.
    #[func]
    fn draw_solid(&mut self, stamp: Gd<Image>, center: Vector2, #[opt(default = 0)] blend: i32) {
        if let Some((stamp, blend)) = self.stroke_of(&stamp, blend) {
            self.on_stage(|stage, map| stage.draw_solid(map, &stamp, point(center), blend));
        }
    }

    /// It is deferred, since adding a child calls scripts.
    #[func(gd_self, rename = _update_colliders)]
    fn update_colliders(mut own: Gd<Self>) {
        let (made, outdated) = own.bind_mut().state.colliders.catch_up();
        outdated.into_iter().for_each(colliders::retire);
        for body in made {
            own.add_child_ex(&body).internal(InternalMode::BACK).done();
        }
    }
}

impl VastMap2D {
    pub(crate) fn follow_outlines(&mut self) {
        let map = self.join_stage();
        let framed = with_stage(|stage| {
            Some((
                stage.settings(map)?.framing,
                stage.map(map)?.pyramid().size(),
            ))
        });
        let (framing, map_size) = framed.unwrap_or_default();
        let style = Style {
            framing,
            map_size,
            offset: self.offset,
            collision_layer: self.solid_collision_layer,
            light_mask: self.solid_light_mask,
        };
        if self.state.colliders.set_style(style) {
            self.base_mut().call_deferred("_update_colliders", &[]);
        }
    }

    fn slide(&mut self, body: Body, center: Vector2, motion: Vector2) -> VarDictionary {
        let moved =
            self.on_stage(|stage, map| stage.slide(map, body, point(center), point(motion)));
        vdict! { "position" => vector(moved.point), "normal" => vector(moved.normal.unwrap_or_default()) }
    }
}
