//! An answer that a script waits for.

use godot::prelude::*;

/// Has the signal that `request_region` and the searches for objects return.
#[derive(GodotClass)]
#[class(tool, init, internal, base = RefCounted)]
pub(crate) struct VastMapRequest {
    base: Base<RefCounted>,
}

#[godot_api]
impl VastMapRequest {
    #[signal]
    fn finished(answer: Variant);

    /// A deferred call does not keep its object alive, but does keep its arguments.
    #[func(gd_self, rename = _finish)]
    fn finish(mut own: Gd<Self>, answer: Variant, _keep_alive: Variant) {
        own.emit_signal("finished", &[answer]);
    }
}
