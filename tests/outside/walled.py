"""Two small levels with solid ground, for every engine."""

import numpy as np
from helpers import vastmap
from PIL import Image, ImageDraw

WALL = (96, 88, 104)
# The hero stands west of the long wall.
HERO = (420, 400)


def floor_y(x):
    """The hill is level, and from x = 600 on it slopes down."""
    return 300 + np.maximum(x - 600, 0) * 0.21


def make(folder):
    y, x = np.mgrid[:700, :1400]
    earth = np.dstack([120 + x // 32 % 2 * 12, 84 + y // 32 % 2 * 12, 50 + 0 * x, 255 * (y + 0.5 > floor_y(x + 0.5))])
    Image.fromarray(earth.astype(np.uint8)).save(folder / "hill.png")
    vastmap("slice", folder / "hill.png", "-o", folder / "hill.pmtiles", "--solid", folder / "hill.png")

    mask = Image.new("L", (1024, 800), 255)
    draw = ImageDraw.Draw(mask)
    draw.rectangle((500, 290, 519, 799), fill=0)
    draw.rectangle((600, 200, 615, 470), fill=0)
    draw.ellipse((300, 300, 360, 370), fill=0)
    draw.polygon([(330, 470), (410, 490), (350, 540)], fill=0)
    draw.ellipse((670, 480, 760, 550), fill=0)
    mask.save(folder / "yard walls.png")
    y, x = np.mgrid[:800, :1024]
    grass = np.dstack([110 + 0 * x, 160 + (x // 32 + y // 32) % 2 * 14, 90 + 0 * x]).astype(np.uint8)
    Image.composite(Image.fromarray(grass), Image.new("RGB", mask.size, WALL), mask).save(folder / "yard.png")
    vastmap("slice", folder / "yard.png", "-o", folder / "yard.pmtiles", "--solid", folder / "yard walls.png")


def is_open(folder, points):
    walls = np.asarray(Image.open(folder / "yard walls.png")) == 0
    return not any(walls[int(y), int(x)] for x, y in points)


def check_roll(track, radius, bump):
    """A ball's centres: it has crossed the tiles' borders on the level and on the slope, and stayed on the floor."""
    x, y = np.array(track).T
    assert x.min() < 500 and x.max() > 1040
    for stretch, slope in (((x > 440) & (x < 590), 0), (x > 720, 0.21)):
        gaps = ((floor_y(x) - y) / np.hypot(1, slope) - radius)[stretch]
        assert np.abs(gaps).max() < 1 and np.abs(np.diff(gaps)).max() < bump
