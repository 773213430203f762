"""Plays the small RPG that was the release's Godot example."""

import shutil

from helpers import eventually, vastmap
from PIL import Image


def play(desktop, art):
    def has_said(words):
        return words in desktop.output.read_text()

    def keep(name):
        shutil.copy(desktop.folder / "screenshot.png", desktop.folder / f"{name}.png")

    def explored():
        return (desktop.screenshot()[14:130, 14:190, :3].max(axis=2) > 70).sum()

    def blast():
        desktop.do("key", "--delay", 150, "space")
        return has_said("a crater") and explored() > 1.3 * at_first

    def magenta():
        red, green, blue, _ = desktop.screenshot().astype(int).transpose(2, 0, 1)
        return ((red > green + 60) & (blue > green + 60)).mean()

    eventually(lambda: has_said("loaded"))
    eventually(lambda: explored() > 1200)
    keep("first shore")
    desktop.do("keydown", "Right")
    eventually(lambda: has_said("shore 2"))
    at_first = max(explored(), 2000)
    desktop.do("keyup", "Right", "keydown", "Down")
    eventually(blast)
    desktop.do("keyup", "Down")
    assert magenta() < 0.02
    keep("second shore")

    Image.new("RGB", (6000, 6000), (200, 0, 200)).save(desktop.folder / "new.png", compress_level=1)
    vastmap("slice", desktop.folder / "new.png", "-o", art / "world.pmtiles", "--gutter", "1")
    eventually(lambda: magenta() > 0.1)
    assert not has_said("failed")
