"""Flies PixiJS with vastmap beside OpenSeadragon, in headless Chromium, on one map, path and server.

Usage: python benches/browser.py, after `npm ci` and `npm run build` in integrations/web. NODE_PATH must have openseadragon.
"""

import functools
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import maps

PACKAGE = maps.ROOT / "integrations/web"
# Pixels a second, and the round trip in milliseconds.
FLIGHTS = [(1000, 100), (3000, 30)]
FLAGS = "headless no-sandbox no-first-run use-angle=swiftshader enable-unsafe-swiftshader window-size=1200,900"
PAGE = """<!doctype html>
<script type="importmap">{"imports": {"pixi.js": "/pixi/pixi.min.mjs"}}</script>
<script src="openseadragon/openseadragon.min.js"></script>
<div id="map" style="width: 960px; height: 640px"></div>
<script type="module" src="pages/flight.js"></script>"""


class Server(ThreadingHTTPServer):
    """Delays every tile by a round trip."""

    request_queue_size = 128
    round_trip = 0.0
    reports: queue.Queue[bytes]


class Handler(SimpleHTTPRequestHandler):
    """One connection."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_GET(self) -> None:
        """Sends a file."""
        if "_files/" in self.path:
            time.sleep(self.server.round_trip)
        try:
            super().do_GET()
        except ConnectionError:
            self.close_connection = True

    def do_POST(self) -> None:
        """Takes the page's result."""
        self.server.reports.put(self.rfile.read(int(self.headers["Content-Length"])))
        self.close_connection = True

    def end_headers(self) -> None:
        """An isolated page has a fine clock. vastmap does not need that; the measuring does."""
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the benchmark's output clean."""


def fly(site: Path, viewer: str, name: str, speed: int, round_trip: int) -> Any:
    """One flight, in a new browser."""
    handler = functools.partial(Handler, directory=str(site))
    with (
        Server(("127.0.0.1", 0), handler) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        server.round_trip = round_trip / 1000
        server.reports = queue.Queue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/?viewer={viewer}&map={name}.dzi&speed={speed}"
        command = ["chromium", *(f"--{flag}" for flag in FLAGS.split()), f"--user-data-dir={profile}", url]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            try:
                return json.loads(server.reports.get(timeout=120))
            finally:
                browser.terminate()
                server.shutdown()


def build(site: Path) -> None:
    """Lays out the page, the libraries and the map."""
    (site / "index.html").write_text(PAGE)
    (site / "pages").symlink_to(maps.ROOT / "benches/pages")
    (site / "vastmap").symlink_to(PACKAGE / "dist")
    (site / "pixi").symlink_to(PACKAGE / "node_modules/pixi.js/dist")
    (site / "openseadragon").symlink_to(Path(os.environ["NODE_PATH"], "openseadragon/build/openseadragon"))
    for name in ("jpeg", "png"):
        options = ["-o", str(site / f"{name}.dzi"), "--gutter", "1", "--format", name]
        subprocess.run([maps.command(), "slice", maps.chart(32768, 3200), *options], check=True, stdout=sys.stderr)


def main() -> None:
    """Prints the table."""
    ours_alone = ["our ms a frame: p50, p99", "frames a second", "textures", "wasm MiB"]
    maps.print_header("tiles", "flight", "sharp", "OpenSeadragon: sharp", *ours_alone)
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        for name in ("jpeg", "png"):
            for speed, round_trip in FLIGHTS:
                ours = fly(Path(folder), "pixi", name, speed, round_trip)
                theirs = fly(Path(folder), "openseadragon", name, speed, round_trip)
                cells = [
                    name,
                    f"{speed:,} px/s, {round_trip} ms",
                    f"{ours['sharp']:.1%}",
                    f"{theirs['sharp']:.1%}",
                    f"{ours['p50']:.2f}, {ours['p99']:.2f}",
                    f"{ours['fps']:.0f}",
                    " → ".join(map(str, ours["textures"])),
                    " → ".join(f"{size / 2**20:.1f}" for size in ours["memory"]),
                ]
                maps.print_row(*cells)


if __name__ == "__main__":
    main()
