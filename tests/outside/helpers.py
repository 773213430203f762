"""What the tests against other programs share."""

import functools
import http.server
import os
import subprocess
import threading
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


def chromium(folder, *options):
    """Serves a folder, opens its index.html, and returns what the browser prints."""
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync hide-scrollbars window-size=1200,900 virtual-time-budget=20000"
    flags += " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder}/profile", *options]
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = f"http://127.0.0.1:{server.server_port}/index.html"
            return subprocess.run([*command, page], check=True, capture_output=True, text=True, timeout=120).stdout
        finally:
            server.shutdown()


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
