"""The files of `.ci/run dist`, and art to try them on."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import numpy as np
from helpers import eventually
from PIL import Image

DIST = Path(os.environ["VASTMAP_DIST"])


def shipped(pattern):
    (file,) = DIST.glob(pattern)
    return file


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120, check=False, **options)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


def painting(width=700, height=500, blue=90):
    rows, columns = np.mgrid[:height, :width]
    return Image.fromarray(np.dstack([columns % 251, rows % 241, np.full_like(rows, blue)]).astype(np.uint8))


def tiled_level(folder, blue=90):
    """Its ground is the painting. A wall covers its top left cell, and it has an object."""
    folder.mkdir(exist_ok=True)
    painting(640, 512, blue).save(folder / "tiles.png")
    cells = ",".join(map(str, range(1, 81)))
    (
        folder / "level.tmx"
    ).write_text(f"""<map orientation="orthogonal" width="10" height="8" tilewidth="64" tileheight="64">
        <tileset firstgid="1" tilewidth="64" tileheight="64"><image source="tiles.png"/></tileset>
        <layer name="ground" width="10" height="8"><data encoding="csv">{cells}</data></layer>
        <layer name="walls" width="10" height="8"><data encoding="csv">1{",0" * 79}</data></layer>
        <objectgroup name="things"><object id="1" name="start" x="90" y="70"><point/></object></objectgroup></map>""")
    return folder / "level.tmx"


@contextlib.contextmanager
def vite_serving(project, log_file, *options, **variables):
    """Gives the URL of a project's development server."""
    command = [project / "node_modules/.bin/vite", "--host", "127.0.0.1", *options]
    env = {**os.environ, "NO_COLOR": "1", **variables}
    with (
        log_file.open("w") as log,
        subprocess.Popen(command, cwd=project, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as vite,
    ):
        try:
            yield eventually(lambda: re.search(r"http://127\S+", log_file.read_text()))[0]
        finally:
            vite.kill()
