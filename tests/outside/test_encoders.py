"""The PNG and JPEG tiles that we write, in Pillow and in Chromium."""

import base64
import io
import json
import re

import numpy as np
import pytest
from helpers import CORPUS, chromium, distance, pixels, vastmap
from PIL import Image

CASES = [
    ("png", []),
    ("png", ["--effort", "best"]),
    ("png", ["--tile-size", 16]),
    ("jpeg", []),
    ("jpeg", ["--effort", "best"]),
    ("jpeg", ["--quality", 100]),
    ("jpeg", ["--quality", 1]),
]
# Draws each file on a canvas, and prints what that holds as a PNG.
PAGE = """<body><script>
const drawn = FILES.map(name => new Promise(done => {
  const image = Object.assign(new Image(), { src: name, onerror: () => done(null) });
  image.onload = () => {
    const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
    canvas.getContext("2d").drawImage(image, 0, 0);
    done(canvas.toDataURL().split(",")[1]);
  };
}));
Promise.all(drawn).then(all => document.body.textContent = JSON.stringify(all));
</script>"""


def patchwork(chart, side):
    """Paint, pixel art, noise and flat colour, with a ragged edge."""
    picture = Image.open(chart).convert("RGB").crop((0, 0, 3 * side + 3, 2 * side + 1))
    art = Image.open(CORPUS / "maps/kenney-sample_map.png")
    picture.paste(art.crop((0, 0, side, side)), (side, 0))
    picture.paste(Image.fromarray(np.random.default_rng(1).integers(0, 256, (side, side, 3), np.uint8)), (0, side))
    picture.paste((9, 99, 199), (side, side, 5 * side // 2, 2 * side))
    return picture


@pytest.mark.parametrize(("tile_format", "options"), CASES, ids=str)
def test_every_tile_opens_alike_in_pillow_and_chromium(tile_format, options, chart, tmp_path):
    side = 16 if 16 in options else 256
    source = patchwork(chart, side)
    source.save(tmp_path / "a.png")
    vastmap("slice", tmp_path / "a.png", "-o", tmp_path / "m.dzi", "--gutter", 0, "--format", tile_format, *options)
    files = sorted(tmp_path.glob("m_files/*/*"))
    names = [str(file.relative_to(tmp_path)) for file in files]
    (tmp_path / "index.html").write_text(PAGE.replace("FILES", json.dumps(names)))
    drawn = json.loads(re.search(r"<body>(\[.*\])", chromium(tmp_path, "--dump-dom"))[1])
    for file, picture in zip(files, drawn, strict=True):
        assert distance(pixels(io.BytesIO(base64.b64decode(picture))), pixels(file)).mean() < 0.5, file

    finest = max(tmp_path.glob("m_files/*"), key=lambda level: int(level.name))
    for file in finest.iterdir():
        x, y = (side * int(number) for number in file.stem.split("_"))
        part = source.crop((x, y, min(x + side, source.width), min(y + side, source.height)))
        error = distance(pixels(file), pixels(part)).mean()
        if tile_format == "png":
            assert error == 0
        else:
            quality = options[1] if "--quality" in options else 85
            theirs = io.BytesIO()
            part.save(theirs, "JPEG", quality=quality, subsampling=0 if quality >= 90 else 2)
            assert error <= distance(pixels(theirs), pixels(part)).mean() * 1.05 + 0.5, file


def test_lossy_webp_is_as_small_as_pillows_and_has_the_exact_alpha(chart, tmp_path):
    source = pixels(chart)[:256, :256].copy()
    rows, columns = np.mgrid[:256, :256]
    source[..., 3] = (40 * (110 - np.hypot(rows - 100, columns - 140))).clip(0, 255)
    Image.fromarray(source).save(tmp_path / "a.png")
    vastmap("slice", tmp_path / "a.png", "-o", tmp_path / "m", "--gutter", 0, "--format", "webp", "--quality", 85)
    ours, theirs = tmp_path / "m/0/0_0.webp", tmp_path / "theirs.webp"
    Image.fromarray(source).save(theirs, quality=85)
    errors = [distance(pixels(file), source)[source[..., 3] > 0].mean() for file in (ours, theirs)]
    assert (pixels(ours)[..., 3] == source[..., 3]).all() and errors[0] <= 1.03 * errors[1]
    assert ours.stat().st_size <= 1.1 * theirs.stat().st_size


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
def test_a_jpeg_source_is_read_as_libjpeg_reads_it(subsampling, chart, tmp_path):
    Image.open(chart).crop((0, 0, 251, 246)).save(tmp_path / "a.jpg", subsampling=subsampling)
    vastmap("slice", tmp_path / "a.jpg", "-o", tmp_path / "m", "--gutter", 0, "--threads", 4)
    error = distance(pixels(tmp_path / "m/0/0_0.png")[:246, :251], pixels(tmp_path / "a.jpg"))
    assert error.max() <= 3 and error.mean() < 0.1
