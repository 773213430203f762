//! A map on the viewer's stage, which stays on the screen while another version or a channel takes its place.

use std::sync::{Arc, Mutex, PoisonError};

use vastmap::{Map, MapId, MapSettings, MapSource, Opener, Opening, Result, Stage, Texture};

use super::walls::Walls;

pub struct Shown {
    pub id: MapId,
    pub map: Map,
    pub walls: Walls,
    /// Which is shown in place of the picture.
    channel: Option<String>,
    next: Next,
}

/// What the stage gets when it opens the map again.
#[derive(Clone)]
struct Next(Arc<Mutex<Map>>);

impl Opener for Next {
    fn open(&self) -> Result<Opening> {
        Ok(self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
            .into())
    }
}

impl Shown {
    /// `index` is its place in the stack.
    pub fn add(index: usize, map: Map, stage: &mut Stage<Texture>) -> Self {
        let next = Next(Arc::new(Mutex::new(map.clone())));
        let source = MapSource::custom(&index.to_string(), next.clone());
        let mut settings = MapSettings::new(source);
        settings.outlines = true;
        Self {
            id: stage.add(settings),
            map,
            walls: Walls::default(),
            channel: None,
            next,
        }
    }

    pub fn replace(&mut self, map: Map, stage: &mut Stage<Texture>) {
        self.channel.take_if(|name| !map.channels().contains(name));
        self.map = map;
        self.reload(stage);
    }

    /// Goes from the picture through its channels and back. Returns the channel that is shown now.
    pub fn show_next_channel(&mut self, stage: &mut Stage<Texture>) -> Option<&str> {
        let channels = self.map.channels();
        let index = channels
            .iter()
            .position(|name| Some(name) == self.channel.as_ref());
        self.channel = channels.get(index.map_or(0, |index| index + 1)).cloned();
        self.reload(stage);
        self.channel.as_deref()
    }

    fn reload(&self, stage: &mut Stage<Texture>) {
        let channel = self
            .channel
            .as_ref()
            .and_then(|name| self.map.channel(name));
        *self.next.0.lock().unwrap_or_else(PoisonError::into_inner) =
            channel.unwrap_or_else(|| self.map.clone());
        stage.reload(self.id);
    }
}
