"""Our atlases, against another packer and another unpacker."""

import csv
import json
import plistlib
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import BUILT, CORPUS, ROOT, vastmap, visible
from PIL import Image

ATLASES = list(csv.DictReader((CORPUS / "atlases/index.tsv").read_text().splitlines(), delimiter="\t"))


class Attributes(dict):
    __getattr__ = dict.__getitem__


# untp was written for a plistlib that had this function, and whose dictionaries had attributes.
plistlib.readPlist = lambda path: plistlib.loads(Path(path).read_bytes(), dict_type=Attributes)


@pytest.fixture
def sprites(tmp_path):
    vastmap("atlas", "unpack", CORPUS / "atlases/untp-v2/v2.plist", "-o", tmp_path / "sprites")
    vastmap("atlas", "unpack", CORPUS / "atlases/cocos-crystals/crystals.plist", "-o", tmp_path / "sprites/gems")
    return tmp_path / "sprites"


def assert_same(expected, found):
    names = [sorted(path.relative_to(folder) for path in folder.rglob("*.png")) for folder in (expected, found)]
    assert names[0] == names[1] and len(names[0]) == 32
    assert all(np.array_equal(visible(expected / name), visible(found / name)) for name in names[0])


@pytest.mark.parametrize(
    ("exporter", "name"),
    [("JsonHash", "atlas.json"), ("JsonArray", "atlas.json"), ("Cocos2d", "atlas.plist"), ("Phaser3", "atlas.json")],
)
def test_we_unpack_what_free_tex_packer_packs(exporter, name, sprites, tmp_path):
    subprocess.run(
        ["node", ROOT / "benches/free_tex_packer.js", sprites, tmp_path, "2", exporter, "MaxRectsBin"], check=True
    )
    assert ", rotated, trimmed" in vastmap("atlas", "info", tmp_path / name).stdout
    vastmap("atlas", "unpack", tmp_path / name, "-o", tmp_path / "out")
    assert_same(sprites, tmp_path / "out")


@pytest.mark.parametrize("metadata", ["plist2", "plist3"])
def test_untp_unpacks_what_we_pack(metadata, sprites, tmp_path):
    from untp import untp

    vastmap("atlas", "pack", sprites, "-o", tmp_path / "a.plist", "--format", metadata, "--effort", "fast")
    assert ", rotated, trimmed" in vastmap("atlas", "info", tmp_path / "a.plist").stdout
    assert untp.unpacker(str(tmp_path / "a.plist"), output_dir=str(tmp_path / "out")) == 0
    assert_same(sprites, tmp_path / "out")


def described(atlas):
    return json.loads(vastmap("atlas", "info", atlas, "--json").stdout)


@pytest.mark.parametrize("row", ATLASES, ids=lambda row: row["name"])
def test_a_real_atlas_is_packed_again_near_square_with_all_that_it_had(row, tmp_path):
    source = CORPUS / "atlases" / row["name"] / row["metadata_file"]
    vastmap("atlas", "pack", source, "-o", tmp_path / "a.json", "--effort", "fast")
    before, after = described(source), described(tmp_path / "a.json")
    kept = ("name", "source_width", "source_height", "pivot", "borders", "duration_ms")
    frames = [[{key: frame[key] for key in kept} for frame in atlas["frames"]] for atlas in (before, after)]
    assert frames[0] == frames[1] and before["scale"] == after["scale"]
    assert before["animations"].items() <= after["animations"].items()
    assert all(1 / 2 <= page["width"] / page["height"] <= 2 for page in after["pages"])
    for name, atlas in (("before", source), ("after", tmp_path / "a.json")):
        vastmap("atlas", "unpack", atlas, "-o", tmp_path / name)
    for sprite in (tmp_path / "before").rglob("*.png"):
        assert np.array_equal(visible(sprite), visible(tmp_path / "after" / sprite.relative_to(tmp_path / "before")))


def test_each_scale_gets_its_name_and_a_watch_follows_the_folder(tmp_path):
    Image.new("RGB", (40, 20), "red").save(tmp_path / "a.png")
    assert "{scale}" in vastmap("atlas", "pack", tmp_path, "-o", "s.json", "--scale", "1,0.5", status=2).stderr
    output = tmp_path / "s@{scale}x.json"
    command = [BUILT / "vastmap", "atlas", "pack", tmp_path, "-o", output, "--scale", "1,0.5", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        try:
            assert json.loads(watch.stdout.readline())["sprites"] == 1 and "watching" in watch.stderr.readline()
            (tmp_path / "b.png").write_text("half of a save")
            assert "b.png" in watch.stderr.readline()
            Image.new("RGB", (8, 8), "blue").save(tmp_path / "b.png")
            assert json.loads(watch.stdout.readline())["sprites"] == 2
            time.sleep(1)
        finally:
            watch.terminate()
        assert watch.stdout.read() == "", "its own output is no reason to pack again"
    half = json.loads((tmp_path / "s@0.5x.json").read_text())
    assert half["meta"]["scale"] == "0.5" and half["frames"]["a.png"]["sourceSize"] == {"w": 20, "h": 10}


def test_a_command_that_is_looked_for_elsewhere_is_pointed_to(chart, tmp_path):
    assert "vastmap atlas pack" in vastmap("pack", "art", "-o", "a.json", status=2).stderr
    assert "vastmap atlas info" in vastmap("info", CORPUS / "atlases/untp-v2/v2.plist", status=1).stderr
    vastmap("slice", chart, "-o", tmp_path / "map")
    assert "`vastmap info`" in vastmap("atlas", "info", tmp_path / "map", status=1).stderr
