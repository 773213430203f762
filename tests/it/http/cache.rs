//! The cache of downloads, on disk. Each opening has a transport of its own, as a new process would.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use tempfile::{TempDir, tempdir};
use vastmap::{DownloadCache, ErrorKind, Http, Image, Map, Rect, Region, Result, Slicer, Solid};

use super::server::{file, serve};
use crate::support::{level, noise, slice};

const NAMES: [&str; 3] = ["world", "world.dzi", "world.pmtiles"];
const SIZE: [u32; 2] = [1100, 60];
const ROOMY: u64 = 64 << 20;

struct Site {
    folder: TempDir,
    url: String,
    sent: Arc<AtomicUsize>,
    is_down: Arc<AtomicBool>,
    header: Arc<Mutex<&'static str>>,
}

impl Site {
    fn new(name: &str) -> Self {
        let folder = tempdir().unwrap();
        let (sent, is_down, header) = Default::default();
        let mut site = Self {
            folder,
            url: String::new(),
            sent,
            is_down,
            header,
        };
        site.publish(name, &picture());
        let (root, sent, is_down, header) = (
            site.folder.path().to_owned(),
            site.sent.clone(),
            site.is_down.clone(),
            site.header.clone(),
        );
        site.url = serve(move |head| {
            if is_down.load(SeqCst) {
                return Vec::new();
            }
            let mut answer = file(&root, head, 0);
            sent.fetch_add(answer.len(), SeqCst);
            let second_line = answer.iter().position(|byte| *byte == b'\n').unwrap() + 1;
            answer.splice(second_line..second_line, header.lock().unwrap().bytes());
            answer
        })
        .0;
        site
    }

    fn publish(&self, name: &str, picture: &Image) {
        slice(
            &Slicer::new().tile_size(32),
            picture,
            &self.folder.path().join(name),
        )
        .unwrap();
    }

    fn cache(&self) -> PathBuf {
        self.folder.path().join("user")
    }

    fn open(&self, name: &str, limit: u64) -> Result<Map> {
        Map::from_transport(
            Http::new(&self.url).cache(DownloadCache::new(self.cache(), limit)),
            name,
        )
    }

    /// The bytes that it took.
    fn visit(&self, name: &str, expected: &Image) -> usize {
        assert!(
            level(&self.open(name, ROOMY).unwrap(), 0) == *expected,
            "{name}"
        );
        self.sent.swap(0, SeqCst)
    }
}

fn picture() -> Image {
    noise(SIZE[0], SIZE[1], false, 1)
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    let all = fs::read_dir(cache.join("vastmap-downloads"))
        .into_iter()
        .flatten();
    all.map(|entry| entry.unwrap().path()).collect()
}

fn download(map: &Map, area: Region) -> Result<()> {
    let mut download = map.download(Rect::from(area));
    let mut progress = 0.0;
    loop {
        let outcome = download.take();
        assert!(download.progress() >= progress);
        progress = download.progress();
        if let Some(outcome) = outcome {
            assert!(outcome.is_err() || progress == 1.0);
            return outcome;
        }
        std::thread::yield_now();
    }
}

#[test]
fn a_second_visit_is_nearly_free_a_patch_costs_its_tiles_and_no_server_is_needed() {
    for name in NAMES {
        let site = Site::new(name);
        let first = site.visit(name, &picture());
        assert!(site.visit(name, &picture()) < first / 50, "{name}");

        let mut patched = picture();
        patched.set_pixel(500, 10, [255; 4]);
        site.publish(name, &patched);
        // An archive's first read is 16 KiB.
        assert!(site.visit(name, &patched) < first / 7, "{name}");
        site.is_down.store(true, SeqCst);
        assert_eq!(site.visit(name, &patched), 0);
    }
}

#[test]
fn a_map_is_not_opened_offline_for_another_player_or_once_it_is_gone() {
    let site = Site::new("world");
    site.visit("world", &picture());
    site.is_down.store(true, SeqCst);
    let other = Http::new(&site.url)
        .header("Authorization", "other")
        .cache(DownloadCache::new(site.cache(), ROOMY));
    assert_eq!(
        Map::from_transport(other, "world").unwrap_err().kind(),
        ErrorKind::Unavailable
    );
    site.is_down.store(false, SeqCst);
    fs::remove_dir_all(site.folder.path().join("world")).unwrap();
    assert_eq!(
        site.open("world", ROOMY).unwrap_err().kind(),
        ErrorKind::NotFound
    );
}

#[test]
fn no_store_keeps_nothing_and_forgets_the_description() {
    for name in NAMES {
        let site = Site::new(name);
        *site.header.lock().unwrap() = "Cache-Control: private, No-Store\r\n";
        site.visit(name, &picture());
        assert!(entries(&site.cache()).is_empty());
        let refusal =
            download(&site.open(name, ROOMY).unwrap(), Region::new(0, 0, 9, 9)).unwrap_err();
        assert!(refusal.to_string().contains("no-store"), "{refusal}");

        for header in ["", "Cache-Control: no-store\r\n"] {
            *site.header.lock().unwrap() = header;
            site.visit(name, &picture());
        }
        site.is_down.store(true, SeqCst);
        assert!(site.open(name, ROOMY).is_err());
    }
}

#[test]
fn a_damaged_or_unwritable_cache_costs_only_the_download() {
    for name in NAMES {
        let site = Site::new(name);
        let first = site.visit(name, &picture());
        for (index, entry) in entries(&site.cache()).into_iter().enumerate() {
            let mut bytes = fs::read(&entry).unwrap();
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
            fs::write(entry, &bytes[..[bytes.len(), middle, 0][index % 3]]).unwrap();
        }
        assert_eq!(site.visit(name, &picture()), first);
        assert!(site.visit(name, &picture()) < first / 50);

        fs::remove_dir_all(site.cache()).unwrap();
        fs::write(site.cache(), "a file").unwrap();
        assert_eq!(site.visit(name, &picture()), first);
        let failure =
            download(&site.open(name, ROOMY).unwrap(), Region::new(0, 0, 9, 9)).unwrap_err();
        assert!(
            failure.to_string().contains("cannot be written"),
            "{failure}"
        );
    }
}

#[test]
fn two_users_of_one_folder_stay_near_its_limit_and_leave_other_files_alone() {
    const LIMIT: u64 = 128 << 10;
    let site = Site::new("world");
    fs::create_dir(site.cache()).unwrap();
    fs::write(site.cache().join("save.bin"), "the game's own").unwrap();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert!(level(&site.open("world", LIMIT).unwrap(), 0) == picture()));
        }
    });
    let bytes: u64 = entries(&site.cache())
        .iter()
        .map(|entry| entry.metadata().unwrap().len().next_multiple_of(4096))
        .sum();
    assert!((LIMIT / 2..=LIMIT * 3 / 2).contains(&bytes), "{bytes}");
    assert!(site.cache().join("save.bin").exists());
}

#[test]
fn a_region_that_was_downloaded_is_there_at_every_level() {
    for name in NAMES {
        let site = Site::new(name);
        let (map, area) = (
            site.open(name, ROOMY).unwrap(),
            Region::new(700, 0, 200, 60),
        );
        download(&map, area).unwrap();
        let too_large = download(
            &site.open(name, 1 << 18).unwrap(),
            Region::new(600, 0, 500, 60),
        )
        .unwrap_err();
        assert_eq!(too_large.kind(), ErrorKind::Limit);
        fs::remove_dir_all(site.cache()).unwrap();
        download(&map, area).unwrap();

        site.is_down.store(true, SeqCst);
        let (offline, local) = (
            site.open(name, ROOMY).unwrap(),
            Map::open(site.folder.path().join(name)).unwrap(),
        );
        for level in 0..local.pyramid().levels() {
            let part = Region::new(
                area.x >> level,
                0,
                (area.width >> level).max(1),
                (area.height >> level).max(1),
            );
            assert!(
                offline.read_region(level, part).unwrap()
                    == local.read_region(level, part).unwrap()
            );
        }
        let missing = offline.read_region(0, Region::new(0, 0, 9, 9)).unwrap_err();
        assert!(
            !missing.is_passing() && missing.to_string().contains("not in the cache"),
            "{missing}"
        );
        download(&local, area).unwrap();
    }
}

#[test]
fn a_downloaded_region_has_its_solid_ground_and_no_other() {
    let site = Site::new("world");
    let walls = Image::from_fn(6000, 2300, |x, y| {
        [
            0,
            0,
            0,
            if (x / 40 + y / 56) % 7 == 0 && (x * y) % 11 > 0 {
                255
            } else {
                0
            },
        ]
    });
    let [source, stored] = ["walls.png", "level.pmtiles"].map(|name| site.folder.path().join(name));
    walls.save_png(&source).unwrap();
    Slicer::new()
        .solid(source.to_str().unwrap())
        .slice(&source, &stored)
        .unwrap();
    let area = Region::new(4300, 2100, 300, 150);
    download(&site.open("level.pmtiles", ROOMY).unwrap(), area).unwrap();

    site.is_down.store(true, SeqCst);
    let [offline, local] = [site.open("level.pmtiles", ROOMY), Map::open(&stored)]
        .map(|map| map.unwrap().solid().unwrap());
    let outlines = |solid: &Solid, area| solid.outlines(area).collect::<Result<Vec<_>>>();
    assert_eq!(
        outlines(&offline, area).unwrap(),
        outlines(&local, area).unwrap()
    );
    assert!(outlines(&offline, Region::new(0, 0, 300, 150)).is_err());
}
