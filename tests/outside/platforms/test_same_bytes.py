"""A map has the same bytes wherever it is sliced. `VASTMAP_OTHER_PLATFORM` is the line that runs the command there."""

import os
import shlex
import subprocess

import pytest
from helpers import CORPUS, pixels, vastmap
from PIL import Image

OTHER = shlex.split(os.environ["VASTMAP_OTHER_PLATFORM"])
CASES = [
    "slice chart.png -o out/m",
    "slice chart.png -o out/m --effort best --gutter 1",
    "slice clear.png -o out/m.pmtiles --gutter 1",
    "slice chart.jpg -o out/m.dzi --format jpeg",
    "slice chart.tif -o out/m --format jpeg --effort best --quality 95 --layout xyz",
    "slice clear.png -o out/m.pmtiles --format auto --quality 80",
    "slice clear.png -o out/m --format webp --filter nearest --layout cocos",
    "slice chart.jpg -o out/m --format qoi",
]


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("line", CASES)
def test_the_bytes_are_those_of_this_machine(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chart = Image.open(CORPUS / "maps/schagen1689.jpg").crop((300, 200, 1003, 731))
    for extension in ("png", "jpg", "tif"):
        chart.save(f"chart.{extension}")
    clear = pixels(chart).copy()
    clear[..., 3] = clear[::-1, :, 0]
    Image.fromarray(clear).save("clear.png")

    vastmap(*line.split())
    ours = files((tmp_path / "out").rename(tmp_path / "ours"))
    subprocess.run([*OTHER, *line.split()], check=True)
    theirs = files(tmp_path / "out")
    assert ours and ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name]] == []
