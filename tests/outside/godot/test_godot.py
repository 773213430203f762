"""The extension in real Godot, on Mesa's software drivers. `GODOT` names the program."""

import json
import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import glade
import numpy as np
import pytest
import village
import walled
from helpers import (
    BUILT,
    ENGINES_BUILT,
    RELEASE,
    ROOT,
    both_manuals,
    distance,
    eventually,
    is_seamless,
    magnified,
    pixels,
    psnr,
    scene_pictures,
    served,
    snippets,
    vastmap,
)
from PIL import Image, ImageDraw
from released_rpg import play

GODOT = [os.environ.get("GODOT", "godot"), "--audio-driver", "Dummy"]
DRIVERS = {
    "opengl3": ["--rendering-driver", "opengl3", "--rendering-method", "gl_compatibility"],
    "vulkan": ["--rendering-driver", "vulkan", "--rendering-method", "forward_plus"],
}
SIZE = (640, 480)


def godot(*arguments, env=os.environ, cwd=None):
    done = subprocess.run(
        [*GODOT, *arguments], env=env, cwd=cwd, capture_output=True, text=True, timeout=300, check=False
    )
    output = done.stdout + done.stderr
    assert done.returncode == 0, output
    assert not any(word in output for word in ("panic", "SCRIPT ERROR", "leaked", "falling back")), output
    return output


def install(project):
    subprocess.run([ENGINES_BUILT / "addon", project], check=True)
    godot("--headless", "--path", project, "--import")


@pytest.fixture(scope="module", autouse=True)
def own_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CONFIG", "DATA", "CACHE"):
            patch.setenv(f"XDG_{name}_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="module")
def project(tmp_path_factory, wide):
    folder = tmp_path_factory.mktemp("godot") / "project"
    shutil.copytree(Path(__file__).parent / "project", folder)
    for name in ("world.pmtiles", "private.pmtiles"):
        shutil.copy(wide / "world.pmtiles", folder / name)
    for name in ("world", "holed"):
        shutil.copytree(wide / "world", folder / name)
        (folder / name / ".gdignore").touch()
    (folder / "holed/0/15_2.png").unlink()
    disc = Image.new("RGBA", (80, 80))
    ImageDraw.Draw(disc).ellipse((10, 10, 70, 70), fill="white")
    disc.save(folder.parent / "disc.png")
    vastmap("slice", folder.parent / "disc.png", "-o", folder / "white_disc.pmtiles")
    install(folder)
    return folder


@pytest.fixture(scope="module")
def shipped(project):
    """A folder with the pack and the library alone."""
    folder = project.parent / "shipped"
    folder.mkdir()
    godot("--headless", "--path", project, "--export-pack", "Linux", folder / "game.pck")
    shutil.copytree(project / "addons", folder / "addons")
    return folder


@pytest.fixture(scope="module")
def source(wide):
    return pixels(wide / "world.png")


def around(source, x, y, size=SIZE):
    return magnified(source, (x, y), 1, size)


def faded(picture):
    """At half strength over white."""
    return np.round(picture / 2 + 127.5)


class Run:
    def __init__(self, desktop, *arguments, checks, cwd=None):
        self.folder = desktop.folder
        self.output = godot(*arguments, "--", self.folder, *checks, env=desktop.env, cwd=cwd)
        self.report = json.loads((self.folder / "report.json").read_text())

    def shot(self, name):
        return pixels(self.folder / f"{name}.png")

    def error(self, name, expected):
        return distance(self.shot(name), expected)[..., :3]


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("origin", ["folder", "pack"])
def test_every_view_shows_the_source(origin, driver, desktop, project, shipped, source):
    place = ["--path", project] if origin == "folder" else ["--main-pack", "game.pck"]
    run = Run(desktop, *place, *DRIVERS[driver], checks=["views", "looks", "viewports"], cwd=shipped)
    assert ("Vulkan" if driver == "vulkan" else "OpenGL") in run.output
    middle = around(source, 4000, 600)
    exact = {
        "archive": middle,
        "folder": middle,
        "nearest": around(source, 4000, 600, (160, 120)).repeat(4, axis=0).repeat(4, axis=1),
        "turned": np.rot90(around(source, 4000, 600, SIZE[::-1])),
        "mirrored": around(source, 3000, 500)[:, ::-1],
        "parallax": around(source, 2000, 600),
        "wrapped": around(source, 0, 600),
    }
    for name, expected in exact.items():
        assert run.error(name, expected).max() <= 1, name
    assert is_seamless(run.error("magnified", magnified(source, (4000, 600), 2.37, SIZE)))
    assert 36 < psnr(run.shot("compressed"), middle) < 60
    assert run.report["compressed"]["texture_bytes"] < 0.5 * run.report["compressed"]["textures"] * 4 * 256**2
    assert run.report["size"] == [source.shape[1], source.shape[0]]
    assert (run.report["to_map"], run.report["to_world"]) == ("Vector2(3000, 500)", "Vector2(4000, 600)")
    assert run.report["has_private"] == (origin == "folder")

    assert run.error("tinted", faded(middle * [1, 0.5, 0.25, 1])).max() <= 2
    rows, columns = np.mgrid[360:840, 3680:4320] % 256
    assert run.error("shaded", np.dstack([columns, rows, middle[..., 2:]])).max() <= 1
    assert run.shot("outline").min() >= 254

    for name in ("first viewport", "viewport left"):
        assert run.error(name, faded(exact["parallax"])).max() <= 2, name
    assert run.error("second viewport", faded(around(source, 2050, 500, (200, 100)))).max() <= 2


def test_loading_ends_or_reports(desktop, shipped):
    report = Run(desktop, "--main-pack", "game.pck", *DRIVERS["opengl3"], checks=["loading"], cwd=shipped).report
    whole, absent, holed = (report[f"res://{name}"] for name in ("world.pmtiles", "no/such.pmtiles", "holed"))
    assert whole["is_sharp"] and whole["opened"] and not whole["failed"]
    assert whole["progress"] == sorted(whole["progress"]) and whole["progress"][-1] == 1
    assert absent["failed"] == [["there is no res://no/such.pmtiles; check the path", False]]
    assert absent["error"] == absent["failed"][0][0] and not absent["opened"]
    assert not holed["is_sharp"] and "15_2.png" in holed["failed"][0][0]
    assert report["is_sharp_on_arrival"] and report["is_sharp_after_hiding"]


def test_a_canvas_is_painted_sampled_and_restored(desktop, project, source):
    run = Run(desktop, "--path", project, *DRIVERS["opengl3"], checks=["painting"])
    plain = around(source, 3900, 600)
    painted = plain.copy()
    painted[220:260, 300:340] = [255, 0, 0, 255]
    painted[230:250, 410:430] = 255
    for name, expected in {"painted": painted, "cleared": plain, "restored": painted}.items():
        assert run.error(name, expected).max() <= 1, name
    assert run.report["samples"] == ["ff0000ff", bytes(source[550, 3850]).hex(), None]
    assert run.report["casts"] == [[True, 4110], None, [True, 3980], [False, 500]]
    assert "save" in run.report["refusal"] and run.report["keeps_waiting_save"]


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_long_flight_stays_bounded(driver, desktop, project):
    report = Run(desktop, "--path", project, *DRIVERS[driver], checks=["flight"]).report
    objects, textures, heap = (np.array(report["usage"]) - report["usage"][0]).T
    assert report["flight"]["uploads"] > 200
    # The object that runs the stage stays.
    assert objects.max() <= 3 and objects[-1] <= 1
    # Godot's OpenGL driver counts each texture as if it had mipmaps.
    most = (4 / 3 if driver == "opengl3" else 1.2) * (8 << 20)
    assert 2 << 20 < textures.max() <= most and textures[-1] < 1 << 20
    assert heap[-2] - heap[1] < 2 << 20


def test_a_new_slice_is_shown_and_keeps_what_was_drawn(desktop, project, wide, source, tmp_path):
    shutil.copy(wide / "world.pmtiles", tmp_path / "live.pmtiles")
    Image.fromarray(source[::-1]).save(tmp_path / "new.png", compress_level=1)
    desktop.start(*GODOT, "--path", project, *DRIVERS["opengl3"], "--", tmp_path, "hot_reload")
    eventually((tmp_path / "before.png").exists)
    vastmap("slice", tmp_path / "new.png", "-o", tmp_path / "live.pmtiles")
    assert desktop.program.wait(120) == 0
    expected = around(source[::-1], 4000, 600)
    expected[220:260, 300:340] = [255, 0, 0, 255]
    assert distance(pixels(tmp_path / "after.png"), expected).max() <= 1


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_map_sliced_with_no_options_looks_like_one_sprite(driver, desktop, project, chart, tmp_path):
    shutil.copy(chart, tmp_path / "chart.png")
    vastmap("slice", chart, "-o", tmp_path / "chart")
    run = Run(desktop, "--path", project, *DRIVERS[driver], checks=["sprite"])
    for zoom in ("0.60", "1.37", "3.00"):
        assert run.error(f"tiled {zoom}", run.shot(f"whole {zoom}")).max() <= 8, zoom


def test_a_patch_is_taken_up_and_keeps_what_was_drawn_and_saved(desktop, project, wide, source, tmp_path):
    shutil.copytree(wide / "world", tmp_path / "live")
    Image.fromarray(source[::-1, :5000]).save(tmp_path / "new.png", compress_level=1)
    vastmap("slice", tmp_path / "new.png", "-o", tmp_path / "next")
    run = Run(desktop, "--path", project, *DRIVERS["opengl3"], checks=["patch"])
    expected = around(source[::-1], 4000, 600)
    expected[220:260, 300:340] = [255, 0, 0, 255]
    assert run.error("reloaded", expected).max() <= 1 and run.error("restored", expected).max() <= 1
    assert run.report["restored"] == ["(9000.0, 1150.0)", True]


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_map_agrees_with_a_sprite_in_every_scene(driver, desktop, project, tmp_path):
    scene_pictures(tmp_path)
    run = Run(desktop, "--path", project, *DRIVERS[driver], checks=["scenes"])
    assert len(run.report) > 20
    unlike = {}
    for scene, (sprite, tiled) in run.report.items():
        whole = run.shot(f"{scene}, sprite")
        share = (run.error(f"{scene}, map", whole).max(axis=2) > 8).mean()
        if share > 0.003 or whole.std() < 10 or (sprite != tiled and not scene.startswith("data")):
            unlike[scene] = (share, sprite, tiled)
    assert not unlike, unlike


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_hero_walks_among_a_levels_props_and_objects(driver, desktop, project, level, tmp_path):
    for name in ("glade.pmtiles", "glade.png"):
        shutil.copy(level / name, tmp_path)
    shutil.copy(level / "normals.png", tmp_path / "normals map.png")
    run = Run(desktop, "--path", project, *DRIVERS[driver], checks=["level"])
    glade.check_engine(run.shot, run.report, SIZE)
    glade.check_lighting(run.shot)


def test_a_ball_rolls_over_solid_ground_and_drops_into_a_crater_and_walls_stop_light(desktop, project, walls, tmp_path):
    for name in ("hill.pmtiles", "yard.pmtiles"):
        shutil.copy(walls / name, tmp_path)
    run = Run(desktop, "--path", project, *DRIVERS["opengl3"], "--fixed-fps", "60", checks=["solid"])
    report = run.report
    assert "ERROR" not in run.output, run.output
    for track in report["tracks"]:
        walled.check_roll(track, 10, 0.15)
    assert report["crater"] == [pytest.approx(397, abs=1), True, 0] and report["rest"] == pytest.approx(390, abs=2)
    assert report["path"][0] == [700, 400] and report["path"][-1] == [420, 400] and len(report["path"]) > 4
    assert report["slide"] == [490, 430, -1, 480] and report["sees"] == [True, False, True]
    assert report["ends"] == [True, 0, 0]
    plain = around(pixels(walls / "yard.png"), 512, 400)[..., :3]
    lit, fogged = (run.shot(name)[..., :3] for name in ("shadows", "fog"))
    west, east = (240, 260), (240, 370)
    assert (lit[west] > plain[west]).all() and (lit[east] == plain[east]).all()
    assert (fogged[west] == plain[west]).all() and not fogged[east].any()


def test_a_region_that_was_downloaded_is_there_without_the_server(project, wide, source):
    arguments = ["--headless", "--path", project, "--script", "download.gd"]
    with served(wide) as (url, _):
        env = {**os.environ, "MAP_URL": url.replace("index.html", "world")}
        assert "downloaded 1.0\n" in godot(*arguments, env=env | {"DOWNLOADS": "1"})
    assert f"pixel {bytes(source[700, 2300]).hex()}" in godot(*arguments, env=env)


def test_a_map_is_a_node_like_any_other(desktop, project):
    report = Run(
        desktop, "--path", project, *DRIVERS["opengl3"], checks=["names", "off_the_tree", "interpolation"]
    ).report
    assert report == {"hidden_methods": [], "is_found_by_path": True, "is_sharp_on_entering": True, "gaps": 0}


@both_manuals
def test_the_manuals_snippets_run_at_100_places(manual, project, source, level, walls, tmp_path):
    game = shutil.copytree(project, tmp_path / "game")
    shutil.copy(game / "world.pmtiles", game / "sky.pmtiles")
    shutil.copy(level / "glade.pmtiles", game / "level.pmtiles")
    shutil.copy(walls / "yard.pmtiles", game / "cave.pmtiles")
    script = (Path(__file__).parent / "places.gd").read_text()
    for number, snippet in enumerate(snippets(manual / "docs/godot.md", "gdscript")):
        script += f"\nfunc snippet_{number}():\n" + textwrap.indent(snippet, "\t")
    (game / "places.gd").write_text(script)
    (game / "places.tscn").write_text((game / "checks.tscn").read_text().replace("checks.gd", "places.gd"))
    output = godot("--headless", "--path", game, "res://places.tscn")
    assert "ERROR" not in output, output
    places = [json.loads(line) for line in output.splitlines() if re.match(r"\[\d", line)]
    assert len(places) == 100
    for x, y, color, is_sharp in places:
        assert color == bytes(source[y, x]).hex() and is_sharp


def test_the_editor_shows_a_preview_and_reloads_the_library(desktop, project, source, tmp_path):
    edited = shutil.copytree(project, tmp_path / "edited")
    (edited / "addons/checks").mkdir()
    (edited / "editor_checks.gd").rename(edited / "addons/checks/checks.gd")
    plugin = '[plugin]\nname="checks"\ndescription=""\nauthor=""\nversion=""\nscript="checks.gd"\n'
    (edited / "addons/checks/plugin.cfg").write_text(plugin)
    with (edited / "project.godot").open("a") as settings:
        settings.write('[editor_plugins]\nenabled=PackedStringArray("res://addons/checks/plugin.cfg")\n')
    env = {**desktop.env, "REPORT_FOLDER": str(tmp_path)}
    godot("--path", edited, *DRIVERS["opengl3"], "--editor", "res://preview.tscn", env=env)

    report = json.loads((tmp_path / "report.json").read_text())
    assert report["statuses"] == [0, 0, 0]
    assert {"path", "parallax", "budget_mib", "canvas_mode"} <= set(report["properties"])
    assert any(name.startswith("vastmap") for name in report["threads_before"])
    assert not any(name.startswith("vastmap") for name in report["threads_after"])
    left, top = (round(-origin + shift) for origin, shift in zip(report["origin"], (4000, 300), strict=True))
    preview = pixels(tmp_path / "preview.png")[:200, :300]
    assert distance(preview, source[top : top + 200, left : left + 300]).max() <= 1


def test_the_village_can_be_played(village_map, desktop, tmp_path):
    example = shutil.copytree(ROOT / "integrations/godot/example", tmp_path / "example")
    (example / "level").mkdir(exist_ok=True)
    shutil.copy(village_map, example / "level")
    install(example)
    village.play(desktop, lambda: desktop.start(*GODOT, "--path", example, XDG_DATA_HOME=str(tmp_path)), tmp_path)


def test_the_released_rpg_can_be_played(desktop, tmp_path):
    example = shutil.copytree(RELEASE / "integrations/godot/example", tmp_path / "example")
    library = ["--extern", f"vastmap={BUILT}/libvastmap.rlib", "-L", BUILT / "deps"]
    painter = [RELEASE / "examples/rpg_assets.rs", "-o", tmp_path / "painter"]
    subprocess.run(["rustc", "--edition", "2024", "-O", *library, *painter], check=True)
    subprocess.run([tmp_path / "painter", example / "art"], check=True)
    install(example)
    desktop.start("stdbuf", "-oL", *GODOT, "--path", example)
    play(desktop, example / "art")


@both_manuals
def test_the_manuals_snippets_compile(manual, tmp_path):
    given = dict.fromkeys(["map", "fog", "walls"], "VastMap2D") | {
        "hero": "Node2D",
        "light": "Image",
        "step": "Vector2",
        "spawn": "Callable",
        "despawn": "Callable",
    }
    script = "extends Node\n" + "".join(f"var {name}: {kind}\n" for name, kind in given.items())
    for number, snippet in enumerate(snippets(manual / "docs/godot.md", "gdscript")):
        script += f"func snippet_{number}() -> void:\n" + textwrap.indent(snippet, "\t")
    # A bare node path has no type, so its members would count as unknown.
    (tmp_path / "snippets.gd").write_text(script.replace("$Bar", "Range.new()").replace("$Label", "Label.new()"))
    strict = "".join(f"gdscript/warnings/unsafe_{kind}_access=2\n" for kind in ("method", "property"))
    (tmp_path / "project.godot").write_text(f"config_version=5\n[debug]\n{strict}")
    install(tmp_path)
    godot("--headless", "--path", tmp_path, "--check-only", "--script", "snippets.gd")
