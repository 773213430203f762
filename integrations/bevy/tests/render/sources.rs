//! An asset source other than the disk's.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bevy::asset::io::file::FileAssetReader;
use bevy::asset::io::{AssetReader, AssetReaderError, AssetSourceBuilder, PathStream, Reader};
use bevy::prelude::*;
use bevy_vastmap::{MapFailed, MapStream, VastMap};

use crate::{Game, reference, seen};

const FAILURES: usize = 2;

/// Its first reads time out.
struct Flaky(FileAssetReader, AtomicUsize);

impl AssetReader for Flaky {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        if self.1.fetch_add(1, Ordering::Relaxed) < FAILURES {
            return Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into());
        }
        self.0.read(path).await
    }

    async fn read_meta<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        self.0.read_meta(path).await
    }

    async fn read_directory<'a>(
        &'a self,
        path: &'a Path,
    ) -> Result<Box<PathStream>, AssetReaderError> {
        self.0.read_directory(path).await
    }

    async fn is_directory<'a>(&'a self, path: &'a Path) -> Result<bool, AssetReaderError> {
        self.0.is_directory(path).await
    }
}

pub fn add_flaky(app: &mut App, folder: &Path) {
    let folder = folder.to_owned();
    let source = AssetSourceBuilder::new(move || {
        Box::new(Flaky(FileAssetReader::new(&folder), AtomicUsize::new(0)))
    });
    app.register_asset_source("flaky", source);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_passing_failure_while_opening_is_reported_and_tried_again() {
    let mut game = Game::new();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let failures = heard.clone();
    game.app.add_observer(move |failed: On<MapFailed>| {
        failures.lock().unwrap().push(failed.error.is_passing())
    });
    let eye = game.camera(Transform::default(), 1.0);
    let map = game.spawn(VastMap::new("flaky://world.pmtiles"));
    game.run_until(map, MapStream::is_loaded);
    assert!(game.get::<MapStream>(map).error().is_none());
    assert!(game.difference(map, &eye, &reference(seen([0.0; 2], 1.0))) <= 1);
    assert_eq!(*heard.lock().unwrap(), [true]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_game_with_processed_assets_reads_its_maps_among_those() {
    let mut game = Game::with_assets(
        |folder| AssetPlugin {
            mode: AssetMode::Processed,
            file_path: format!("{folder}/not shipped"),
            processed_file_path: folder.into(),
            ..default()
        },
        |_| {},
    );
    let eye = game.camera(Transform::default(), 1.0);
    let map = game.spawn(VastMap::new("world.pmtiles"));
    game.run_until(map, MapStream::is_loaded);
    assert!(game.difference(map, &eye, &reference(seen([0.0; 2], 1.0))) <= 1);
}
