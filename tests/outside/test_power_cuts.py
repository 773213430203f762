"""What a run asks of the disk, and what a kill at each rename leaves, as strace sees them."""

import itertools
import re
import subprocess

import pytest
from helpers import BUILT, pixels, vastmap
from PIL import Image

RENAMES = "rename,renameat,renameat2"


def traced(folder, *arguments, options=()):
    """The exit status, and the syncs and renames in order."""
    log = folder / "calls.txt"
    command = ["strace", "-f", "-qq", "-y", "-o", log, "-e", f"trace=fsync,fdatasync,syncfs,{RENAMES}", *options]
    done = subprocess.run([*command, BUILT / "vastmap", *arguments], cwd=folder, capture_output=True, check=False)
    return done.returncode, re.findall(r"^\d+ +(\w+\(.*)", log.read_text(), re.MULTILINE)


def killed_at(number):
    return ["-e", f"inject={RENAMES}:error=EINTR:signal=KILL:when={number}"]


def draw_sprites(folder, red, blue):
    (folder / "sprites").mkdir(exist_ok=True)
    for color, side in (("red", red), ("blue", blue)):
        Image.new("RGB", (side, side), color).save(folder / f"sprites/{color}.png")


@pytest.mark.parametrize(
    "command",
    [
        "slice sprites/red.png -o out/map",
        "slice sprites/red.png -o out/map.dzi",
        "slice sprites/red.png -o out/map.pmtiles",
        "atlas pack sprites -o out/atlas.json",
    ],
)
def test_a_replacement_is_synced_before_and_after_the_swap(command, tmp_path):
    draw_sprites(tmp_path, 300, 10)
    assert traced(tmp_path, *command.split())[0] == 0
    before = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()}
    draw_sprites(tmp_path, 310, 10)
    status, calls = traced(tmp_path, *command.split())
    renames = [index for index, call in enumerate(calls) if call.startswith("rename")]
    assert status == 0 and renames

    synced = "".join(calls[: renames[0]])
    for path in (tmp_path / "out").rglob("*"):
        if path.is_file() and before.get(path) != path.read_bytes():
            assert f"/new/{path.relative_to(tmp_path / 'out')}>" in synced
    assert f"<{tmp_path / 'out'}>" in "".join(calls[renames[-1] + 1 :])


def test_an_atlas_that_is_killed_at_any_rename_is_whole_or_says_so_and_the_next_run_clears_up(tmp_path):
    pack = ["atlas", "pack", tmp_path / "sprites", "-o", tmp_path / "out/atlas.json"]
    for number in itertools.count(1):
        draw_sprites(tmp_path, 20, 10)
        vastmap(*pack)
        assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["atlas.json", "atlas.png"]
        draw_sprites(tmp_path, 10, 20)
        if traced(tmp_path, *pack, options=killed_at(number))[0] == 0:
            break
        assert "interrupted" in vastmap("atlas", "info", tmp_path / "out/atlas.json", status=1).stderr
    vastmap("atlas", "unpack", tmp_path / "out/atlas.json", "-o", tmp_path / "back")
    assert number > 2 and (pixels(tmp_path / "back/red.png") == pixels(tmp_path / "sprites/red.png")).all()


def test_a_single_file_is_synced_around_its_rename_and_a_killed_draft_is_cleared(tmp_path):
    draw_sprites(tmp_path, 20, 10)
    vastmap("slice", tmp_path / "sprites/red.png", "-o", tmp_path / "map")
    join = ["join", "map", "-o", "out/joined.png"]
    assert traced(tmp_path, *join)[0] == 0
    assert traced(tmp_path, *join, options=killed_at(1))[0] != 0 and len(list((tmp_path / "out").iterdir())) == 2
    _, calls = traced(tmp_path, *join)
    assert ["rename" in call for call in calls] == [False, True, False]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["joined.png"]
