"""The addon's zip, in a new project."""

import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from helpers import distance, pixels
from release_files import painting, run, shipped, tiled_level

HERE = Path(__file__).parent
GODOT = [os.environ["GODOT"], "--audio-driver", "Dummy"]
SCENE = """[gd_scene format=3]
[ext_resource type="Script" path="res://game.gd" id="1"]
[node name="Game" type="Node2D"]
script = ExtResource("1")
"""
PIXEL = "64505a"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "game"
    shutil.unpack_archive(shipped("*godot*.zip"), folder)
    shutil.copy(HERE / "game.gd", folder)
    (folder / "main.tscn").write_text(SCENE)
    (folder / "project.godot").write_text('config_version=5\n[application]\nrun/main_scene="res://main.tscn"\n')
    return folder


def godot(*arguments, **options):
    output = run(*GODOT, *arguments, **options)
    assert not any(word in output for word in ("panic", "SCRIPT ERROR", "leaked")), output
    return output


def slice_into(project, *names):
    command = project / "addons/vastmap/linux-x86_64/vastmap"
    command.chmod(0o755)
    painting().save(project.parent / "a.png")
    for name in names:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        run(command, "slice", project.parent / "a.png", "-o", project / name)


def export(
    project, name, platform="Linux", verb="--export-pack", options='binary_format/architecture="x86_64"', **settings
):
    status = settings.pop("status", 0)
    settings = {"export_filter": '"all_resources"', "include_filter": '""', "exclude_filter": '""', **settings}
    lines = "".join(f"{key}={value}\n" for key, value in settings.items())
    preset = f'[preset.0]\nname="own"\nplatform="{platform}"\nrunnable=true\n{lines}[preset.0.options]\n{options}\n'
    (project / "export_presets.cfg").write_text(preset)
    output = project.parent / "out" / name
    output.parent.mkdir(exist_ok=True)
    (project.parent / "export.txt").write_text(
        godot("--headless", "--path", project, verb, "own", output, status=status)
    )
    return output


def pixels_in(pack, *maps):
    shutil.copytree(pack.parent.parent / "game/addons", pack.parent / "addons", dirs_exist_ok=True)
    output = godot("--headless", "--main-pack", pack.name, "--", *(f"res://{name}" for name in maps), cwd=pack.parent)
    return re.findall(r"pixel of \S+ (\w+)", output)


def test_a_fresh_checkout_imports_headless(project):
    godot("--headless", "--path", project, "--import")


def test_a_tiled_level_is_picked_shown_followed_and_exported_afresh(project, desktop, tmp_path):
    tiled_level(tmp_path / "art")
    tiled_level(tmp_path / "later", blue=200)
    (project / "addons/clicks").mkdir()
    shutil.copy(HERE / "clicks.gd", project / "addons/clicks")
    plugin = '[plugin]\nname="clicks"\ndescription=""\nauthor=""\nversion=""\nscript="clicks.gd"\n'
    (project / "addons/clicks/plugin.cfg").write_text(plugin)
    with (project / "project.godot").open("a") as settings:
        settings.write('[editor_plugins]\nenabled=PackedStringArray("res://addons/clicks/plugin.cfg")\n')
    drawing = ["--rendering-driver", "opengl3", "--rendering-method", "gl_compatibility"]
    godot(
        "--path", project, *drawing, "--editor", "res://main.tscn", env={**desktop.env, "REPORT_FOLDER": str(tmp_path)}
    )

    report = json.loads((tmp_path / "report.json").read_text())
    assert "wals" in report.pop("error")
    assert report == {
        "source": "res://../art/level.tmx",
        "path": "res://level.pmtiles",
        "kind": "VastMapFile",
        "has_shown_progress": True,
    }
    for name, blue in (("first", 90), ("second", 200)):
        assert distance(pixels(tmp_path / f"{name}.png"), pixels(painting(200, 150, blue))).max() <= 1

    # As in a fresh checkout that ignores its maps, after the artist has saved again.
    tiled_level(tmp_path / "art", blue=33)
    shutil.rmtree(project / ".godot")
    (project / "level.pmtiles").unlink()
    assert pixels_in(export(project, "game.pck"), "level.pmtiles") == ["645021"]


@pytest.mark.parametrize("pack", ["game.pck", "game.zip"])
def test_an_export_has_every_kind_of_map_and_nothing_that_godot_ignores(pack, project):
    wanted = ["a.pmtiles", "folder", "deep.dzi", "hidden/named.pmtiles"]
    unwanted = ["android/build/assets/a.pmtiles", "hidden/old.pmtiles", "private.pmtiles"]
    slice_into(project, *wanted, *unwanted)
    for folder in ("folder", "deep_files", "hidden", "android/build"):
        (project / folder / ".gdignore").touch()
    (project / "names.gd").write_text('const MAP = "res://hidden/named.pmtiles"\n')
    output = export(project, pack, exclude_filter='"private*"')
    assert pixels_in(output, *wanted, *unwanted) == [PIXEL] * len(wanted) + ["none"] * len(unwanted)
    if pack.endswith("zip"):
        with zipfile.ZipFile(output) as archive:
            assert archive.testzip() is None and archive.getinfo("a.pmtiles").compress_type == zipfile.ZIP_STORED


def test_an_export_of_some_scenes_has_their_maps_alone(project):
    maps = ["used.pmtiles", "included.pmtiles", "unused.pmtiles"]
    slice_into(project, *maps)
    for name in ("used", "unused"):
        scene = f'[gd_scene format=3]\n[node name="Map" type="VastMap2D"]\npath = "res://{name}.pmtiles"\n'
        (project / f"{name}.tscn").write_text(scene)
    inner = '[ext_resource type="PackedScene" path="res://used.tscn" id="2"]\n[node'
    (project / "main.tscn").write_text(
        SCENE.replace("[node", inner) + '[node name="Map" parent="." instance=ExtResource("2")]\n'
    )
    chosen = {"export_filter": '"scenes"', "export_files": 'PackedStringArray("res://main.tscn")'}
    export(project, "game.pck", **chosen)
    assert "vastmap.gdextension is not selected" in (project.parent / "export.txt").read_text()
    output = export(project, "game.pck", include_filter='"included*, *.gdextension"', **chosen)
    assert pixels_in(output, *maps) == [PIXEL, PIXEL, "none"]


def test_an_archive_opens_under_the_name_that_it_has_in_an_android_app(project):
    slice_into(project, "a.pmtiles")
    output = export(project, "game.zip")
    with zipfile.ZipFile(output, "a") as archive:
        archive.write(project / "a.pmtiles", "b.pmtiles.png")
    assert pixels_in(output, "b.pmtiles") == [PIXEL]


def test_an_app_for_macos_gets_the_one_universal_library(project):
    library = project / "addons/vastmap/macos/libgodot_vastmap.dylib"
    library.parent.mkdir(exist_ok=True)
    library.write_text("both processors")
    with zipfile.ZipFile(project / "template.zip", "w") as template:
        for name in ("MacOS/godot_macos_release.universal", "MacOS/godot_macos_debug.universal", "Info.plist"):
            template.writestr(f"macos_template.app/Contents/{name}", "stand-in")
    with (project / "project.godot").open("a") as settings:
        settings.write("[rendering]\ntextures/vram_compression/import_etc2_astc=true\n")
    options = [f'custom_template/{kind}="template.zip"' for kind in ("debug", "release")]
    options += ['application/bundle_identifier="org.example.game"', "codesign/codesign=0"]
    app = export(project, "game.app", "macOS", "--export-release", "\n".join(options))
    assert [file.read_text() for file in app.glob("Contents/Frameworks/*")] == ["both processors"]


@pytest.mark.parametrize(
    ("sources", "cause"), [(["missing.png"], "missing.png"), (["a.png", "b.png"], "two Slices write res://a.pmtiles")]
)
def test_an_export_fails_if_it_would_have_an_old_or_a_wrong_map(sources, cause, project):
    slice_into(project, "a.pmtiles")
    painting(blue=200).save(project.parent / "b.png")
    for number, source in enumerate(sources):
        recipe = f'[resource]\nsource = "res://../{source}"\nmap = "res://a.pmtiles"\n'
        (project / f"{number}.tres").write_text(f'[gd_resource type="VastMapSlice" format=3]\n{recipe}')
    export(project, "game.pck", status=1)
    assert cause in (project.parent / "export.txt").read_text()
