"""Our atlases, drawn by PixiJS and Phaser in Chromium."""

import base64
import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, distance, pixels, report_of, vastmap
from PIL import Image

LIBRARIES = {
    "pixi": ("pixi.js/dist/pixi.min.js", "pixi.js", "json-hash"),
    "phaser3": ("phaser3/dist/phaser.min.js", "phaser.js", "phaser"),
    "phaser4": ("phaser/dist/phaser.min.js", "phaser.js", "phaser"),
}
CELL = 128
RUN = [f"run_{number:02}.png" for number in (1, 2, 9, 10)]


def sprite(generator, width, height):
    """Noise with holes, somewhere on a canvas of even sides."""
    body = generator.integers(0, 256, (height, width, 4), np.uint8)
    body[..., 3] = generator.choice([0, 128, 255, 255], (height, width))
    picture = Image.new("RGBA", (width // 2 * 2 + 12, height // 2 * 2 + 10))
    picture.paste(Image.fromarray(body), tuple(generator.integers(0, 9, 2).tolist()))
    return picture


def patch(generator):
    """A `.9.png` with a plain middle, and the same stretched to 100×70."""
    art = generator.integers(0, 256, (14, 12, 4), np.uint8)
    art[..., 3] = 255
    art[:, 4:6], art[2:8] = art[:, 4:5], art[2:3]
    guided = np.pad(art, ((1, 1), (1, 1), (0, 0)))
    guided[0, 5:7, 3] = guided[3:9, 0, 3] = 255
    stretched = art[np.r_[0:2, [2] * 62, 8:14]][:, np.r_[0:4, [4] * 90, 6:12]]
    return Image.fromarray(guided), Image.fromarray(stretched)


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("engine", LIBRARIES)
def test_an_engine_draws_each_frame_as_its_sprite(engine, scale, tmp_path):
    library, script, metadata = LIBRARIES[engine]
    generator = np.random.default_rng(7)
    sprites = {f"things/{letter}.png": sprite(generator, *generator.integers(8, 100, 2)) for letter in "abcdefghijklmn"}
    sprites |= {name: sprite(generator, 37, 51) for name in RUN}
    guided, stretched = patch(generator)
    (tmp_path / "art/things").mkdir(parents=True)
    for name, picture in {**sprites, "button.9.png": guided}.items():
        picture.save(tmp_path / "art" / name)
    atlas = "sheet.json" if scale == 1 else "sheet@2x.json"
    options = ["--format", metadata, "--max-size", 128, "--pivot", "0.5,1", "--effort", "fast"]
    assert vastmap("atlas", "pack", tmp_path / "art", "-o", tmp_path / atlas, *options).stderr == ""
    frames = vastmap("atlas", "info", tmp_path / atlas).stdout
    # Phaser's renderer takes no notice of `rotated`.
    assert ", trimmed" in frames and (", rotated" in frames) == (engine == "pixi")

    shutil.copytree(ROOT / "tests/outside/pages", tmp_path, dirs_exist_ok=True)
    shutil.copy(Path(os.environ["NODE_PATH"]) / library, tmp_path / "engine.js")
    (tmp_path / "index.html").write_text(
        f'<script src="engine.js"></script><script type="module" src="{script}"></script>'
    )
    orders = {"atlas": atlas, "frames": list(sprites), "patch": "button.png", "scale": scale}
    (tmp_path / "orders.json").write_text(json.dumps(orders))
    report = report_of(tmp_path)
    assert "error" not in report, report["error"]
    drawn = Image.open(io.BytesIO(base64.b64decode(report["picture"].split(",")[1])))
    drawn.save(tmp_path / "drawn.png")

    expected = Image.new("RGBA", drawn.size, "#285078")
    for index, picture in enumerate([*sprites.values(), stretched, *(sprites[name] for name in RUN)]):
        corner = (index % 8 * CELL + (CELL - picture.width) // 2, (index // 8 + 1) * CELL - picture.height)
        expected.alpha_composite(picture, corner)
    assert report["pages"] > 2 and distance(pixels(drawn), pixels(expected)).max() <= 2
