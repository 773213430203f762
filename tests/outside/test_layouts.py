"""Our layouts, against other tools' readers and writers."""

import io
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import pyvips
import xxhash
from helpers import ROOT, chromium, distance, joined, pixels, vastmap
from PIL import Image
from pmtiles import reader, tile, writer


def test_the_python_package_reads_our_archive_tile_for_tile(relief, tmp_path):
    for name, layout in [("m.pmtiles", "pmtiles"), ("xyz", "xyz")]:
        vastmap("slice", relief, "-o", tmp_path / name, "--layout", layout, "--tile-size", 32, "--gutter", 0)
    source = reader.MemorySource((tmp_path / "m.pmtiles").read_bytes())
    header, metadata = reader.Reader(source).header(), reader.Reader(source).metadata()
    assert header["leaf_directory_length"] and header["clustered"] and header["tile_type"] == tile.TileType.PNG
    assert metadata["width"] == 4096
    files = {(int(p.parts[-3]), int(p.parts[-2]), int(p.stem)): p.read_bytes() for p in tmp_path.glob("xyz/*/*/*.png")}
    assert dict(reader.all_tiles(source)) == files and len(files) == 21845
    assert np.array_equal(pixels(io.BytesIO(files[7, 3, 5])), pixels(relief)[160:192, 96:128])


@pytest.mark.parametrize("zoom", [2, 8])
def test_we_read_the_python_packages_archive(zoom, relief, tmp_path):
    picture = Image.open(relief).crop((0, 0, 16 << zoom, 16 << zoom))
    with writer.write(tmp_path / "m.pmtiles") as archive:
        for tile_id in range(tile.zxy_to_tileid(zoom, 0, 0), tile.zxy_to_tileid(zoom + 1, 0, 0)):
            (_, x, y), data = tile.tileid_to_zxy(tile_id), io.BytesIO()
            picture.crop((x * 16, y * 16, x * 16 + 16, y * 16 + 16)).save(data, "PNG")
            archive.write_tile(tile_id, data.getvalue())
        header = dict.fromkeys(
            ["min_lon_e7", "min_lat_e7", "max_lon_e7", "max_lat_e7", "center_zoom", "center_lon_e7", "center_lat_e7"], 0
        )
        header |= {"tile_type": tile.TileType.PNG, "tile_compression": tile.Compression.NONE}
        archive.finalize(header, {"name": "theirs"})
    assert bool(header["leaf_directory_length"]) == (zoom == 8)
    assert np.array_equal(joined(tmp_path / "m.pmtiles"), pixels(picture))
    vastmap("verify", tmp_path / "m.pmtiles")


@pytest.mark.parametrize("options", [{}, {"tile_size": 256, "overlap": 0}, {"depth": "onetile"}, {"depth": "one"}])
@pytest.mark.parametrize("suffix", [None, ".png"])
def test_a_deep_zoom_set_from_libvips_joins_back(options, suffix, chart, tmp_path):
    pyvips.Image.new_from_file(str(chart)).dzsave(
        str(tmp_path / "m"), **options, **({"suffix": suffix} if suffix else {})
    )
    vastmap("verify", tmp_path / "m.dzi")
    error = distance(joined(tmp_path / "m.dzi"), pixels(chart))
    # Its default tiles are JPEG, which may lose as much as in one whole picture.
    Image.open(chart).save(tmp_path / "whole.jpg", quality=75)
    assert error.mean() <= (0 if suffix else 1.25 * distance(pixels(tmp_path / "whole.jpg"), pixels(chart)).mean())


def test_cocos_tiles_equal_a_crop_loop_that_counts_y_from_the_bottom(relief, tmp_path):
    vastmap("slice", relief, "-o", tmp_path / "m", "--layout", "cocos")
    picture = Image.open(relief)
    crops = {
        f"map{x}_{y}.png": (x * 256, 4096 - (y + 1) * 256, (x + 1) * 256, 4096 - y * 256) for x, y in np.ndindex(16, 16)
    }
    assert {path.name for path in (tmp_path / "m").iterdir()} == {*crops, "map.json"}
    assert all(np.array_equal(pixels(tmp_path / "m" / name), pixels(picture.crop(box))) for name, box in crops.items())


@pytest.mark.parametrize(
    ("viewer", "options"), [("openseadragon", ["world.dzi", "--gutter", 1]), ("leaflet", ["world", "--layout", "xyz"])]
)
def test_a_web_viewer_shows_our_tiles_with_the_page_from_the_docs(viewer, options, chart, tmp_path):
    source = Image.open(chart).crop((0, 0, 1000, 600))
    source.save(tmp_path / "source.png")
    vastmap("slice", tmp_path / "source.png", "-o", tmp_path / options[0], *options[1:])
    pages = re.findall(r"```html\n(.*?)```", (ROOT / "docs/web.md").read_text(), re.DOTALL)
    # The viewer gets the picture's own size, so that a screenshot compares pixel for pixel.
    style = "<style>body { margin: 0 } #map { width: 1000px !important; height: 600px !important }</style>"
    (tmp_path / "index.html").write_text(next(page for page in pages if viewer in page) + style)
    (tmp_path / "node_modules").symlink_to(Path(os.environ["NODE_PATH"]).resolve())

    chromium(tmp_path, f"--screenshot={tmp_path}/screenshot.png")
    # Without the corners, where the viewers have their buttons.
    assert distance(pixels(tmp_path / "screenshot.png")[100:560, :1000], pixels(source)[100:560]).mean() < 1


@pytest.mark.parametrize("options", [{}, {"skip_blanks": 5}, {"suffix": ".jpg[Q=95]"}], ids=str)
def test_libvips_google_layout_is_not_taken_for_xyz(options, chart, tmp_path):
    source = pyvips.Image.new_from_file(str(chart))
    source.dzsave(str(tmp_path / "tiles"), **{"layout": "google", "suffix": ".png", **options})
    assert "z/{y}/{x}" in vastmap("verify", tmp_path / "tiles").stderr
    assert distance(joined(tmp_path / "tiles")[:900, :1200], pixels(chart)).mean() < 1.5


def test_the_hashes_are_as_the_manual_specifies(tmp_path):
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (250, 3700, 3), np.uint8)).save(tmp_path / "a.png")
    for name in ("m", "m.pmtiles"):
        vastmap("slice", tmp_path / "a.png", "-o", tmp_path / name, "--tile-size", 16)
    manifest = json.loads((tmp_path / "m/map.json").read_text())

    def cells(level, column=0, row=0, span=1 << 30):
        columns, rows = (-(-manifest[side] // (14 << level)) for side in ("width", "height"))
        across, down = range(column * span, min(columns, (column + 1) * span)), range(row * span, (row + 1) * span)
        return [(x, y) for y in range(down.start, min(rows, down.stop)) for x in across]

    def page(band, column, row):
        levels = range(4 * band, manifest["levels"] if band == 2 else 4 * band + 4)
        spans = {level: max(16 >> (level - 4 * band), 1) for level in levels}
        names = [f"{level}/{x}_{y}.png" for level in levels for x, y in cells(level, column, row, spans[level])]
        names += [f"hashes/{band - 1}_{x}_{y}.bin" for x, y in cells(4 * band, column, row, 16) if band > 0]
        return [xxhash.xxh3_64_intdigest((tmp_path / "m" / name).read_bytes()) for name in names]

    assert manifest["hashes"] == "".join(f"{number:016x}" for number in page(2, 0, 0))
    pages = b""
    places = [(band, *cell) for band in (0, 1) for cell in cells(4 * band + 4)]
    for band, column, row in places:
        stored = (tmp_path / f"m/hashes/{band}_{column}_{row}.bin").read_bytes()
        assert stored == np.array(page(band, column, row), "<u8").tobytes()
        pages += stored
    archive = (tmp_path / "m.pmtiles").read_bytes()
    opened = reader.Reader(reader.MemorySource(archive))
    start, length = (opened.header()[f"tile_data_{field}"] for field in ("offset", "length"))
    assert archive[start + opened.metadata()["hashes_at"] : start + length] == pages
