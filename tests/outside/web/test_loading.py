"""What a page downloads of our code, where that runs, and hosts that make it hard."""

import contextlib
import gzip
import json
import time
from pathlib import Path

import browsers
import numpy as np
import pytest
from helpers import distance, joined, magnified, pixels, vastmap
from hosts import Host, picture
from package import CHUNKS, FAR, NO_WORKER, SIZE, all_engines
from PIL import Image


@pytest.fixture
def glass(chart, tmp_path):
    """The chart with every degree of alpha, and colours under none."""
    source = pixels(chart).copy()
    source[..., 3] = (np.arange(source.shape[1]) % 300).clip(44, 299) - 44
    Image.fromarray(source).save(tmp_path / "glass.png")
    return source


@all_engines
def test_a_page_that_only_shows_maps_fetches_250_kb_of_code(engine, play, chart, tmp_path):
    names = ["png", "jpeg.pmtiles", "webp", "auto"]
    for name in names:
        vastmap(
            "slice", chart, "-o", tmp_path / name, "--format", name.split(".")[0], *["--quality", 85] * (name == "auto")
        )
    fetched = set()

    class Counter(Host):
        def do_GET(self):
            if "/vastmap/" in self.path:
                fetched.add(Path(self.translate_path(self.path)))
            super().do_GET()

    report = play("views", engine, Counter, views=[(name, {}, (600, 450), 1) for name in names])
    if browsers.NAME == "webkit":
        # Without a GPU it draws so slowly that its decoders may block the worker, and ours are then needed.
        fetched = {file for file in fetched if not file.name.startswith("decoders-")}
    assert sum(len(gzip.compress(file.read_bytes())) for file in fetched) <= 250_000
    assert not CHUNKS & {file.name.split("-")[0] for file in fetched}
    for name, url in zip(names, report["pictures"], strict=True):
        error = distance(
            picture(url, tmp_path / f"{name}.png"), magnified(joined(tmp_path / name), (600, 450), 1, SIZE)
        )
        assert error.max() <= (4 if name in ("jpeg.pmtiles", "auto") else 0)


@pytest.mark.parametrize("policy", [None, NO_WORKER])
def test_samplers_and_data_are_exact_and_glass_is_shown_true(policy, play, glass, chart, tmp_path):
    vastmap("slice", tmp_path / "glass.png", "-o", tmp_path / "glass")
    vastmap("slice", tmp_path / "glass.png", "-o", tmp_path / "data", "--data")
    vastmap("slice", chart, "-o", tmp_path / "jpeg", "--format", "jpeg")
    report = play("exactness", policy=policy, maps=["glass", "data", "jpeg"], side=200)

    def got(name, way):
        return np.uint8(report[name][way]).reshape(200, 200, 4)

    stored = {name: joined(tmp_path / name)[:200, :200] for name in ("glass", "jpeg")} | {"data": glass[:200, :200]}
    assert all((got(name, "sampled") == expected).all() for name, expected in stored.items())
    assert (got("data", "premultiplied") == stored["data"]).all() and (
        got("glass", "straight") == stored["glass"]
    ).all()
    premultiplied = np.dstack([np.round(glass[..., :3] * (glass[..., 3:] / 255)), glass[..., 3]])[:200, :200]
    assert distance(got("glass", "premultiplied"), premultiplied.astype(np.uint8)).max() <= 1
    # With a worker the page's own instance gains the samplers and the streamer, and not the decoders.
    assert (report["instances"], set(report["jobs"])) == ((4, set()) if policy else (3, {"decoders"}))


def test_our_decoders_take_over_from_webkits_if_those_block_the_worker(play, wide, tmp_path):
    report = play("slowDecoders", "pixi", center=FAR)
    expected = magnified(pixels(wide / "world.png"), FAR, 1, SIZE)
    assert report["jobs"] == ["decoders"]
    assert distance(picture(report["picture"], tmp_path / "seen.png"), expected).max() <= 1


def test_compression_works_without_a_worker(play, wide, tmp_path):
    report = play("views", "pixi", policy=NO_WORKER, views=[("world", {"compressed": "bc7"}, FAR, 1)])
    view = ["--center", "8400,600", "--viewport", "640x400", "--texture", "bc7"]
    vastmap("render", wide / "world", "-o", tmp_path / "said.png", *view)
    assert distance(picture(report["pictures"][0], tmp_path / "seen.png"), pixels(tmp_path / "said.png")).max() <= 1


def test_pixis_canvas_renderer_draws_the_right_tiles(play, wide, tmp_path):
    places = [(1000, 600), (744, 600), (1256, 344), FAR]
    report = play("walk", "pixi", config={"preference": "canvas"}, places=places)
    source = pixels(wide / "world.png")
    assert report["renderer"] == "canvas"
    for url, place in zip(report["pictures"], places, strict=True):
        assert distance(picture(url, tmp_path / "seen.png"), magnified(source, place, 1, SIZE)).max() == 0


def test_a_blob_a_file_and_bytes_open(play, wide, tmp_path):
    report = play("blobs", "pixi", center=FAR)
    for url in report["pictures"]:
        assert (
            distance(picture(url, tmp_path / "seen.png"), magnified(pixels(wide / "world.png"), FAR, 1, SIZE)).max()
            <= 1
        )
    assert len(report["pictures"]) == 3
    assert report["revoked"].startswith("notFound") and "notes.txt" in report["notAMap"]


def test_a_workers_requests_name_the_page_and_end_with_their_map(play):
    tally = {"begun": 0, "ended": 0, "referrers": []}

    class Endless(Host):
        def do_GET(self):
            if self.path == "/tally":
                return self.answer(200, json.dumps(tally).encode())
            if not self.path.startswith("/endless/world/0/"):
                self.path = self.path.removeprefix("/endless")
                return super().do_GET()
            tally["begun"] += 1
            tally["referrers"].append(self.headers["Referer"])
            with contextlib.suppress(ConnectionError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
                for _ in range(1000):
                    self.wfile.write(b"x")
                    time.sleep(0.05)
            tally["ended"] += 1
            self.close_connection = True
            return None

    report = play("abandon", "pixi", Endless)
    assert report["ended"] == report["begun"] > 0 and all(url.endswith("/index.html") for url in report["referrers"])


def test_a_short_outage_of_another_origin_is_not_blamed_on_cors(play):
    outage = {}

    class Failing(Host):
        def do_GET(self):
            if self.path.startswith("/cors/") and time.time() < outage.setdefault("end", time.time() + 2):
                return self.answer(503)
            return super().do_GET()

    assert play("opening", host=Failing, url="http://localhost:PORT/cors/world") == "9000"


@pytest.mark.parametrize(
    ("policy", "remedy"),
    [("script-src 'self' 'unsafe-inline'", "'wasm-unsafe-eval'"), ("connect-src 'self'", "connect-src")],
)
def test_a_policy_that_forbids_us_is_named(policy, remedy, play):
    outcome = play("opening", policy=policy, url="http://localhost:PORT/cors/world")
    assert outcome.startswith("refused") and remedy in outcome


def test_code_that_does_not_arrive_is_a_failure_that_says_so(play):
    class Incomplete(Host):
        def do_GET(self):
            return self.answer(404) if "/canvases-" in self.path else super().do_GET()

    outcome = play("canvasOnly", host=Incomplete)
    assert outcome.startswith("unavailable") and "serve all the files" in outcome
