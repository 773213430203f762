"""The viewer and the examples, on a real X server with Mesa's software drivers."""

import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import village
from helpers import BUILT, ENGINES_BUILT, distance, eventually, pixels, vastmap
from PIL import Image, ImageOps


def shows(desktop, expected, tolerance=0.0):
    """Waits until the window is `expected`, above the line with the coordinates."""
    height, width, _ = expected.shape
    eventually(lambda: distance(desktop.screenshot(width, height), expected)[:-40].mean() <= tolerance)


def offset_in(source, desktop):
    """Waits until the window is an exact crop of `source` at rest, and returns its corner."""

    def find():
        shot = desktop.screenshot()
        time.sleep(0.5)
        matches = np.ones((source.shape[0] - 640, source.shape[1] - 960), bool)
        for y, x in [(0, 0), (90, 300), (400, 700), (500, 100)]:
            matches &= (source[y : y - 640, x : x - 960] == shot[y, x]).all(axis=2)
        corners = [
            (x, y) for y, x in np.argwhere(matches) if np.array_equal(source[y : y + 590, x : x + 960], shot[:590])
        ]
        return np.array_equal(shot, desktop.screenshot()) and corners and corners[0]

    return eventually(find)


def test_the_viewer_pans_zooms_resizes_reloads_and_sleeps(desktop, tmp_path):
    coarse = Image.fromarray(np.random.default_rng(1).integers(0, 256, (160, 240, 3), np.uint8))
    coarse.resize((3840, 2560), Image.BICUBIC).save(tmp_path / "a.png", compress_level=1)
    source = pixels(tmp_path / "a.png")
    vastmap("slice", tmp_path / "a.png", "-o", tmp_path / "m")

    def rendered(center, zoom, viewport="960x640", *options):
        vastmap(
            "render",
            tmp_path / "m",
            "-o",
            tmp_path / "r.png",
            "--center",
            center,
            "--zoom",
            zoom,
            "--viewport",
            viewport,
            *options,
        )
        return pixels(tmp_path / "r.png")

    desktop.start(BUILT / "vastmap", "view", "m", "--latency-ms", "20", "--budget", "32MiB")
    shows(desktop, rendered("1920,1280", 0.25))

    # winit counts xdotool's press and release as a notch each, so this is two doublings, about the point (800, 400).
    desktop.do("mousemove", 200, 100, "click", "--repeat", 4, "--delay", 30, 4)
    assert offset_in(source, desktop) == (600, 300)
    desktop.do("mousemove", 700, 500, "mousedown", 1, "mousemove", 400, 400, "sleep", 2, "mouseup", 1)
    assert offset_in(source, desktop) == (900, 400)
    desktop.do("mousemove", 500, 400, "mousedown", 1, "mousemove", 450, 400, "mousemove", 400, 400, "mouseup", 1)
    x, y = offset_in(source, desktop)
    assert x > 1100 and y == 400, "a flick glides on"
    desktop.do("keydown", "Down", "keydown", "a", "sleep", 0.3, "keyup", "Down", "keyup", "a")
    left, down = offset_in(source, desktop)
    assert left < x and down > y

    desktop.do("key", "Home")
    shows(desktop, rendered("1920,1280", 0.25))
    plain = desktop.screenshot()
    for key in ("o", "h"):
        desktop.do("key", key)
        eventually(lambda: distance(desktop.screenshot(), plain).mean() > 2)
        desktop.do("key", key)
        shows(desktop, plain)

    def ticks():
        return sum(map(int, Path(f"/proc/{desktop.program.pid}/stat").read_text().split()[13:15]))

    eventually(lambda: (before := ticks(), time.sleep(2), ticks() - before)[2] <= 1)

    desktop.do("windowsize", desktop.window, 1200, 800, "sleep", 1, "key", "Home")
    shows(desktop, rendered("1920,1280", 0.3125, "1200x800"))
    desktop.do("key", "n")
    shows(desktop, nearest := rendered("1920,1280", 0.3125, "1200x800", "--filter", "nearest"))
    desktop.do("key", "p")
    eventually((tmp_path / "vastmap-001.png").exists)
    assert np.array_equal(pixels(tmp_path / "vastmap-001.png")[:700], nearest[:700])

    ImageOps.invert(Image.open(tmp_path / "a.png")).save(tmp_path / "a.png", compress_level=1)
    vastmap("slice", tmp_path / "a.png", "-o", tmp_path / "m")
    shows(desktop, rendered("1920,1280", 0.3125, "1200x800", "--filter", "nearest"))
    desktop.do("key", "Escape")
    assert desktop.program.wait(30) == 0


def test_the_viewer_opens_a_picture_on_a_dense_screen(desktop, relief, tmp_path):
    Image.open(relief).crop((0, 0, 1920, 1280)).save(tmp_path / "a.bmp")
    desktop.do("mousemove", 1900, 1270)
    desktop.start(BUILT / "vastmap", "view", "a.bmp", WINIT_X11_SCALE_FACTOR="2")
    shows(desktop, pixels(tmp_path / "a.bmp"))


def test_the_viewer_stacks_maps_and_follows_a_tileset(desktop, tmp_path):
    generator = np.random.default_rng(2)
    art = Image.fromarray(generator.integers(0, 256, (160, 240, 3), np.uint8)).convert("RGBA")
    art.save(tmp_path / "art.png")
    vastmap("slice", tmp_path / "art.png", "-o", tmp_path / "ground", "--filter", "nearest")
    Image.new("RGB", (120, 80), "red").save(tmp_path / "roof.png")
    (tmp_path / "roofs.tmx").write_text(
        '<map orientation="orthogonal" width="2" height="2" tilewidth="120" tileheight="80">'
        '<tileset firstgid="1" tilewidth="120" tileheight="80"><image source="roof.png"/></tileset>'
        '<layer width="2" height="2"><data encoding="csv">0,0,0,1</data></layer></map>'
    )
    ground = pixels(art.resize((960, 640), Image.NEAREST))

    def shows_roof(color):
        def is_there():
            shot = desktop.screenshot()
            return np.array_equal(shot[50:300], ground[50:300]) and (shot[340:590, 500:] == color).all()

        eventually(is_there)

    desktop.start(BUILT / "vastmap", "view", "ground", "roofs.tmx")
    shows_roof((255, 0, 0, 255))
    Image.new("RGB", (120, 80), "blue").save(tmp_path / "roof.png")
    shows_roof((0, 0, 255, 255))
    desktop.do("key", "2")
    shows_roof(ground[340:590, 500:])
    desktop.do("key", "2")
    shows_roof((0, 0, 255, 255))


@pytest.mark.parametrize("given", ["art", "sheet.json"])
def test_the_viewer_outlines_and_names_an_atlass_frames_and_follows_it(given, desktop, tmp_path):
    (tmp_path / "art").mkdir()

    def save(color):
        Image.new("RGB", (30, 30), color).save(tmp_path / "art/hero.png")
        vastmap("atlas", "pack", tmp_path / "art", "-o", tmp_path / "sheet.json")

    def count(color):
        return (desktop.screenshot()[:600, :, :3] == color).all(axis=2).sum()

    save("red")
    desktop.do("mousemove", 1900, 1270)
    desktop.start(BUILT / "vastmap", "view", given)
    eventually(lambda: count((255, 0, 0)) > 300_000 and count((60, 255, 90)) > 1500)
    uncovered = count((255, 0, 0))
    desktop.do("mousemove", 400, 200)
    eventually(lambda: count((255, 0, 0)) < uncovered - 1500)
    save("blue")
    eventually(lambda: count((0, 0, 255)) > 300_000)


def test_without_a_gpu_the_viewer_says_so(desktop, chart, tmp_path):
    vastmap("slice", chart, "-o", tmp_path / "m")
    env = {
        **desktop.env,
        "VK_DRIVER_FILES": "/none",
        "VK_ICD_FILENAMES": "/none",
        "__EGL_VENDOR_LIBRARY_FILENAMES": "/none",
    }
    done = subprocess.run(
        [BUILT / "vastmap", "view", tmp_path / "m"], env=env, capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode == 1 and "driver" in done.stderr and "panicked" not in done.stderr


def shows_terrain(desktop):
    def detailed():
        shot = desktop.screenshot(800, 600)[..., :3].astype(int)
        land = shot[..., 1] > shot[..., 2] + 30
        return land.mean() > 0.1 and (np.diff(shot, axis=1).any(axis=2).mean() > 0.25) and shot.sum(axis=2).min() > 0

    eventually(detailed)


EXAMPLES = {
    "demo": [BUILT / "vastmap", "demo"],
    "endless": [BUILT / "examples/endless"],
    "macroquad": [ENGINES_BUILT / "vastmap-macroquad"],
    "wgpu": [ENGINES_BUILT / "examples/window"],
    "bevy": [ENGINES_BUILT / "examples/scroll"],
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_shows_its_map_and_moves(name, desktop):
    desktop.start(*EXAMPLES[name])
    shows_terrain(desktop)
    before = desktop.screenshot(800, 600)
    desktop.do("keydown", "Right")
    eventually(lambda: distance(desktop.screenshot(800, 600), before).mean() > 3)
    desktop.do("keyup", "Right")


def test_the_demo_flies_by_itself_until_the_user_takes_over(desktop):
    def change():
        before = desktop.screenshot()[300:600, :700]
        time.sleep(0.7)
        return distance(desktop.screenshot()[300:600, :700], before).mean()

    desktop.start(*EXAMPLES["demo"])
    shows_terrain(desktop)
    desktop.do("mousemove", 400, 300, "key", "n")
    eventually(lambda: change() > 3)
    desktop.do("click", 1)
    eventually(lambda: change() == 0)


@pytest.mark.parametrize("game", [BUILT / "examples/game", ENGINES_BUILT / "examples/village"], ids=["cpu", "bevy"])
def test_the_village_can_be_played(game, village_map, desktop, tmp_path):
    (tmp_path / village_map.name).symlink_to(village_map)
    village.play(desktop, lambda: desktop.start(game, tmp_path), tmp_path)


def test_the_minimal_example_draws_its_last_view(tmp_path):
    subprocess.run([BUILT / "examples/minimal"], cwd=tmp_path, env={"TMPDIR": tmp_path}, check=True)
    y, x = np.mgrid[472:1112, 944:1904]
    assert distance(pixels(tmp_path / "vastmap-minimal.png")[..., :2], np.dstack([x // 16, y // 16])).max() <= 1


def test_the_viewer_shows_solid_ground_and_walks_its_figure_round_it(desktop, walls):
    def figure():
        y, x = np.nonzero((desktop.screenshot()[..., :3] == [230, 40, 150]).all(axis=2))
        return len(x) > 0 and (round(x.mean()), round(y.mean()))

    def has_color(color):
        return (desktop.screenshot()[..., :3] == color).all(axis=2).any()

    desktop.start(BUILT / "vastmap", "view", walls / "yard.pmtiles")
    desktop.do("key", "g")
    eventually(lambda: has_color([255, 70, 60]))
    # The figure appears in the long wall, and is walked out of it.
    desktop.do("key", "f", "keydown", "Left", "sleep", 0.4, "keyup", "Left", "sleep", 0.5)
    start = eventually(figure)
    desktop.do("mousemove", 850, 300, "click", 1)
    eventually(lambda: has_color([120, 255, 120]))
    assert start[0] < 490 and eventually(lambda: figure() and np.abs(np.subtract(figure(), (850, 284))).max() <= 1)
