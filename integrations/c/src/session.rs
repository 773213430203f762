//! A streamer together with what C holds of it: its layers' handles, and the last update's quads and events.

use std::collections::BTreeMap;
use std::ffi::CString;

use vastmap::{LayerId, Result, Uploader};

use crate::error::{Code, misuse};
use crate::handles::{Exclusive, Layer, PATIENCE, Table};
use crate::report::{Event, EventKind, Quad, TileId};
use crate::textures::Textures;

pub(crate) static SESSIONS: Table<Exclusive<Session>> = Table::new("streamer");
/// Each layer's streamer.
static OWNERS: Table<u64> = Table::new("layer");

pub(crate) struct Session {
    pub(crate) streamer: vastmap::Streamer<u64>,
    textures: Textures,
    layers: BTreeMap<u64, Shown>,
    events: Vec<Happening>,
}

struct Shown {
    layer: LayerId,
    quads: Vec<Quad>,
}

struct Happening {
    kind: EventKind,
    layer: Layer,
    tile: TileId,
    failure: Option<(Code, CString)>,
}

/// Runs `work` on a layer and its streamer.
pub(crate) fn with_layer<R>(
    layer: Layer,
    work: impl FnOnce(&mut Session, LayerId) -> Result<R>,
) -> Result<R> {
    SESSIONS.with(OWNERS.get(layer.id)?, |session| {
        let id = session.shown(layer)?.layer;
        work(session, id)
    })
}

pub(crate) fn owner(layer: Layer) -> Result<u64> {
    OWNERS.get(layer.id)
}

impl Session {
    pub(crate) fn new(streamer: vastmap::Streamer<u64>, textures: Textures) -> Self {
        Self {
            streamer,
            textures,
            layers: BTreeMap::new(),
            events: Vec::new(),
        }
    }

    /// Gives a layer its handle. `owner` is this session's.
    pub(crate) fn register(&mut self, owner: u64, layer: LayerId) -> Layer {
        let id = OWNERS.insert(owner);
        self.layers.insert(
            id,
            Shown {
                layer,
                quads: Vec::new(),
            },
        );
        Layer { id }
    }

    pub(crate) fn unregister(&mut self, layer: Layer) -> Result<()> {
        self.layers.remove(&layer.id);
        OWNERS.remove(layer.id).map(drop)
    }

    pub(crate) fn update(&mut self) {
        self.streamer.update_with(&mut self.textures);
        for shown in self.layers.values_mut() {
            shown.quads.clear();
            shown
                .quads
                .extend(self.streamer.quads(shown.layer).map(Quad::from));
        }
        let events = self.streamer.events().iter();
        self.events = events.filter_map(|event| self.happening(event)).collect();
    }

    pub(crate) fn clear_textures(&mut self) {
        for shown in self.layers.values_mut() {
            shown.quads.clear();
        }
        for texture in self.streamer.clear_textures() {
            self.textures.release(texture);
        }
    }

    pub(crate) fn end(mut self) -> Result<()> {
        for id in self.layers.keys() {
            OWNERS.remove(*id)?;
        }
        self.clear_textures();
        self.streamer.shutdown(PATIENCE)
    }

    pub(crate) fn quads(&self, layer: Layer) -> Result<&[Quad]> {
        Ok(&self.shown(layer)?.quads)
    }

    pub(crate) fn event_count(&self) -> usize {
        self.events.len()
    }

    pub(crate) fn event(&self, index: usize) -> Result<Event> {
        let happening = nth(&self.events, index, "events")?;
        let (code, message) = match &happening.failure {
            Some((code, message)) => (*code, message.as_c_str()),
            None => (Code::Ok, c""),
        };
        Ok(Event {
            size: 0,
            kind: happening.kind,
            layer: happening.layer,
            tile: happening.tile,
            code,
            message: message.as_ptr(),
        })
    }

    fn shown(&self, layer: Layer) -> Result<&Shown> {
        self.layers
            .get(&layer.id)
            .ok_or_else(|| misuse("the layer has been removed"))
    }

    fn happening(&self, event: &vastmap::Event) -> Option<Happening> {
        let (kind, layer, tile, error) = match event {
            vastmap::Event::Loaded { layer, tile, .. } => (EventKind::Loaded, layer, tile, None),
            vastmap::Event::Evicted { layer, tile, .. } => (EventKind::Evicted, layer, tile, None),
            vastmap::Event::Failed {
                layer, tile, error, ..
            } => (EventKind::Failed, layer, tile, Some(error)),
            _ => return None,
        };
        let handle = self.layers.iter().find(|(_, shown)| shown.layer == *layer);
        let failure = error.map(|error| {
            let message = CString::new(error.to_string().replace('\0', " "));
            (Code::of(error), message.unwrap_or_default())
        });
        Some(Happening {
            kind,
            layer: handle.map(|(id, _)| Layer { id: *id }).unwrap_or_default(),
            tile: (*tile).into(),
            failure,
        })
    }
}

pub(crate) fn nth<'a, T>(items: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    let count = items.len();
    items.get(index).ok_or_else(|| {
        misuse(format!(
            "`index` is {index}, and the last update gave {count} {kind}"
        ))
    })
}
