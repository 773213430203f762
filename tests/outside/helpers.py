"""What the tests against other programs share."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image

Image.MAX_IMAGE_PIXELS = None
ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ["VASTMAP_CORPUS"]).resolve()
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"
ENGINES_BUILT = Path(os.environ.get("VASTMAP_ENGINES_TARGET_DIR", ROOT / "integrations/target")) / "debug"


def vastmap(*arguments, status=0):
    done = subprocess.run([BUILT / "vastmap", *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == status and "panicked" not in done.stderr, done.stderr
    return done


def pixels(picture):
    return np.asarray((picture if isinstance(picture, Image.Image) else Image.open(picture)).convert("RGBA"))


def visible(picture):
    array = pixels(picture)
    return array * (array[..., 3:] > 0)


def joined(tile_map):
    output = Path(f"{tile_map}.joined.png")
    vastmap("join", tile_map, "-o", output)
    return pixels(output)


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(np.int16) - b)


def eventually(probe, seconds=90):
    """Calls `probe` until it returns something true."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return found
