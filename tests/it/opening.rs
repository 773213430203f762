//! Opening without blocking, and through a transport that answers later.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

use vastmap::{
    CallbackTransport, ErrorKind, Map, Opening, Request, Result, Streamer, Transport, View,
};

use crate::support::{LONG, Pak, files};

struct Queue(Sender<Request>);

impl CallbackTransport for Queue {
    fn start(&self, request: Request) {
        self.0.send(request).unwrap();
    }
}

fn fixtures() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1")
}

/// Runs frames, in which the game answers what was asked, until one gives something.
fn play<T>(requests: &Receiver<Request>, mut frame: impl FnMut() -> Option<T>) -> T {
    let pak = Pak(files(&fixtures()));
    let began = std::time::Instant::now();
    loop {
        for request in requests.try_iter() {
            let bytes = pak.read(request.name(), request.range());
            request.answer(bytes);
        }
        if let Some(outcome) = frame() {
            return outcome;
        }
        assert!(began.elapsed() < LONG);
        std::thread::yield_now();
    }
}

#[test]
fn every_layout_opens_and_streams_through_callbacks() {
    for name in [
        "grid-png",
        "grid-qoi-gutter",
        "cocos",
        "xyz",
        "deep.dzi",
        "one.pmtiles",
    ] {
        let (sender, requests) = channel();
        let mut opening = Opening::from_callbacks(Queue(sender), name);
        assert!(opening.take().is_none());
        let map = play(&requests, || opening.take()).unwrap();
        assert!(opening.take().is_none());

        let mut streamer = Streamer::new();
        let layer = streamer.add(&map).unwrap();
        streamer.set_view(layer, View::fit([24, 20], [24, 20]));
        play(&requests, || {
            streamer.update(|tile| tile.to_image());
            streamer.status(layer).sharp.then_some(())
        });
        let on_disk = Map::open(fixtures().join(name)).unwrap();
        assert_eq!(streamer.quads(layer).count(), 4);
        assert!(
            streamer
                .quads(layer)
                .all(|quad| *quad.texture == on_disk.read_tile(quad.tile).unwrap())
        );
    }
}

#[test]
fn an_opening_is_a_future_and_tells_why_it_failed() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    let kind = |opening: Opening| -> Result<_, _> {
        runtime
            .block_on(opening)
            .map(|map| map.pyramid().size())
            .map_err(|error| error.kind())
    };
    assert_eq!(kind(Opening::new(fixtures().join("xyz"))), Ok([24, 20]));
    assert_eq!(
        kind(Opening::from_transport(Pak(files(&fixtures())), "xyz")),
        Ok([24, 20])
    );
    assert_eq!(
        kind(Opening::new(fixtures().join("nowhere"))),
        Err(ErrorKind::NotFound)
    );

    let (sender, requests) = channel();
    let opening = Opening::from_callbacks(Queue(sender), "one.pmtiles");
    drop(requests.recv().unwrap());
    assert_eq!(kind(opening), Err(ErrorKind::Unavailable));
}
