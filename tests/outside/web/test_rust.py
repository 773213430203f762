"""Bevy and wgpu games, built for the web, on WebGL2."""

import os
import subprocess
from pathlib import Path

import pytest
from helpers import distance, eventually, is_seamless, magnified, pixels, psnr, reports_of
from hosts import Host, picture

BUILT = Path(os.environ["VASTMAP_WEB_TARGET_DIR"]) / "wasm32-unknown-unknown/debug/examples"


@pytest.fixture(scope="module", params=["bevy", "wgpu"])
def game(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    options = ["--target", "web", "--out-name", "game", "--out-dir", folder, "--no-typescript", "--no-demangle"]
    subprocess.run(
        ["wasm-bindgen", BUILT / f"{request.param}_page.wasm", *options, "--remove-name-section"], check=True
    )
    return request.param, folder


@pytest.mark.parametrize("layout", ["world", "world.pmtiles"])
def test_a_map_wider_than_a_texture_is_drawn_true(game, layout, wide, tmp_path):
    engine, built = game
    for source in (*built.iterdir(), Path(__file__).parent / "pages"):
        (tmp_path / source.name).symlink_to(source)
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets/world").symlink_to(wide / layout)
    (tmp_path / "index.html").write_text('<body><script type="module" src="pages/rust.js"></script>')
    source = pixels(wide / "world.png")
    plain, zoomed = (magnified(source, (8400, 600), zoom, (400, 300), light=engine == "bevy") for zoom in (1, 1.37))

    def is_true():
        report = next_report()
        assert "error" not in report, report["error"]
        if not report.get("picture") or (shown := picture(report["picture"], tmp_path / "shown.png")).shape[0] != 600:
            return False
        is_plain_true = distance(shown[:300, :400], plain).max() <= 1 and is_seamless(
            distance(shown[:300, 400:], zoomed)
        )
        return is_plain_true and 38 < psnr(shown[300:, :400], plain) < 50 and psnr(shown[300:, 400:], zoomed) > 38

    with reports_of(tmp_path, Host) as next_report:
        eventually(is_true)
