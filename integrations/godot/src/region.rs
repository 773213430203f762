//! A region that a script waits for.

use godot::classes::Image;
use godot::prelude::*;

/// Has the signal that `request_region` returns.
#[derive(GodotClass)]
#[class(tool, init, internal, base = RefCounted)]
pub(crate) struct VastMapRegionRequest {
    base: Base<RefCounted>,
}

#[godot_api]
impl VastMapRegionRequest {
    #[signal]
    fn finished(image: Option<Gd<Image>>);

    /// A deferred call does not keep its object alive, but does keep its arguments.
    #[func(gd_self, rename = _finish)]
    fn finish(mut own: Gd<Self>, image: Variant, _keep_alive: Variant) {
        own.emit_signal("finished", &[image]);
    }
}
