use std::time::Duration;

use vastmap::{ErrorKind, Image, Map, Pyramid, TileData, View};

use super::{TILE, manual, run, showing};
use crate::support::{FRAME, LONG, map_of, marked, marked_map};

#[test]
fn a_budget_below_the_top_tile_and_one_load_is_refused_with_the_minimum() {
    let map = marked_map(4096, 4096, 256);
    let error = manual::<()>()
        .budget(500_000)
        .build()
        .add(&map)
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::Limit && error.to_string().contains("524288"),
        "{error}"
    );

    let (mut streamer, layer) = showing(
        manual().budget(524_288),
        &map,
        View::new([900.0; 2], 1.0, [960, 640]),
    );
    run(&mut streamer, 3);
    assert!(
        !streamer.status(layer).blank
            && streamer.set_budget(1000).is_err()
            && streamer.stats().budget == 524_288
    );
}

#[test]
fn a_view_too_large_coarsens_and_stops_loading() {
    let (mut streamer, layer) = showing(
        manual().budget(40 * TILE),
        &marked_map(1024, 1024, 16),
        View::new([500.0; 2], 1.0, [128, 128]),
    );
    run(&mut streamer, 30);
    let (stats, status) = (streamer.stats(), streamer.status(layer));
    assert!(
        stats.coarsened
            && stats.prefetch_limited
            && status.level == 1
            && !status.blank
            && !status.sharp
    );
    run(&mut streamer, 100);
    assert_eq!(streamer.stats(), stats);
    assert_eq!(
        streamer
            .wait(layer, LONG, |tile| tile.id())
            .unwrap_err()
            .kind(),
        ErrorKind::Limit
    );
}

#[test]
fn a_view_that_only_sometimes_fits_does_not_thrash() {
    // 5×5 tiles fit, and 6×5 do not.
    let view = |frame: u32| View::new([100.0 + f64::from(frame), 104.0], 1.0, [70, 70]);
    let (mut streamer, layer) = showing(
        manual().budget(29 * TILE),
        &marked_map(1024, 1024, 16),
        view(0),
    );
    let mut levels: Vec<_> = (0..300)
        .map(|frame| {
            streamer.set_view(layer, view(frame));
            run(&mut streamer, 1);
            streamer.status(layer).level
        })
        .collect();
    levels.dedup();
    assert_eq!(levels, [0, 1]);
    streamer.set_view(layer, view(308));
    run(&mut streamer, 80);
    assert!(streamer.status(layer).sharp);
}

#[test]
fn the_next_update_meets_a_lowered_budget() {
    let (mut streamer, layer) = showing(
        manual(),
        &marked_map(1024, 1024, 16),
        View::new([500.0; 2], 1.0, [128, 128]),
    );
    run(&mut streamer, 10);
    assert!(streamer.stats().bytes > 100 * TILE);
    streamer.set_budget(12 * TILE).unwrap();
    run(&mut streamer, 1);
    assert!(streamer.stats().bytes <= 12 * TILE && !streamer.status(layer).blank);
}

#[test]
fn unwanted_tiles_go_after_the_stale_time_or_when_asked() {
    let builder = manual().prefetch(false).stale_after(Duration::from_secs(1));
    let (mut streamer, layer) = showing(
        builder,
        &marked_map(1024, 1024, 16),
        View::new([8.0; 2], 1.0, [8, 8]),
    );
    run(&mut streamer, 3);
    streamer.set_view(layer, View::new([408.0; 2], 1.0, [8, 8]));
    run(&mut streamer, 58);
    assert!(
        streamer.stats().tiles == 3
            && streamer
                .next_update()
                .is_some_and(|time| time.as_millis() == 49)
    );
    run(&mut streamer, 4);
    assert_eq!((streamer.stats().tiles, streamer.next_update()), (2, None));

    streamer.set_view(layer, View::new([808.0; 2], 1.0, [8, 8]));
    run(&mut streamer, 3);
    streamer.trim();
    run(&mut streamer, 1);
    assert_eq!(streamer.stats().bytes, 2 * TILE);
}

#[test]
fn the_least_recently_wanted_tile_is_evicted_first() {
    let spot = |index: u32| View::new([f64::from(index * 64 + 8), 8.0], 1.0, [8, 8]);
    let (mut streamer, layer) = showing(
        manual().prefetch(false).budget(6 * TILE),
        &marked_map(1024, 16, 16),
        spot(0),
    );
    for index in [0, 1, 2, 3, 0, 4] {
        streamer.set_view(layer, spot(index));
        run(&mut streamer, 2);
    }
    let columns: Vec<_> = streamer
        .tile_states(layer)
        .iter()
        .filter(|(tile, _)| tile.level == 0)
        .map(|(tile, _)| tile.column / 4)
        .collect();
    assert_eq!(columns, [0, 2, 3, 4]);
}

#[test]
fn a_map_without_a_pyramid_keeps_the_budget_and_says_that_it_is_blank() {
    let map = map_of(
        Pyramid::new(512, 512, 16).unwrap().with_levels(1),
        |tile, _| Ok(marked(tile, 16)),
    );
    let (mut streamer, layer) = showing(
        manual().budget(50 * TILE),
        &map,
        View::fit([512; 2], [64; 2]),
    );
    run(&mut streamer, 30);
    let status = streamer.status(layer);
    assert!(status.blank && !status.has_fallback && streamer.stats().peak_bytes <= 50 * TILE);
    assert_eq!(
        (streamer.quads(layer).count(), streamer.stats().loading),
        (49, 0)
    );
}

#[cfg(feature = "slice")]
#[test]
#[ignore = "needs the corpus"]
fn the_relief_map_scrolls_corner_to_corner_in_a_quarter_of_its_size() {
    use vastmap::{Compositor, Image, Region, Slicer, Streamer, Texture};

    let relief = Image::open(crate::support::corpus("maps/shadedrelief.jpg"))
        .unwrap()
        .crop(Region::new(4200, 500, 4096, 4096));
    let folder = tempfile::tempdir().unwrap();
    let map = crate::support::slice(&Slicer::new(), &relief, &folder.path().join("m")).unwrap();
    let mut streamer = Streamer::builder().budget(16 << 20).build();
    let layer = streamer.add(&map).unwrap();
    for stop in 0..=32 {
        let seen = Region::new(stop * 98, stop * 108, 960, 640);
        streamer.set_view(
            layer,
            View::new(
                [f64::from(seen.x + 480), f64::from(seen.y + 320)],
                1.0,
                [960, 640],
            ),
        );
        streamer.wait(layer, LONG, Texture::new).unwrap();
        let mut frame = Image::new(960, 640);
        Compositor::new()
            .draw(streamer.patches(layer), frame.pixels_mut())
            .unwrap();
        assert!(frame == relief.crop(seen));
    }
    assert!(
        streamer.stats().peak_bytes <= 16 << 20 && streamer.stats().evictions > 40,
        "{streamer:?}"
    );
}

#[test]
fn a_view_near_the_budget_keeps_its_level_as_it_pans() {
    // 4K at zoom 0.52 on 128 MiB, with tiles of a sixteenth of the side.
    let view = |x: f64| View::new([9000.0 + x, 9000.0 + x / 3.0], 0.52, [240, 135]);
    let map = marked_map(1 << 16, 1 << 16, 16).delayed(|_| 2 * FRAME);
    let (mut streamer, layer) = showing(manual().budget(512 * TILE), &map, view(0.0));
    let mut levels = Vec::new();
    for frame in 0..1200 {
        streamer.set_view(layer, view(f64::from(frame) / 4.0));
        run(&mut streamer, 1);
        levels.push(streamer.status(layer).level);
    }
    levels.dedup();
    assert!(levels.len() <= 2, "{levels:?}");
}

fn plain_map(color: [u8; 4]) -> Map {
    let tile = move |_, _: &_| Ok(TileData::Pixels(Image::from_fn(16, 16, |_, _| color)));
    map_of(Pyramid::new(4096, 4096, 16).unwrap(), tile).delayed(|_| 2 * FRAME)
}

#[test]
fn a_one_colour_map_is_sharp_on_a_budget_that_its_view_would_not_fit_at_full_price() {
    let view = |x: f64| View::new([900.0 + x, 900.0], 1.0, [120, 68]);
    let map = plain_map([9, 9, 200, 255]);
    let (mut streamer, layer) = showing(manual().budget(32 * TILE), &map, view(0.0));
    for frame in 0..300 {
        streamer.set_view(layer, view(f64::from(frame)));
        run(&mut streamer, 1);
        assert!(frame < 60 || streamer.status(layer).sharp, "{frame}");
    }
    assert_eq!(streamer.stats().texture_bytes, TILE);
}

#[test]
fn an_empty_layer_takes_no_room_from_the_ground() {
    let view = |x: f64| View::new([900.0 + x, 900.0], 1.0, [120, 68]);
    let map = marked_map(4096, 4096, 16).delayed(|_| 2 * FRAME);
    let (mut streamer, ground) = showing(manual().budget(96 * TILE), &map, view(0.0));
    let decals = streamer.add(&plain_map([0; 4])).unwrap();
    for frame in 0..300 {
        for layer in [ground, decals] {
            streamer.set_view(layer, view(f64::from(frame) / 2.0));
        }
        run(&mut streamer, 1);
        assert!(frame < 60 || streamer.status(ground).sharp, "{frame}");
    }
}
