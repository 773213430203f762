"""The tutorial, with its own text as the game."""

import os
import shutil
import subprocess
import time

import browsers
import painted
from helpers import ROOT, eventually, snippets
from release_files import run, shipped, vite_serving

PAGE = ROOT / "docs/tutorial.md"
SCENE = """[gd_scene format=3]
[ext_resource type="Script" path="res://level.gd" id="1"]
[sub_resource type="VastMapSlice" id="2"]
source = "res://../art/level.ora"
map = "res://level.pmtiles"
props = PackedStringArray("trees")
solid = PackedStringArray("walls")
objects = PackedStringArray("hero")
[node name="Level" type="VastMap2D"]
path = "res://level.pmtiles"
slice = SubResource("2")
script = ExtResource("1")
"""
SETTINGS = """config_version=5
[application]
run/main_scene="res://level.tscn"
[display]
window/size/viewport_width=960
window/size/viewport_height=640
[rendering]
renderer/rendering_method="gl_compatibility"
"""


def play(desktop, painting):
    def is_hero_at(x):
        red, _, blue, _ = desktop.screenshot()[400, 480].astype(int)
        return blue == 90 and abs(red - x % 251) <= 1

    def stops_at(x):
        eventually(lambda: is_hero_at(x), 45)
        time.sleep(0.5)
        return is_hero_at(x)

    assert stops_at(painted.FEET[0])
    desktop.do("keydown", "Right")
    assert stops_at(492)
    hero, tree = desktop.screenshot()[300, [475, 485], :3].tolist()
    assert (hero, tree) == ([255, 255, 255], [0, 255, 0])
    painted.save_level(painting, wall_x=600)
    eventually(lambda: stops_at(592), 45)


def test_in_godot(desktop, tmp_path):
    painted.save_level(tmp_path / "art/level.ora")
    project = tmp_path / "game"
    shutil.unpack_archive(shipped("*godot*.zip"), project)
    (project / "level.gd").write_text(*snippets(PAGE, "gdscript"))
    (project / "level.tscn").write_text(SCENE)
    (project / "project.godot").write_text(SETTINGS)
    godot = [os.environ["GODOT"], "--audio-driver", "Dummy", "--path", project]
    desktop.programs.append(subprocess.Popen([*godot, "--headless", "--editor", "res://level.tscn"]))
    eventually((project / "level.pmtiles").exists)
    desktop.start(*godot)
    play(desktop, tmp_path / "art/level.ora")


def test_in_a_browser(desktop, tmp_path):
    project = tmp_path / "game"
    project.mkdir()
    painted.save_level(project / "art/level.ora")
    run("npm", "install", "--silent", "--prefix", project, shipped("*.tgz"), "pixi.js", "vite")
    texts = [*snippets(PAGE, "js"), *snippets(PAGE, "html")]
    for name, text in zip(("vite.config.mjs", "main.js", "index.html"), texts, strict=True):
        (project / name).write_text(text)
    with vite_serving(project, tmp_path / "vite.txt") as url:
        desktop.start(*browsers.window_command(tmp_path, url))
        play(desktop, project / "art/level.ora")
