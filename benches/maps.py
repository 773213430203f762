"""The benchmarks' inputs, made from the test corpus, and what the benchmark scripts share."""

import hashlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

import pyvips

ROOT = Path(__file__).resolve().parent.parent
WORK = Path(os.environ.get("VASTMAP_BENCH_DIR", Path(tempfile.gettempdir()) / "vastmap-bench"))
WITHOUT_WINDOW = ["--no-default-features", "--features", "cli"]


def corpus(name: str) -> Path:
    """A file of the corpus that VASTMAP_CORPUS points to."""
    path = Path(os.environ.get("VASTMAP_CORPUS", "")) / name
    if not path.exists():
        raise SystemExit(f"{path} is missing; set VASTMAP_CORPUS to the corpus folder")
    return path


def build(*target: str) -> str:
    """Builds one optimised executable and returns its path."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics", *target]
    lines = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    built = [json.loads(line) for line in lines]
    return str(next(m["executable"] for m in built if m.get("executable") and m["target"]["name"] == target[-1]))


def command() -> str:
    """Builds the command without its window, and returns its path."""
    return build(*WITHOUT_WINDOW, "--bin", "vastmap")


def saved(name: str, picture: pyvips.Image, compression: int) -> Path:
    """The picture as a PNG in the work folder, written on first use."""
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        picture.pngsave(str(draft), compression=compression, filter="all", keep="none")
        draft.rename(path)
    return path


def relief() -> Path:
    """The 4096² relief map."""
    whole = pyvips.Image.new_from_file(str(corpus("maps/shadedrelief.jpg")))
    return saved("relief.png", whole.crop(4200, 500, 4096, 4096), 6)


def small_relief() -> Path:
    """The whole relief at half its size, 5400×2700."""
    return saved("small-relief.png", pyvips.Image.new_from_file(str(corpus("maps/shadedrelief.jpg"))).resize(0.5), 6)


def as_jpeg(png: Path) -> Path:
    """A picture as a JPEG of quality 85, with halved chroma."""
    path = png.with_suffix(".jpg")
    if not path.exists():
        pyvips.Image.new_from_file(str(png)).jpegsave(str(path), Q=85)
    return path


def cut_out(width: int, height: int) -> Path:
    """The painted chart, upside down and mirrored to any size, with soft-edged holes that take a third of it."""
    whole = pyvips.Image.new_from_file(str(corpus("maps/schagen1689.jpg")))
    place = pyvips.Image.xyz(whole.width, whole.height)
    # libvips takes degrees.
    waves = (place[0] / 2.9 + 60 * (place[1] / 3.7).sin()).sin() + (place[1] / 1.9 + 40 * (place[0] / 1.3).sin()).sin()
    alpha = ((waves + 0.4) * 8000).cast("uchar")
    picture = (alpha > 0).ifthenelse(whole.rot180(), 0).bandjoin(alpha)
    return saved(f"cut-out-{width}x{height}.png", picture.embed(0, 0, width, height, extend="mirror"), 1)


def relief_tiff() -> Path:
    """The same in TIFF tiles of 256 px, with LZW and the horizontal predictor."""
    path = WORK / "relief.tif"
    if not path.exists():
        picture = pyvips.Image.new_from_file(str(relief()))
        picture.tiffsave(str(path), tile=True, tile_width=256, tile_height=256, compression="lzw")
    return path


def mirrored(width: int, height: int) -> Path:
    """The relief, mirrored again and again to any size."""
    whole = pyvips.Image.new_from_file(str(corpus("maps/shadedrelief.jpg")))
    return saved(f"mirrored-{width}x{height}.png", whole.embed(0, 0, width, height, extend="mirror"), 6)


def chart(width: int, height: int) -> Path:
    """The painted chart, mirrored to any size. It has detail everywhere, so a path meets no run of tiny tiles."""
    whole = pyvips.Image.new_from_file(str(corpus("maps/schagen1689.jpg")))
    return saved(f"chart-{width}x{height}.png", whole.embed(0, 0, width, height, extend="mirror"), 1)


def assert_distinct(grid_map: Path) -> None:
    """Identical tiles are encoded and uploaded once, which must not flatter a benchmark."""
    tiles = [hashlib.sha1(tile.read_bytes()).digest() for tile in (grid_map / "0").iterdir()]
    if len(set(tiles)) < 0.95 * len(tiles):
        raise SystemExit(f"{grid_map}: only {len(set(tiles))} of {len(tiles)} tiles are distinct")


def print_row(*cells: object) -> None:
    """One row of a Markdown table."""
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_header(*cells: str) -> None:
    """The head of a Markdown table."""
    print_row(*cells)
    print("|" + "---|" * len(cells))
