"""What the tests against other programs share."""

import contextlib
import functools
import http.server
import json
import os
import queue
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


class Pages(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        self.server.reports.put(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(204)
        self.end_headers()


@contextlib.contextmanager
def served(folder):
    """Gives the command that opens a folder's index.html, and the queue of what the page posts."""
    flags = "headless disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync hide-scrollbars window-size=1200,900"
    flags += " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder}/profile"]
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Pages, directory=folder)) as server:
        server.reports = queue.Queue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield [*command, f"http://127.0.0.1:{server.server_port}/index.html"], server.reports
        finally:
            server.shutdown()


def chromium(folder, *options):
    """What the browser prints of a folder's page."""
    with served(folder) as (command, _):
        command += ["--disable-gpu", "--virtual-time-budget=20000", *options]
        return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout


def report_of(folder):
    """The JSON that a folder's page posts. It may use WebGL."""
    with served(folder) as (command, reports):
        command += ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            try:
                return json.loads(reports.get(timeout=120))
            finally:
                browser.terminate()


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
