//! The streamer's functions.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use vastmap::Result;

use crate::error::{Code, guard};
use crate::handles::Layer;
use crate::map::Map;
use crate::pointers::{self, Growable, null, output};
use crate::report::{Event, Stats};
use crate::session::{SESSIONS, Session};
use crate::textures::{CreateTexture, ReleaseTexture, Textures, alpha};

/// Keeps the tiles that the cameras see, and are about to see, as the game's textures.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Streamer {
    id: u64,
}

impl Streamer {
    fn run(self, work: impl FnOnce(&mut Session) -> Result<()>) -> Code {
        guard(|| SESSIONS.with(self.id, work))
    }
}

/// How to make a streamer or a stage. The callbacks run on the calling thread, inside update, clear_textures and destroy.
#[repr(C)]
pub struct StreamerOptions {
    size: usize,
    /// The most bytes that textures, decoded tiles and loads in flight take together. Zero means 128 MiB.
    pub(crate) budget: u64,
    /// A VastmapAlpha.
    pub(crate) alpha: u32,
    /// Passed to both callbacks.
    user: *mut c_void,
    create_texture: CreateTexture,
    release_texture: ReleaseTexture,
}

unsafe impl Growable for StreamerOptions {}

impl StreamerOptions {
    pub(crate) fn textures(&self) -> Result<Textures> {
        Ok(Textures {
            user: self.user,
            create: self
                .create_texture
                .ok_or_else(|| null("options->create_texture"))?,
            release: self
                .release_texture
                .ok_or_else(|| null("options->release_texture"))?,
        })
    }
}

/// Makes a streamer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_streamer_create(
    options: *const StreamerOptions,
    streamer: Option<&mut MaybeUninit<Streamer>>,
) -> Code {
    guard(|| {
        let streamer = output(streamer, "streamer")?;
        let options = unsafe { pointers::read(options, "options") }?;
        let textures = options.textures()?;
        let mut builder = vastmap::Streamer::builder().alpha(alpha(options.alpha)?);
        if options.budget > 0 {
            builder = builder.budget(options.budget);
        }
        let id = SESSIONS.adopt(Session::new(builder.build(), textures));
        streamer.write(Streamer { id });
        Ok(())
    })
}

/// Adds a layer. Layers of one map share their tiles. VASTMAP_LIMIT means that the budget cannot hold each map's top tile.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_streamer_add(
    streamer: Streamer,
    map: Map,
    layer: Option<&mut MaybeUninit<Layer>>,
) -> Code {
    streamer.run(|session| {
        let layer = output(layer, "layer")?;
        let added = session.streamer.add(&map.get()?)?;
        layer.write(session.register(streamer.id, added));
        Ok(())
    })
}

/// Makes and releases textures, and asks for the tiles to come. Call it once a frame, after setting the views. It never
/// waits for a read.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_streamer_update(streamer: Streamer) -> Code {
    streamer.run(|session| {
        session.update();
        Ok(())
    })
}

/// Changes the budget, as on a memory warning. The next update meets it.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_streamer_set_budget(streamer: Streamer, bytes: u64) -> Code {
    streamer.run(|session| session.streamer.set_budget(bytes))
}

/// Releases every texture, as after a lost GL context. Updates load them again.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_streamer_clear_textures(streamer: Streamer) -> Code {
    streamer.run(|session| {
        session.clear_textures();
        Ok(())
    })
}

/// Tells memory, counts and totals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_streamer_stats(streamer: Streamer, stats: *mut Stats) -> Code {
    streamer
        .run(|session| unsafe { pointers::write(stats, "stats", session.streamer.stats().into()) })
}

/// Tells how many events the last update had.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_streamer_event_count(
    streamer: Streamer,
    count: Option<&mut MaybeUninit<usize>>,
) -> Code {
    streamer.run(|session| {
        output(count, "count")?.write(session.event_count());
        Ok(())
    })
}

/// Gives one of the last update's events.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_streamer_event(
    streamer: Streamer,
    index: usize,
    event: *mut Event,
) -> Code {
    streamer.run(|session| unsafe { pointers::write(event, "event", session.event(index)?) })
}

/// Removes its layers, releases every texture and ends its threads. If a read has not returned after 10 s, the result is
/// VASTMAP_UNAVAILABLE: the handle is gone all the same, but the library must stay loaded.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_streamer_destroy(streamer: Streamer) -> Code {
    guard(|| SESSIONS.take(streamer.id)?.end())
}
