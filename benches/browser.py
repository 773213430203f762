"""Flies PixiJS with vastmap beside OpenSeadragon, in headless Chromium, on one map, path and server.

Usage: python benches/browser.py, after `npm ci` and `npm run build` in integrations/web. NODE_PATH must have openseadragon.
"""

import contextlib
import functools
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import maps

PACKAGE = maps.ROOT / "integrations/web"
FLAGS = [
    *("--headless", "--no-sandbox", "--no-first-run", "--window-size=1200,900"),
    *("--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-gpu-compositing"),
]
PAGE = """<!doctype html>
<script type="importmap">{"imports": {"pixi.js": "/pixi/pixi.min.mjs"}}</script>
<script src="openseadragon/openseadragon.min.js"></script>
<div id="map" style="width: 960px; height: 640px"></div>
<script type="module" src="pages/flight.js"></script>"""


@dataclass
class Flight:
    """One row of the table."""

    tiles: str
    speed: int
    round_trip_ms: int
    fills_pixels: bool


FLIGHTS = [
    Flight(tiles, speed, round_trip_ms, fills_pixels)
    for fills_pixels in (False, True)
    for tiles in ("jpeg", "png")
    for speed, round_trip_ms in ((1000, 100), (3000, 30))
]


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
        super().do_GET()

    def handle(self) -> None:
        """An aborted download ends its connection."""
        with contextlib.suppress(ConnectionError):
            super().handle()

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


def fly(site: Path, viewer: str, flight: Flight) -> Any:
    """One flight, in a new browser."""
    handler = functools.partial(Handler, directory=str(site))
    with (
        Server(("127.0.0.1", 0), handler) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        server.round_trip = flight.round_trip_ms / 1000
        server.reports = queue.Queue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fill = "yes" if flight.fills_pixels else "no"
        query = f"viewer={viewer}&map={flight.tiles}.dzi&speed={flight.speed}&fill={fill}"
        url = f"http://127.0.0.1:{server.server_port}/?{query}"
        command = ["chromium", *FLAGS, f"--user-data-dir={profile}", url]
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


def print_flight(flight: Flight, ours: Any, theirs: Any) -> None:
    """Prints its row."""
    maps.print_row(
        f"{flight.tiles}, {flight.speed:,} px/s, {flight.round_trip_ms} ms",
        "yes" if flight.fills_pixels else "no",
        f"{ours['sharp']:.1%} at {ours['fps']:.0f} Hz",
        f"{theirs['sharp']:.1%} at {theirs['fps']:.0f} Hz",
        f"{ours['p50']:.1f}, {ours['p99']:.1f}",
        " → ".join(map(str, ours["textures"])),
        " → ".join(f"{size / 2**20:.1f}" for size in ours["memory"]),
    )


def main() -> None:
    """Prints the table."""
    ours_alone = ["our ms a frame: p50, p99", "textures", "wasm MiB"]
    maps.print_header("flight", "pixels filled", "sharp", "OpenSeadragon: sharp", *ours_alone)
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        build(site)
        for flight in FLIGHTS:
            print_flight(flight, fly(site, "pixi", flight), fly(site, "openseadragon", flight))


if __name__ == "__main__":
    main()
