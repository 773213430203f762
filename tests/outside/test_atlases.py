"""Our atlases, against another packer and another unpacker."""

import plistlib
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import CORPUS, ROOT, vastmap, visible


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
