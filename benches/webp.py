"""Holds our WebP tiles beside libwebp's own, and `auto` beside each single format. Flies two painted layers on a slow link.

Usage: python benches/webp.py [CROPS.png]     (with a name, it also draws the magnified crops of the manual)
"""

import io
import json
import math
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import maps
import numpy as np
from PIL import Image, ImageDraw

QUALITY = 85
# libwebp's bytes at our error are read off between these qualities of its own.
RIVAL_QUALITIES = (80, 85, 90)
LOSSLESS = ("png", "qoi", "webp", "auto")
LOSSY = tuple(f"{name} --quality {QUALITY}" for name in ("jpeg", "webp", "auto"))
FLIGHT = "--viewport 1920x1080 --speed 1000 --link 20Mbit --latency-ms 30"
LAYER_SIZE = (13500, 2700)


def sliced(vastmap: str, source: Path, options: str, name: str) -> Path:
    """A new grid map."""
    output = maps.WORK / "webp" / name.replace(" ", "")
    command = [vastmap, "slice", str(source), "-o", str(output), "--format", *options.split()]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return output


def tiles_of(grid: Path) -> list[bytes]:
    """The files of all levels, in one order."""
    return [file.read_bytes() for file in sorted(grid.glob("[0-9]*/*"))]


def squared_error(file: bytes, exact: bytes) -> float:
    """Of premultiplied colours, which is what a player sees."""
    found, expected = (np.asarray(Image.open(io.BytesIO(tile)).convert("RGBA"), np.float32) for tile in (file, exact))
    assert (found[..., 3] == expected[..., 3]).all(), "alpha must be exact"
    return float((((found - expected)[..., :3] * (expected[..., 3:] / 255)) ** 2).mean())


def psnr(files: list[bytes], exact: list[bytes]) -> float:
    """Over all tiles."""
    return 10 * math.log10(255**2 * len(files) / sum(map(squared_error, files, exact)))


def by_libwebp(exact: list[bytes], quality: int | None) -> list[bytes]:
    """The same tiles from Pillow's libwebp, with its defaults."""

    def encode(tile: bytes) -> bytes:
        file = io.BytesIO()
        Image.open(io.BytesIO(tile)).convert("RGBA").save(file, "WEBP", lossless=not quality, quality=quality or 75)
        return file.getvalue()

    with ThreadPoolExecutor() as pool:
        return list(pool.map(encode, exact))


def size(files: list[bytes]) -> int:
    """Their bytes together."""
    return sum(map(len, files))


def print_sizes(vastmap: str, name: str, source: Path) -> None:
    """One map's row."""
    is_opaque = Image.open(source).convert("RGBA").getchannel("A").getextrema() == (255, 255)
    choices = [options for options in (*LOSSLESS, *LOSSY) if is_opaque or "jpeg" not in options]
    tiles = {options: tiles_of(sliced(vastmap, source, options, f"{name} {options}")) for options in choices}
    exact, lossy = tiles["png"], tiles[LOSSY[1]]
    rivals = [by_libwebp(exact, quality) for quality in RIVAL_QUALITIES]
    curve = [psnr(rival, exact) for rival in rivals], [math.log(size(rival)) for rival in rivals]
    at_our_error = math.exp(np.interp(psnr(lossy, exact), *curve))
    cells = [f"{size(tiles[options]) / len(exact) / 1000:.1f}" for options in LOSSLESS]
    cells += [
        f"{size(tiles[options]) / len(exact) / 1000:.1f}, {psnr(tiles[options], exact):.1f} dB"
        if options in tiles
        else ""
        for options in LOSSY
    ]
    ratios = size(tiles["webp"]) / size(by_libwebp(exact, None)), size(lossy) / at_our_error
    maps.print_row(name, *cells, ", ".join(f"{ratio:.2f}×" for ratio in ratios))


def print_flights(vastmap: str) -> None:
    """The chart under its cut-out, in each pair of formats."""
    maps.print_header("ground", "cut-out over it", "kB a tile", "sharp: pan", "sharp: turns")
    sources = {"ground": maps.chart(*LAYER_SIZE), "cut-out": maps.cut_out(*LAYER_SIZE)}
    for pair in (("png", "png"), (LOSSY[0], "webp --effort fast"), *[(f"webp --quality {q}",) * 2 for q in (85, 80)]):
        layers = [sliced(vastmap, sources[name], how, name + how) for name, how in zip(sources, pair, strict=True)]
        means = [np.mean([tile.stat().st_size for tile in (layer / "0").iterdir()]) / 1000 for layer in layers]
        shares = []
        for path in ("pan", "turns"):
            command = [vastmap, "bench", str(layers[0]), "--over", str(layers[1]), "--path", path, *FLIGHT.split()]
            found = json.loads(subprocess.check_output([*command, "--json"]))
            shares.append(f"{found['sharp_frames'] / found['frames']:.1%}")
        maps.print_row(*(f"`{how}`" for how in pair), " + ".join(f"{mean:.1f}" for mean in means), *shares)


def draw_crops(vastmap: str, sources: dict[str, Path], target: str) -> None:
    """The corner where four tiles meet, five times magnified, in each format."""
    side, zoom, choices = 48, 5, ("png", *LOSSY[:2], "webp --quality 60")
    corners = {"painted chart": (6, 1), "cut-out chart": (2, 1), "Kenney's sample map": (2, 2)}
    sheet = Image.new("RGB", (len(choices) * (side * zoom + 4), 20 + len(corners) * (side * zoom + 4)), "white")
    for column, options in enumerate(choices):
        ImageDraw.Draw(sheet).text((column * (side * zoom + 4), 2), options, "black", font_size=14)
        for row, (name, corner) in enumerate(corners.items()):
            crop = maps.WORK / "webp/crop.png"
            region = ",".join(map(str, (*(254 * index - side // 2 for index in corner), side, side)))
            grid = sliced(
                vastmap, sources[name], f"{options} --background #406080" if "jpeg" in options else options, "crop"
            )
            subprocess.run(
                [vastmap, "join", grid, "-o", crop, "--region", region], check=True, stdout=subprocess.DEVNULL
            )
            shown = Image.alpha_composite(Image.new("RGBA", (side, side), "#406080"), Image.open(crop).convert("RGBA"))
            place = column * (side * zoom + 4), 20 + row * (side * zoom + 4)
            sheet.paste(shown.resize((side * zoom,) * 2, Image.Resampling.NEAREST), place)
            shutil.rmtree(grid)
    sheet.save(target, optimize=True)


def main() -> None:
    """Prints the tables."""
    vastmap = maps.command()
    sources = {
        "relief, 4096²": maps.relief(),
        "painted chart": maps.corpus("maps/schagen1689.jpg"),
        "cut-out chart": maps.cut_out(2700, 1350),
        "pixel-art world": maps.corpus("maps/browserquest-world.png"),
        "Kenney's sample map": maps.corpus("maps/kenney-sample_map.png"),
    }
    (maps.WORK / "webp").mkdir(exist_ok=True)
    maps.print_header("kB a tile", *(f"`{options}`" for options in (*LOSSLESS, *LOSSY)), "÷ libwebp: lossless, lossy")
    for name, source in sources.items():
        print_sizes(vastmap, name, source)
    print()
    print_flights(vastmap)
    for target in sys.argv[1:]:
        draw_crops(vastmap, sources, target)
    shutil.rmtree(maps.WORK / "webp")


if __name__ == "__main__":
    main()
