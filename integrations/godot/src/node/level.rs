//! What scripts call for a level's objects and props.

use godot::prelude::*;
use vastmap::{PropId, Query};

// The derive generates types for the methods.
use super::*;
use crate::objects::{dictionary_of, dictionary_of_prop};
use crate::values::area;

#[godot_api(secondary)]
impl VastMap2D {
    /// The objects that have entered and not left, in no order.
    #[func]
    fn get_objects(&mut self) -> Array<VarDictionary> {
        self.on_stage(|stage, map| {
            stage
                .objects(map)
                .map(|object| dictionary_of(object))
                .collect()
        })
    }

    /// Looks for objects anywhere on the map: `var starts: Array = await map.find_by_name("start")`. If they cannot be read, that gives
    /// none, and `failed` says why.
    #[func]
    fn find_by_name(&mut self, name: GString) -> Signal {
        self.find(Query::Name(name.to_string()))
    }

    /// Like `find_by_name`, for a Tiled class or an LDtk entity.
    #[func]
    fn find_by_class(&mut self, class: GString) -> Signal {
        self.find(Query::Class(class.to_string()))
    }

    /// Like `find_by_name`, for the id that another object's property has.
    #[func]
    fn find_by_id(&mut self, id: GString) -> Signal {
        self.find(Query::Id(id.to_string()))
    }

    /// The props around the cameras that have something visible in a global rectangle, the topmost first. Each has `id`, `bounds`,
    /// `foot`, `is_flat`, `layer` and `object`.
    #[func]
    fn get_props_in(&mut self, rect: Rect2) -> Array<VarDictionary> {
        self.on_stage(|stage, map| stage.props_in(map, area(rect)))
            .iter()
            .map(dictionary_of_prop)
            .collect()
    }

    /// Fades the props that hide an actor, which takes this global rectangle. Call it on each frame; they come back by themselves.
    #[func]
    fn fade_props(&mut self, actor: Rect2, alpha: f32) {
        self.on_stage(|stage, map| stage.fade_props(map, area(actor), alpha));
    }

    /// Takes a prop away for good.
    #[func]
    fn remove_prop(&mut self, id: i64) {
        self.on_stage(|stage, map| stage.remove_prop(map, PropId(id.cast_unsigned())));
    }

    /// Which props were removed, for `restore_props`.
    #[func]
    fn save_props(&mut self) -> PackedByteArray {
        self.on_stage(|stage, map| stage.save_props(map)).into()
    }

    /// Makes just the props of a save be removed, on any version of the map. A save that is refused emits `failed`.
    #[func]
    fn restore_props(&mut self, save: PackedByteArray) {
        self.on_stage(|stage, map| stage.restore_props(map, save.as_slice()));
    }
}

impl VastMap2D {
    fn find(&mut self, query: Query) -> Signal {
        let search = self.on_stage(|stage, map| stage.find(map, query));
        self.signal_for(search)
    }
}
