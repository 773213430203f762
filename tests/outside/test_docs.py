"""Every `vastmap` command in today's manual and the release's runs, and every link in it leads somewhere."""

import os
import re
import shutil
import subprocess

import painted
import pytest
from helpers import BUILT, CORPUS, RELEASE, ROOT, snippets, vastmap
from PIL import Image

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED_PAGES = [RELEASE / "README.md", *sorted(RELEASE.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES + RELEASED_PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, chart, desktop, tmp_path):
    shutil.copy(chart, tmp_path / "world.png")
    shutil.copytree(CORPUS / "atlases/xx2d-space-shooter/originals", tmp_path / "art/sprites")
    tileset = '<tileset firstgid="1" tilewidth="64" tileheight="64"><image source="world.png"/></tileset>'
    layer = '<layer name="{}" width="1" height="1"><data encoding="csv">1</data></layer>'
    layers = "".join(map(layer.format, ["ground", "trees", "collision"]))
    size = 'width="1" height="1" tilewidth="64" tileheight="64"'
    layers += '<objectgroup name="things"><object id="1" name="start"><point/></object></objectgroup>'
    (tmp_path / "level.tmx").write_text(f'<map orientation="orthogonal" {size}>{tileset}{layers}</map>')
    Image.new("RGB", (64, 64), (128, 128, 255)).save(tmp_path / "normals.png")
    Image.new("RGBA", Image.open(chart).size).save(tmp_path / "treetops.png")
    painted.save_level(tmp_path / "art/level.ora")
    (tmp_path / "parts").mkdir()
    for x in range(2):
        Image.open(chart).save(tmp_path / f"parts/map_{x}_0.png", compress_level=1)
    env = {**desktop.env, "PATH": f"{BUILT}:{os.environ['PATH']}"}
    for line in "".join(snippets(page, "sh")).splitlines():
        if line.startswith("vastmap view"):
            desktop.start("bash", "-c", f"exec {line}", PATH=env["PATH"])
        elif "--watch" in line:
            with subprocess.Popen(["bash", "-c", f"exec {line}"], cwd=tmp_path, env=env, stderr=subprocess.PIPE) as run:
                first_remark = run.stderr.readline()
                run.terminate()
            assert first_remark.startswith(b"watching") and run.returncode == 0
        elif line.startswith("vastmap"):
            subprocess.run(["bash", "-c", line], cwd=tmp_path, env=env, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https://)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


def test_the_command_takes_every_option_that_the_released_manual_names():
    commands = ["demo", "slice", "join", "info", "verify", "view", "render", "bench"]
    commands += ["atlas pack", "atlas unpack", "atlas info"]
    known = "".join(vastmap(*command.split(), "--help").stdout for command in commands)
    named = "".join((RELEASE / "docs" / name).read_text() for name in ("command.md", "atlases.md", "editors.md"))
    options = set(re.findall(r"`(--[a-z-]+)", named))
    assert options and options <= set(re.findall(r"--[a-z-]+", known))
