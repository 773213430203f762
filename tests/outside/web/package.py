"""What the tests of the npm package share."""

import pytest
from helpers import ROOT

PACKAGE = ROOT / "integrations/web"
SIZE = (640, 400)
FAR = (8400, 600)
NO_WORKER = "worker-src 'none'"
# The files that are fetched only when they are needed.
CHUNKS = {
    "canvases",
    "compression",
    "decoders",
    "downloads",
    "layouts",
    "levels",
    "paths",
    "samplers",
    "shelf",
    "streamer",
}
newest_engines = pytest.mark.parametrize("engine", ["pixi", "phaser"])
all_engines = pytest.mark.parametrize("engine", ["pixi", "phaser", "pixi7", "phaser3"])


def family(engine):
    return engine and engine.rstrip("37")


def imports_of(engine):
    """An older engine takes the place of the newest, under its names."""
    return {
        "pixi.js": f"/node_modules/{'pixi7' if engine == 'pixi7' else 'pixi.js'}/dist/pixi.min.mjs",
        "phaser": f"/node_modules/{'phaser3' if engine == 'phaser3' else 'phaser'}/dist/phaser.esm.js",
        "vastmap": "/node_modules/vastmap/dist/index.js",
        "vastmap/pixi": f"/node_modules/vastmap/dist/{'pixi7' if engine == 'pixi7' else 'pixi'}.js",
        "vastmap/phaser": "/node_modules/vastmap/dist/phaser.js",
    }
