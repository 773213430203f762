//! The `vastmap` command, as a script sees it.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;
use tempfile::{TempDir, tempdir};
use vastmap::{Image, Map, Region};

use crate::support::{files, gradient, level, noise, vastmap_command};

pub struct Shell(pub TempDir);

impl Shell {
    pub fn with(pictures: &[(&str, &Image)]) -> Self {
        let folder = tempdir().unwrap();
        pictures
            .iter()
            .for_each(|(name, picture)| picture.save_png(folder.path().join(name)).unwrap());
        Self(folder)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = vastmap_command();
        command
            .args(line.split(' '))
            .current_dir(&self.0)
            .env("VASTMAP_CACHE", self.0.path().join("cache"));
        command
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("WAYLAND_SOCKET");
        command
    }

    /// Returns stdout and stderr.
    pub fn run(&self, line: &str, status: i32) -> (String, String) {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(
            output.status.code() == Some(status) && !stderr.contains("panicked"),
            "{line}: {:?} {stderr}",
            output.status
        );
        (stdout, stderr)
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), 0).0).unwrap()
    }

    fn picture(&self, name: &str) -> Image {
        Image::open(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn slice_info_verify_join_and_render_agree_with_the_source() {
    let picture = noise(700, 300, true, 1);
    let shell = Shell::with(&[("地图.png", &picture)]);
    // Deep Zoom has eight more levels, down to one pixel.
    for (map, stored) in [("world", 9), ("world.pmtiles", 9), ("world.dzi", 17)] {
        let (summary, stderr) = shell.run(&format!("slice 地图.png -o {map}"), 0);
        assert!(summary.lines().count() == 1 && stderr.is_empty());
        let info = shell.json(&format!("info {map}"));
        assert_eq!(
            [
                &info["width"],
                &info["levels"],
                &info["tiles"],
                &shell.json(&format!("verify {map}"))["tiles"]
            ],
            [700, 3, 9, stored]
        );
        shell.run(&format!("join {map} -o whole.png"), 0);
        shell.run(
            &format!("join {map} -o part.png --region 200,100,320,180"),
            0,
        );
        shell.run(
            &format!("render {map} -o view.png --center 360,190 --viewport 320x180"),
            0,
        );
        let part = picture.crop(Region::new(200, 100, 320, 180));
        assert!(
            shell.picture("whole.png") == picture
                && shell.picture("part.png") == part
                && shell.picture("view.png") == part
        );
    }
    assert_eq!(shell.json("slice 地图.png -o world")["unchanged"], 9);

    fs::remove_file(shell.0.path().join("world/0/1_0.png")).unwrap();
    assert!(shell.run("verify world", 1).0.contains("1_0.png"));
    for line in [
        "join world -o broken.png",
        "render world -o broken.png --center 300,100",
        "bench world",
    ] {
        assert!(
            shell.run(line, 1).1.starts_with("error: world")
                && !shell.0.path().join("broken.png").exists()
        );
    }
    fs::remove_file(shell.0.path().join("world_files/2/0_0.png")).unwrap();
    assert!(
        shell
            .run("verify world.dzi", 1)
            .0
            .contains("2/0_0.png: the tile is missing")
    );
}

#[test]
fn a_likely_slip_is_named() {
    let picture = gradient(40, 40);
    let shell = Shell::with(
        &["a.png", "p/00_00.png", "p/01_00.png", "p/01_01.png"].map(|name| (name, &picture)),
    );
    fs::write(
        shell.0.path().join("lfs.png"),
        "version https://git-lfs.github.com/spec/v1",
    )
    .unwrap();
    assert_eq!(
        shell.json("slice a.png -o deep --layout dzi")["output"],
        "deep.dzi"
    );
    for (line, status, words) in [
        ("slice a.png -o out.pmtile", 0, "is a folder"),
        ("slice a.png -o m --quality 50", 0, "lossless"),
        ("slice a.png -o m --quality 0.85", 2, "from 1 to 100"),
        ("render m -o r.png --center 9999,0", 0, "off the 40×40 map"),
        ("slice p -o n", 1, "{x}_{y}"),
        ("slice p/*.png -o n", 1, "{x}_{y}"),
        ("slice p/{x}_{y}.png -o n", 1, "00_01.png is missing"),
        ("slice lfs.png -o n", 1, "git lfs pull"),
    ] {
        assert!(shell.run(line, status).1.contains(words), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_written_is_a_failure() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let shell = Shell::with(&[]);
    let output = shell
        .command("completions bash")
        .stdout(full)
        .output()
        .unwrap();
    assert!(output.status.code() == Some(1) && output.stderr.starts_with(b"error: stdout"));
}

#[test]
fn wrong_usage_is_2_and_failure_is_1() {
    let shell = Shell::with(&[("a.png", &gradient(40, 40))]);
    shell.run("slice a.png -o m", 0);
    for line in [
        "slice a.png",
        "slice a.png -o n --tile-size 100",
        "slice a.png -o n --layout xyz --gutter 1",
        "join m -o x.png --level 7",
        "render m -o x.png --center 1,1 --zoom 0",
        "atlas pack a.png -o a.txt",
    ] {
        assert!(shell.run(line, 2).0.is_empty());
    }
    for (line, words) in [
        ("slice no.png -o n", "no.png"),
        ("info a.png", "vastmap slice"),
        ("slice a.png -o .", "current"),
        ("atlas info a.png", "metadata"),
    ] {
        assert!(shell.run(line, 1).1.contains(words), "{line}");
    }
    assert_eq!(fs::read_dir(&shell.0).unwrap().count(), 2);
}

#[test]
fn killing_the_slicer_at_any_moment_leaves_the_old_map_or_the_new() {
    let pictures = [noise(640, 640, false, 1), noise(500, 700, false, 2)];
    let shell = Shell::with(&[("0.png", &pictures[0]), ("1.png", &pictures[1])]);
    for name in ["m", "m.pmtiles", "m.dzi"] {
        let (line, start) = (
            |source: u32| format!("slice {source}.png -o {name} --tile-size 32"),
            Instant::now(),
        );
        shell.run(&line(0), 0);
        let whole_run = start.elapsed();
        for moment in 0..30 {
            let mut child = shell
                .command(&line(moment % 2))
                .stdout(Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(whole_run * moment / 20);
            child.kill().unwrap();
            child.wait().unwrap();
            // Where the swap takes several steps, a run that fails on its input still finishes it.
            if Map::open(shell.0.path().join(name))
                .is_err_and(|error| error.to_string().contains("interrupted"))
            {
                assert!(name == "m.dzi" || cfg!(windows));
                shell.run(&line(9), 1);
            }
            shell.run(&format!("verify {name}"), 0);
            assert!(pictures.contains(&level(&Map::open(shell.0.path().join(name)).unwrap(), 0)));
        }
        shell.run(&line(0), 0);
        assert!(
            files(shell.0.path())
                .keys()
                .all(|name| !name.starts_with('.'))
        );
    }
}

#[test]
fn bench_reports_its_keys_for_every_loader() {
    let shell = Shell::with(&[("a.png", &noise(600, 600, false, 1))]);
    shell.run("slice a.png -o m --tile-size 64", 0);
    for loader in ["predict", "background", "blocking"] {
        let found = shell.json(&format!(
            "bench m --viewport 200x100 --seconds 1 --budget 1MiB --path turns --loader {loader}"
        ));
        let keys = [
            "frames",
            "sharp_frames",
            "update_us_p50",
            "update_us_p99",
            "update_us_max",
            "tiles_loaded",
            "tiles_drawn",
            "evictions",
            "frames_to_sharp_max",
        ];
        assert!(
            keys.iter().all(|key| found[key].is_number())
                && found["blank_frames"] == 0
                && found["peak_bytes"].as_u64() <= Some(1 << 20)
        );
    }
}

#[test]
fn bench_reads_no_faster_than_its_link_or_disk_allows() {
    let shell = Shell::with(&[("a.png", &noise(2048, 2048, false, 1))]);
    shell.run("slice a.png -o m --tile-size 64", 0);
    // A tile of noise takes at least 64 × 64 × 3 bytes, so either carries at most 50 in a second.
    for limit in ["--link 4.9Mbit", "--serial-ms 20"] {
        let flight =
            "--viewport 400x300 --seconds 1 --speed 4000 --budget 4MiB --fps 120 --step-hz 30";
        let found = shell.json(&format!("bench m {flight} {limit}"));
        assert!(
            found["reads"].as_u64() <= Some(110) && found["sharp_frames"] == 0,
            "{found}"
        );
        assert!(found["seconds_to_sharp_after_stop"].is_number());
    }
    assert!(shell.run("bench m --link fast", 2).1.contains("20Mbit"));
}

#[test]
fn bench_says_when_the_budget_or_the_link_is_why_it_is_not_sharp() {
    let shell = Shell::with(&[("a.png", &noise(2048, 2048, false, 1))]);
    shell.run("slice a.png -o m --tile-size 64", 0);
    let causes = |options: &str| {
        let report = shell
            .run(
                &format!("bench m --viewport 400x300 --seconds 1 {options}"),
                0,
            )
            .0;
        [
            report.contains("fit the budget"),
            report.contains("keep up"),
        ]
    };
    assert_eq!(causes("--speed 0 --budget 1MiB"), [false, false]);
    assert_eq!(causes("--speed 0 --budget 1MiB --zoom 0.51"), [true, false]);
    assert_eq!(causes("--speed 4000 --serial-ms 20"), [false, true]);
}

#[test]
fn render_shows_the_middle_of_the_map_unless_told_otherwise() {
    let picture = noise(401, 300, false, 1);
    let shell = Shell::with(&[("a.png", &picture)]);
    shell.run("slice a.png -o m", 0);
    shell.run("render m -o view.png --viewport 100x60", 0);
    assert!(shell.picture("view.png") == picture.crop(Region::new(150, 120, 100, 60)));
}

#[test]
fn atlas_pack_info_and_unpack_go_round() {
    let sprites = [noise(30, 9, false, 1), noise(9, 30, false, 2)];
    let shell = Shell::with(&[("art/a.png", &sprites[0]), ("art/deep/b.png", &sprites[1])]);
    let packed = shell.json("atlas pack art -o sheets/s.plist --width 30 --padding 0");
    assert!(
        packed["format"] == "plist3"
            && packed["pages"][0]["height"] == 18
            && packed["occupancy"] == 1.0
    );
    assert_eq!(
        shell.json("atlas info sheets/s.plist --preview p.png")["frames"][1]["name"],
        "deep/b.png"
    );
    assert_eq!(
        shell
            .picture("p.png")
            .pixel(0, 0)
            .max(shell.picture("p.png").pixel(29, 17)),
        [255, 160, 30, 255]
    );
    shell.run(
        "atlas pack art -o sheets/two.json --max-size 30 --padding 20",
        0,
    );
    shell.run("atlas unpack sheets -o out", 0);
    assert_eq!(
        files(&shell.0.path().join("out"))
            .into_keys()
            .collect::<Vec<_>>(),
        ["s/a.png", "s/deep/b.png", "two/a.png", "two/deep/b.png"]
    );
    assert!(
        shell.picture("out/s/a.png") == sprites[0]
            && shell.picture("out/two/deep/b.png") == sprites[1]
    );
}

#[test]
fn completions_know_the_options() {
    for name in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            Shell::with(&[])
                .run(&format!("completions {name}"), 0)
                .0
                .contains("tile-size")
        );
    }
}

#[cfg(all(feature = "viewer", target_os = "linux"))]
#[test]
fn without_a_display_the_viewer_says_so_and_the_demo_flies_headless() {
    let shell = Shell::with(&[]);
    let (figures, note) = shell.run("demo", 0);
    assert!(
        note.contains("no display")
            && ["0 blank", "evicted", "peak memory", "longest update"]
                .iter()
                .all(|words| figures.contains(words))
    );
    let map = Map::open(shell.0.path().join("cache/demo-1")).unwrap();
    assert!(
        shell.picture("vastmap-demo.png")
            == map
                .read_region(0, Region::new(2400, 2010, 960, 640))
                .unwrap()
    );
    assert!(
        shell
            .run("view cache/demo-1", 1)
            .1
            .contains("vastmap render")
    );
}

#[test]
fn a_folder_unpack_tries_every_file_and_names_what_it_passes_over() {
    let sprite = noise(8, 8, false, 1);
    let shell = Shell::with(&[("art/a.png", &sprite), ("in/lonely.png", &sprite)]);
    shell.run("atlas pack art -o in/old.pack --format gdx", 0);
    fs::write(shell.0.path().join("in/spritemap.json"), r#"{"ATLAS": {}}"#).unwrap();
    fs::write(shell.0.path().join("in/sheet.tpsheet"), "a;0;0;8;8").unwrap();
    for _ in 0..2 {
        let (_, warnings) = shell.run("atlas unpack in -o in/out", 0);
        assert_eq!(warnings.lines().count(), 3, "{warnings}");
        assert!(
            ["lonely.png", "spritemap.json", "sheet.tpsheet"]
                .iter()
                .all(|name| warnings.contains(name))
        );
    }
    assert!(Image::open(shell.0.path().join("in/out/old/a.png")).unwrap() == sprite);

    fs::rename(
        shell.0.path().join("in/old.png"),
        shell.0.path().join("moved.png"),
    )
    .unwrap();
    assert!(shell.run("atlas unpack in -o un", 1).1.contains("--page"));
    shell.run("atlas unpack in/old.pack -o un --page moved.png", 0);
    assert!(Image::open(shell.0.path().join("un/a.png")).unwrap() == sprite);
}

#[test]
fn the_command_prints_the_librarys_warnings() {
    let shell = Shell::with(&[
        ("t/1/0/0.png", &gradient(16, 16)),
        ("t/1/1/1.png", &gradient(16, 16)),
    ]);
    let tiles = shell.0.path().join("t");
    let map = Map::open(&tiles).unwrap();
    let expected: String = map
        .warnings()
        .iter()
        .map(|warning| format!("warning: {warning}\n"))
        .collect();
    assert!(!expected.is_empty());
    for line in ["info", "verify", "join -o a.png", "slice -o m"] {
        let output = shell.command(line).arg(&tiles).output().unwrap();
        assert_eq!(String::from_utf8(output.stderr).unwrap(), expected);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_stderr_changes_no_exit_status() {
    let shell = Shell::with(&[("a.png", &gradient(9, 9))]);
    for (line, status) in [
        ("slice a.png -o m --quality 9", 0),
        ("info nothing", 1),
        ("slice", 2),
    ] {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let output = shell.command(line).stderr(full).output().unwrap();
        assert_eq!(output.status.code(), Some(status));
    }
}

#[test]
fn names_from_files_reach_the_terminal_escaped() {
    let shell = Shell::with(&[("t.png", &gradient(8, 8))]);
    let name = "\u{1b}[31m\n\u{9b}\u{202e}";
    let atlas = |width: u32, image: &str| serde_json::json!({"frames": {name: {"frame": {"x": 0, "y": 0, "w": width, "h": 8}}}, "meta": {"image": image}});
    let world = serde_json::json!({"type": "world", "maps": [{"fileName": name, "x": 0, "y": 0}]});
    for (file, json, command, status) in [
        ("a.json", atlas(8, "t.png"), "atlas info", 0),
        ("b.json", atlas(80, "t.png"), "atlas info", 1),
        ("c.json", atlas(8, name), "atlas info", 1),
        ("a.world", world, "slice -o m", 1),
    ] {
        fs::write(shell.0.path().join(file), json.to_string()).unwrap();
        let (stdout, stderr) = shell.run(&format!("{command} {file}"), status);
        let printed = stdout + &stderr;
        assert!(
            printed.contains("[31m") && !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{printed:?}"
        );
        assert!(!printed.contains("[31m\n"), "{printed:?}");
    }
    assert!(
        shell
            .json("atlas info a.json")
            .to_string()
            .contains("\u{9b}\u{202e}")
    );
}
