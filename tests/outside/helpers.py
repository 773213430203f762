"""What the tests against other programs share."""

import contextlib
import functools
import http.server
import json
import os
import queue
import re
import subprocess
import threading
import time
from pathlib import Path

import browsers
import numpy as np
import pytest
from PIL import Image

Image.MAX_IMAGE_PIXELS = None
ROOT = Path(__file__).resolve().parents[2]
RELEASE = Path(os.environ["VASTMAP_RELEASE"])
CORPUS = Path(os.environ["VASTMAP_CORPUS"]).resolve()
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"
ENGINES_BUILT = Path(os.environ.get("VASTMAP_ENGINES_TARGET_DIR", ROOT / "integrations/target")) / "debug"
# What the latest release's manual shows must work as well as what today's does.
both_manuals = pytest.mark.parametrize("manual", [ROOT, RELEASE], ids=["today", "released"])


def snippets(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def vastmap(*arguments, status=0):
    done = subprocess.run([BUILT / "vastmap", *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == status and "panicked" not in done.stderr, done.stderr
    return done


class Pages(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        self.server.reports.put(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(204)
        self.end_headers()


@contextlib.contextmanager
def served(folder, handler=Pages):
    """Gives the URL of a folder's index.html, and the queue of what the page posts."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(handler, directory=folder)) as server:
        server.reports = queue.Queue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/index.html", server.reports
        finally:
            server.shutdown()


def chromium(folder, *options):
    """What the browser prints of a folder's page."""
    with served(folder) as (url, _):
        command = [*browsers.chromium(folder), "--disable-gpu", "--virtual-time-budget=20000", *options, url]
        return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout


@contextlib.contextmanager
def reports_of(folder, handler=Pages):
    """Gives a function that waits for the next JSON that a folder's page posts. The page may use WebGL."""
    with served(folder, handler) as (url, reports), browsers.showing(url, folder):
        yield lambda: json.loads(reports.get(timeout=int(os.environ.get("VASTMAP_PAGE_SECONDS", "600"))))


def report_of(folder, handler=Pages):
    with reports_of(folder, handler) as next_report:
        return next_report()


def magnified(source, center, zoom, size, light=False):
    """What bilinear filtering shows of an opaque picture. With `light`, it mixes in linear light."""
    axes = [middle + (np.arange(side) + 0.5 - side / 2) / zoom - 0.5 for middle, side in zip(center, size, strict=True)]
    left, top = (np.floor(axis).astype(int) for axis in axes)
    across, down = (axes[0] - left)[None, :, None], (axes[1] - top)[:, None, None]

    def texels(x, y):
        share = source[(top + y) % source.shape[0]][:, (left + x) % source.shape[1]] / 255
        return np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4) if light else share

    upper, lower = (texels(0, y) * (1 - across) + texels(1, y) * across for y in (0, 1))
    mixed = upper * (1 - down) + lower * down
    if light:
        mixed = np.where(mixed <= 0.0031308, mixed * 12.92, 1.055 * mixed ** (1 / 2.4) - 0.055)
    return np.round(mixed * 255).astype(np.uint8)


def is_seamless(error):
    """A rasteriser's sixteenths of a pixel are a few steps at a hard edge. A seam is a whole line that is off."""
    return error.max() <= 8 and max(error[..., :3].mean(axis=(axis, 2)).max() for axis in (0, 1)) < 1.2


def psnr(a, b):
    return 10 * np.log10(255**2 / np.mean(distance(a, b)[..., :3].astype(float) ** 2))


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


def scene_pictures(folder):
    """Slices the pictures that engines draw as a map and as a sprite: a smooth one with a hole, pixel art, and data."""
    rows, columns = np.mgrid[:360, :600]
    is_hole = (abs(columns - 300) < 40) & (abs(rows - 180) < 40)
    smooth = np.dstack([columns // 3, rows // 2, abs(columns - rows) // 3, np.where(is_hole, 0, 255)]).astype(np.uint8)
    art, data = smooth.copy(), smooth.copy()
    art[..., 0] = (columns * 97 + rows * 57) % 256
    data[..., 3] = np.where(columns < 280, 0, 90)
    kinds = {"scene": (smooth, "--filter", "linear"), "art": (art, "--filter", "nearest"), "data": (data, "--data")}
    for name, (picture, *options) in kinds.items():
        Image.fromarray(picture).save(folder / f"{name}.png")
        vastmap("slice", folder / f"{name}.png", "-o", folder / f"{name}.pmtiles", *options)
