import os
import subprocess

import glade
import numpy as np
import pytest
import walled
from helpers import BUILT, CORPUS, eventually, pixels, vastmap
from PIL import Image, ImageGrab


@pytest.fixture(scope="session")
def relief(tmp_path_factory):
    path = tmp_path_factory.mktemp("relief") / "relief.png"
    Image.open(CORPUS / "maps/shadedrelief.jpg").crop((4200, 500, 8296, 4596)).save(path, compress_level=6)
    return path


@pytest.fixture(scope="session")
def chart(tmp_path_factory):
    path = tmp_path_factory.mktemp("chart") / "chart.png"
    Image.open(CORPUS / "maps/schagen1689.jpg").crop((300, 200, 1500, 1100)).save(path)
    return path


class Desktop:
    """An X server of the test's own, with one program on it."""

    def __init__(self, folder):
        self.folder, self.programs = folder, []
        reader, writer = os.pipe()
        command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1920x1280x24", "-nolisten", "tcp", "-noreset"]
        self.programs.append(subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL))
        os.close(writer)
        with os.fdopen(reader) as number:
            self.display = f":{number.readline().strip()}"
        self.env = {**os.environ, "DISPLAY": self.display, "VASTMAP_CACHE": str(folder / "cache")}
        self.env.pop("WAYLAND_DISPLAY", None)

    def start(self, *command, **env):
        self.output = self.folder / "output.txt"
        with self.output.open("w") as output:
            self.program = subprocess.Popen(command, env={**self.env, **env}, cwd=self.folder, stdout=output)
        self.programs.append(self.program)

        def window():
            assert self.program.poll() is None
            return self.do("search", "--onlyvisible", "--name", ".", check=False).split()

        self.window = eventually(window)[-1]
        self.do("windowmove", self.window, 0, 0, "windowfocus", self.window)

    def do(self, *arguments, check=True):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=check).stdout

    def screenshot(self, width=960, height=640):
        assert self.program.poll() is None
        picture = ImageGrab.grab(xdisplay=self.display).crop((0, 0, width, height))
        picture.save(self.folder / "screenshot.png", compress_level=1)
        return pixels(picture)


@pytest.fixture
def desktop(tmp_path):
    desktop = Desktop(tmp_path)
    yield desktop
    for program in reversed(desktop.programs):
        program.terminate()
        program.wait()


@pytest.fixture(scope="session")
def village_map(tmp_path_factory):
    folder = tmp_path_factory.mktemp("village")
    subprocess.run([BUILT / "examples/village_level", folder], check=True)
    return folder / "village.pmtiles"


@pytest.fixture(scope="session")
def wide(tmp_path_factory):
    """A folder with a chart wider than a browser's textures: `world.png`, and that sliced as `world` and `world.pmtiles`."""
    folder = tmp_path_factory.mktemp("wide")
    chart = pixels(CORPUS / "maps/schagen1689.jpg")[200:1400, 300:1800, :3]
    Image.fromarray(np.hstack([chart, chart[:, ::-1]] * 3)).save(folder / "world.png", compress_level=1)
    for name in ("world", "world.pmtiles"):
        vastmap("slice", folder / "world.png", "-o", folder / name)
    return folder


@pytest.fixture(scope="session")
def level(tmp_path_factory):
    """The folder of the glade's files."""
    folder = tmp_path_factory.mktemp("level")
    glade.make(folder)
    return folder


@pytest.fixture(scope="session")
def walls(tmp_path_factory):
    """The folder of the hill's and the yard's files."""
    folder = tmp_path_factory.mktemp("walls")
    walled.make(folder)
    return folder
