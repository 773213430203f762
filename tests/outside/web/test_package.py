"""The npm package, as `npm pack` makes it, in each engine."""

import gzip
import os
import re
import shutil
import subprocess

import browsers
import glade
import numpy as np
import pytest
import walled
from helpers import (
    ROOT,
    both_manuals,
    distance,
    is_seamless,
    magnified,
    pixels,
    psnr,
    report_of,
    scene_pictures,
    snippets,
    vastmap,
)
from hosts import Host, picture
from package import CHUNKS, FAR, NO_WORKER, PACKAGE, SIZE, all_engines, family, newest_engines
from PIL import Image


@all_engines
def test_a_map_wider_than_a_texture_is_drawn_true(engine, play, wide, tmp_path):
    views = [(name, {}, FAR, zoom) for name in ("world", "world.pmtiles") for zoom in (1, 1.37)]
    report = play("views", engine, views=views)
    source = pixels(wide / "world.png")
    # Mesa, which the other browsers draw with, has larger textures.
    assert report["limit"] < source.shape[1] or browsers.NAME != "chromium"
    for index, (url, (*_, zoom)) in enumerate(zip(report["pictures"], views, strict=True)):
        error = distance(picture(url, tmp_path / f"{index}.png"), magnified(source, FAR, zoom, SIZE))
        assert error.max() <= 1 if zoom == 1 else is_seamless(error)


def test_a_map_sliced_with_no_options_looks_like_one_sprite(play, chart, tmp_path):
    shutil.copy(chart, tmp_path / "chart.png")
    vastmap("slice", chart, "-o", tmp_path / "chart")
    for index, (tiled, whole) in enumerate(play("sprite", "pixi", center=[600, 450], zooms=[0.6, 1.37, 3])):
        shots = [picture(url, tmp_path / f"{name}-{index}.png") for name, url in (("tiled", tiled), ("whole", whole))]
        assert distance(*shots).max() <= 8


def test_a_returning_player_gets_a_patch_and_one_in_the_game_gets_it_too(play, wide, tmp_path):
    source = pixels(wide / "world.png").copy()
    source[590:600, 8400:8410] = [255, 0, 0, 255]
    Image.fromarray(source[..., :3]).save(tmp_path / "patched.png", compress_level=1)
    shutil.copytree(wide / "world", tmp_path / "live")
    visits = [[]]

    class Publisher(Host):
        def do_GET(self):
            if self.path.startswith("/publish/"):
                name = "patched.png" if self.path.endswith("patched") else "world.png"
                vastmap("slice", tmp_path / name, "-o", tmp_path / "live")
                visits.append([])
                return self.answer(204)
            visits[-1] += [self.path.split("?")[0].removeprefix("/cached/live/")] * self.path.startswith("/cached/")
            return super().do_GET()

    report = play("patch", "pixi", Publisher, center=FAR)
    assert distance(picture(report["picture"], tmp_path / "seen.png"), magnified(source, FAR, 1, SIZE)).max() <= 1
    changed = [
        name for name in visits[1] if (tmp_path / "live" / name).read_bytes() != (wide / "world" / name).read_bytes()
    ]
    assert changed == visits[1] and len(changed) < len(visits[0]) / 2
    assert report["failures"] == ["replaced"]
    assert distance(picture(report["reopened"], tmp_path / "reopened.png"), magnified(source, FAR, 1, SIZE)).max() <= 1


def test_a_reload_renews_only_what_has_changed_and_a_canvas_off_the_stage_catches_up(play, wide, tmp_path):
    shutil.copytree(wide / "world", tmp_path / "live")
    source = 255 - pixels(wide / "world.png")[:900, :2000, :3]
    Image.fromarray(source).save(tmp_path / "patched.png", compress_level=1)

    class Publisher(Host):
        def do_GET(self):
            if self.path != "/publish":
                return super().do_GET()
            vastmap("slice", tmp_path / "patched.png", "-o", tmp_path / "live")
            return self.answer(204)

    report = play("renewal", "pixi", Publisher, center=(1000, 600))
    assert (report["reloaded"], report["failures"]) == (0, [])
    source[600, 1000] = [0, 255, 0]
    expected = magnified(pixels(Image.fromarray(source)), (1000, 600), 1, SIZE)
    assert distance(picture(report["picture"], tmp_path / "seen.png"), expected).max() <= 1


@all_engines
def test_a_map_agrees_with_a_sprite_in_every_scene(engine, play, tmp_path):
    scene_pictures(tmp_path)
    rows = play("table", engine)
    assert len(rows) >= 15
    unlike = {}
    for scene, (sprite, tiled) in rows.items():
        whole = picture(sprite["picture"], tmp_path / f"{scene}, sprite.png")
        share = (distance(picture(tiled["picture"], tmp_path / f"{scene}, map.png"), whole).max(axis=2) > 8).mean()
        if share > 0.005 or whole[..., :3].std() < 10 or sprite["measures"] != tiled["measures"]:
            unlike[scene] = (share, sprite["measures"], tiled["measures"])
    assert not unlike, unlike


@all_engines
def test_maps_share_their_textures_and_one_budget(engine, play):
    # Mesa takes seconds for a frame of compressed textures.
    report = play("sharing", engine, compressed=browsers.NAME == "chromium")
    assert report["added"] == 0 and 8 << 20 < report["most"] <= 24 << 20


@all_engines
def test_a_stamp_appears_whole_and_follows_wrap(engine, play):
    report = play("stamps", engine)
    assert report["torn"] == [] and report["states"] > 5 and report["sampled"] == [[60, 0, 0, 255]] * 2


@pytest.mark.parametrize("engine", ["pixi", "pixi7"])
def test_a_map_loads_off_the_stage_and_tells_when_to_draw_again(engine, play, wide, tmp_path):
    report = play("onDemand", engine, center=FAR)
    assert report["isSharpAtOnce"] and report["idleRenders"] == 0
    expected = magnified(pixels(wide / "world.png"), FAR, 1, SIZE)
    assert distance(picture(report["picture"], tmp_path / "seen.png"), expected).max() <= 1


@newest_engines
def test_the_manuals_snippets_run_at_100_places(engine, play, wide, tmp_path):
    for name in ("walls", "clouds"):
        (tmp_path / name).symlink_to(wide / "world")
    other = "phaser" if engine == "pixi" else "pixi"
    own = [text for text in snippets(ROOT / "docs/browser.md", "js") if f"vastmap/{other}" not in text]
    own = [text for text in own if not re.search("onEnter|findPath|pixi7|download", text)]
    # The page gives them what they import.
    bodies = [re.sub(r"^import .*", "", text, flags=re.MULTILINE) for text in own]
    if engine == "phaser":
        bodies = [re.sub(r".*// in Phaser: ", "", text) for text in bodies]
    source = pixels(wide / "world.png")
    places = np.random.default_rng(1).integers(0, source.shape[1::-1], (100, 2)).tolist()
    answers = play("places", engine, snippets=bodies, places=places)
    assert answers == [[source[y, x].tolist()] * 2 + [True] for x, y in places]


@pytest.mark.parametrize(
    ("engine", "is_child"),
    [(engine, True) for engine in ("pixi", "pixi7", "phaser", "phaser3")] + [("phaser", False), ("phaser3", False)],
)
def test_a_hero_walks_among_a_levels_props_and_objects(engine, is_child, play, level, tmp_path):
    for file in level.iterdir():
        (tmp_path / file.name).symlink_to(file)
    report = play("level", engine, isChild=is_child)
    shots = {title: picture(url, tmp_path / f"shot {title}.png") for title, url in report["pictures"].items()}
    glade.check_engine(shots.get, report)
    if family(engine) == "phaser":
        glade.check_lighting(shots.get)


@all_engines
def test_the_manuals_level_is_played(engine, play, level, tmp_path):
    (tmp_path / "level.pmtiles").symlink_to(level / "glade.pmtiles")
    (snippet,) = (
        text for text in snippets(ROOT / "docs/browser.md", "js") if "onEnter" in text and family(engine) in text
    )
    report = play("levelSnippet", engine, snippet=re.sub(r"^import .*", "", snippet))
    assert report["start"] == [1900, 1060] and sorted(report["spawned"]) == ["10", "11"]
    assert glade.error(picture(report["picture"], tmp_path / "seen.png"), glade.picture(glade.BEHIND)) <= 2


@pytest.mark.parametrize("policy", [None, NO_WORKER])
def test_enemies_find_the_hero_round_walls_and_the_fog_stops_at_them(policy, play, walls, tmp_path):
    (tmp_path / "level.pmtiles").symlink_to(walls / "yard.pmtiles")
    (snippet,) = (text for text in snippets(ROOT / "docs/browser.md", "js") if "findPath" in text)
    report = play("chase", "pixi", policy=policy, snippet=re.sub(r"^import .*", "", snippet, flags=re.MULTILINE))
    shots = {title: picture(url, tmp_path / f"{title}.png") for title, url in report["pictures"].items()}
    assert walled.is_open(walls, report["steps"])
    is_lifted = shots["fog"][..., :3].any(axis=2)
    assert is_lifted[200, 306] and not is_lifted[100:, 309:].any() and not is_lifted[110, 90]
    assert report["aborted"] == "cancelled" and report["length"] == 140
    assert ("paths" in report["jobs"]) == (policy is None)


@pytest.mark.parametrize("engine", ["phaser", "phaser3"])
def test_a_matter_ball_rolls_over_solid_ground_and_drops_into_a_crater(engine, play, walls, tmp_path):
    (tmp_path / "hill.pmtiles").symlink_to(walls / "hill.pmtiles")
    report = play("roll", engine, config={"physics": {"default": "matter", "matter": {"debug": True}}})
    picture(report["picture"], tmp_path / "crater.png")
    walled.check_roll(report["track"], 10, 0.5)
    assert report["rest"] == pytest.approx(390, abs=3) and report["left"] == [0, 2]


def test_a_games_header_follows_a_redirect_within_its_origin_alone(play):
    leaked = []

    class Redirector(Host):
        def end_headers(self):
            for name in ("Origin", "Headers"):
                self.send_header(f"Access-Control-Allow-{name}", "*")
            super().end_headers()

        def do_OPTIONS(self):
            self.answer(204)

        def do_GET(self):
            _, first, rest = (self.path + "/").split("/", 2)
            host, port = self.headers["Host"].split(":")
            other = "127.0.0.1" if host == "localhost" else "localhost"
            places = {"within": "/keyed", "away": f"http://{other}:{port}/foreign"}
            if first in places:
                return self.answer(302, headers={"Location": f"{places[first]}/{rest[:-1]}"})
            if first == "keyed" and self.headers["X-Key"] != "secret":
                return self.answer(401)
            if first == "foreign":
                leaked.append(self.headers["X-Key"])
            self.path = self.path.removeprefix("/keyed").removeprefix("/foreign")
            return super().do_GET()

    assert play("redirects", host=Redirector) == [9000] * 4
    assert set(leaked) == {None}


@all_engines
def test_compressed_maps_show_what_their_blocks_hold(engine, play, wide, tmp_path):
    report = play(
        "views", engine, views=[("world", {"compressed": wanted}, FAR, 1) for wanted in ("bc7", "astc", True)]
    )
    assert report["formats"] == ["bc7", "astc", "bc7"]
    for url, name in zip(report["pictures"], report["formats"], strict=True):
        view = ["--center", "8400,600", "--viewport", "640x400", "--texture", name]
        vastmap("render", wide / "world", "-o", tmp_path / "said.png", *view)
        shown = picture(url, tmp_path / f"{name}.png")
        assert distance(shown, pixels(tmp_path / "said.png")).max() <= 1
        assert psnr(shown, magnified(pixels(wide / "world.png"), FAR, 1, SIZE)) > 38


@all_engines
def test_memory_stays_level_and_the_map_outlives_sleep_and_a_lost_context(engine, play, wide, tmp_path):
    report = play("life", engine, center=FAR)
    textures, memory = np.array(report["levels"]).T
    assert report["evictions"] > 100 and textures.max() <= 32 + 3
    # The heap stays at its highest mark. A burst of loads may raise that at any time, but a leak would keep raising it.
    assert np.median(np.diff(memory[200::50])) == 0
    # The budget does not count a load's file, which is smaller than its pixels.
    assert memory[-1] <= 2 * (8 << 20)
    assert report["fetches"] == 0 and report["aborted"] >= report["underWay"] and report["left"] <= 3
    for name in ("woken", "restored"):
        shown = picture(report[name], tmp_path / f"{name}.png")
        assert distance(shown, magnified(pixels(wide / "world.png"), FAR, 1, SIZE)).max() <= 1


@all_engines
def test_painting_sampling_and_preloading(engine, play, wide, tmp_path):
    report = play("painting", engine)
    source = pixels(wide / "world.png")
    expected = np.zeros_like(source) + np.uint8([0, 0, 0, 255])
    expected[450:750, 850:1150] = source[450:750, 850:1150]
    expected[490:530, 1000:1040] = [255, 0, 0, 255]
    assert (
        distance(picture(report["near"], tmp_path / "near.png"), magnified(expected, (1000, 600), 1, SIZE)).max() <= 1
    )
    assert picture(report["far"], tmp_path / "far.png")[189, 322].tolist() == [255, 0, 0, 255]
    assert report["samples"] == [source[450, 950].tolist(), [255, 0, 0, 255], None, None]
    assert report["cast"]["pixel"] == [1000, 500] and report["cast"]["point"] == pytest.approx([1000, 500.5])
    assert report["cast"]["color"] == [255, 0, 0, 255]
    assert report["refusal"].startswith("refused: the save was made on a canvas with another name")
    assert report["restored"] == {
        "savedSize": [9000, 1150],
        "shift": [0, 0],
        "hasOtherBase": False,
        "hasOverhang": True,
    }
    assert report["isSharpAtOnce"]


@all_engines
def test_a_loading_screen_ends_and_says_why(engine, play):
    told = play("loading", engine)
    assert "holed/world/0/3_2.png" in told["holed/world"][0] and told["holed/world"][-1] is False
    assert "/nowhere: this is not a map" in told["nowhere"][0]
    assert "503" in told["flaky/world"][0] and told["flaky/world"][-1] is True


@pytest.mark.parametrize("engine", ["phaser", "phaser3"])
def test_each_of_phasers_cameras_has_its_own_parallax(engine, play, wide, tmp_path):
    source = pixels(wide / "world.png")
    expected = np.hstack([source[300:700, 1000:1320], source[100:500, 4500:4820]])
    assert distance(picture(play("cameras", engine)["picture"], tmp_path / "both.png"), expected).max() <= 1


def test_every_layout_opens_and_a_hosts_faults_are_named(play, wide, tmp_path):
    (tmp_path / "layouts").symlink_to(ROOT / "tests/fixtures/v1")
    layouts = ["grid-png", "grid-webp/", "grid-qoi-gutter", "cocos", "xyz/map.json", "deep.dzi", "one.pmtiles"]
    outcomes = play("hosts", layouts=layouts)
    destroyed = "usage: the streamer has been destroyed; make a new one"
    assert [outcomes[name] for name in layouts] == [[32, 48, 128, 255, destroyed]] * len(layouts)
    for name in ("cors folder", "cors archive", "header"):
        assert outcomes[name][:4] == pixels(wide / "world.png")[12, 8].tolist(), outcomes[name]
    assert "CORS" in outcomes["no cors"] and "Access-Control-Allow-Origin" in outcomes["no cors"]
    assert "ignores Range" in outcomes["no ranges"] and "401" in outcomes["no header"]


def test_the_package_installs_beside_older_engines(project, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    for wanted in (["phaser@3.90", "pixi.js@7.4"], project.glob("*.tgz")):
        subprocess.run(["npm", "install", "--silent", "--package-lock-only", *wanted], cwd=tmp_path, check=True)
    assert "vastmap" in (tmp_path / "package-lock.json").read_text()


def test_a_new_vite_project_runs_and_grows_by_what_the_manual_says(project, wide, tmp_path):
    (project / "index.html").write_text('<script type="module" src="main.js"></script>')

    def build(imports, making):
        game = f"app.stage.addChild({making}).onRender = () => app.stage.children[0].stream.isSharp && done()"
        (project / "main.js").write_text(f"""import {{ Application, Sprite }} from "pixi.js"; {imports}
            const done = () => fetch("report", {{ method: "POST", body: '"sharp"' }});
            const app = new Application();
            app.init().then(() => {{ app.stage.addChild(new Sprite()).destroy(); {game}; }});""")
        subprocess.run([project / "node_modules/.bin/vite", "build"], cwd=project, check=True)
        files = [file for file in project.glob("dist/assets/*") if file.name.split("-")[0] not in CHUNKS]
        return sum(len(gzip.compress(file.read_bytes())) for file in files)

    without = build("", "new Sprite()")
    added = build('import { VastMap } from "vastmap/pixi";', 'new VastMap("world")') - without
    print(f"vastmap adds {added} bytes")
    (said,) = re.findall(r"adds (\d+) KB", (ROOT / "docs/performance.md").read_text())
    assert added / 1000 == pytest.approx(int(said), rel=0.02)
    shutil.copytree(project / "dist", tmp_path, dirs_exist_ok=True)
    os.symlink(wide / "world", tmp_path / "world")
    assert report_of(tmp_path, Host) == "sharp"


@both_manuals
def test_the_manuals_snippets_fit_the_packages_types(manual, project, tmp_path):
    (tmp_path / "node_modules").symlink_to(project / "node_modules")
    for number, snippet in enumerate(snippets(manual / "docs/browser.md", "js")):
        (tmp_path / f"snippet_{number}.mjs").write_text(re.sub(r"\bthis\b", "scene", snippet))
    (tmp_path / "given.d.ts").write_text(
        """declare const app: import("pixi.js").Application, world: import("vastmap/pixi").VastMap;
        declare const map: import("vastmap").TileMap, VastMap: typeof import("vastmap/pixi").VastMap;
        declare const imageData: ImageData, canvas: HTMLCanvasElement, bar: { width: number };
        declare const x: number, y: number, zoom: number, upload: any, free: any, draw: any;
        declare const enemies: any[], keys: { x: number, y: number };
        declare const scene: Phaser.Scene, hero: any, spawn: (object: import("vastmap").MapObject) => void, despawn: typeof spawn;"""
    )
    options = ["--noEmit", "--allowJs", "--checkJs", "--skipLibCheck", "--target", "esnext", "--module", "preserve"]
    files = [*tmp_path.glob("*.mjs"), tmp_path / "given.d.ts"]
    subprocess.run([PACKAGE / "node_modules/.bin/tsc", *options, "--strict", "false", *files], cwd=tmp_path, check=True)
