"""Plays the village, which is the same game in every engine."""

import shutil
import time

import numpy as np
from helpers import eventually

# From the hero at the rockfall, the shrine is this far right of the screen's left edge.
SHRINE_BEYOND_THE_ROCKS = 738


def play(desktop, start, saves=None):
    """`start` starts the game, with the saves of its last run. Those are files under `saves`, if they can be seen at all."""

    def colors():
        return desktop.screenshot().astype(int).transpose(2, 0, 1)[:3]

    def villagers():
        red, green, blue = colors()
        return (blue > red + 15) & (red > green + 40)

    def shrine_x():
        red, green, blue = colors()
        columns = np.nonzero((green > red + 60) & (blue > red + 60) & (green > 130))[1]
        return columns.mean() if len(columns) > 150 else np.inf

    def has_mist_behind_the_well_only():
        road = colors()[0, 312:328]
        return road[:, 620:660].mean() > 1.6 * road[:, 160:200].mean() > 30

    def keep(name):
        shutil.copy(desktop.folder / "screenshot.png", desktop.folder / f"{name}.png")

    def is_at_the_rocks():
        return abs(shrine_x() - SHRINE_BEYOND_THE_ROCKS) < 25

    def has_blasted_through():
        desktop.do("key", "--delay", 150, "space")
        return shrine_x() < 480

    start()
    eventually(has_mist_behind_the_well_only)
    eventually(lambda: villagers().sum() > 600)
    keep("square")
    before = villagers()
    eventually(lambda: (villagers() & ~before).sum() > 600)

    desktop.do("keydown", "Right")
    eventually(is_at_the_rocks)
    time.sleep(1)
    assert is_at_the_rocks()
    eventually(has_blasted_through)
    desktop.do("keyup", "Right")
    keep("shrine")
    passed_at = time.time()
    if saves:
        eventually(lambda: min((file.stat().st_mtime for file in saves.rglob("*.save")), default=0) > passed_at + 1)
    else:
        time.sleep(5)
    desktop.program.terminate()
    desktop.program.wait()

    start()
    eventually(lambda: villagers().sum() > 600)
    desktop.do("keydown", "Right")
    eventually(lambda: shrine_x() < 480)
    desktop.do("keyup", "Right")
