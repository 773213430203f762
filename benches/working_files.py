"""Slices a huge Tiled map beside the same picture as a PNG, and a huge PSB.

Usage: python benches/working_files.py     (it takes some minutes and 4 GB of disk)
"""

import shutil
import struct
import subprocess
from pathlib import Path
from typing import BinaryIO

import maps
import numpy as np
import pyvips
from numpy.typing import NDArray
from slicer import Run, costs, measure, median

TILE = 16
CELLS = 32768 // TILE
RUNS = 3
# Each layer's name, the share of its cells that have a tile, and the share of those that are flipped.
LAYERS = [("ground", 1.0, 0.0), ("details", 0.4, 0.1), ("treetops", 0.15, 0.1)]
PSB_SIZE = (32768, 8192)
LONGEST_LITERAL = 128


def cut_tiles(sheet: pyvips.Image) -> NDArray[np.uint8]:
    """The alphas of a sheet's tiles, a row for each."""
    grid = sheet[3].numpy().reshape(sheet.height // TILE, TILE, sheet.width // TILE, TILE)
    return np.array(grid.swapaxes(1, 2).reshape(-1, TILE * TILE), np.uint8)


def tiled_map() -> Path:
    """Three layers of random tiles from a real tileset, in CSV as Tiled saves by default."""
    path = maps.WORK / "huge.tmx"
    sheet = maps.corpus("tiled/city/assets/kenny-rpg-urban-pack/tilemap_packed.png")
    alphas = cut_tiles(pyvips.Image.new_from_file(str(sheet)))
    opaque = np.flatnonzero(alphas.min(axis=1) == 255) + 1
    cutouts = np.flatnonzero((alphas.min(axis=1) == 0) & (alphas.max(axis=1) > 0)) + 1
    generator = np.random.default_rng(1)
    shape = (CELLS, CELLS)
    size = f'width="{CELLS}" height="{CELLS}"'
    tile_size = f'tilewidth="{TILE}" tileheight="{TILE}"'
    with path.open("w") as file:
        file.write(f'<map orientation="orthogonal" {size} {tile_size}>\n')
        file.write(f'<tileset firstgid="1" {tile_size}><image source="{sheet.resolve()}"/></tileset>\n')
        for name, filled, flipped in LAYERS:
            cells = generator.choice(opaque if filled == 1 else cutouts, shape)
            cells |= (generator.integers(1, 8, shape) << 29) * (generator.random(shape) < flipped)
            cells *= generator.random(shape) < filled
            rows = ",\n".join(",".join(map(str, row)) for row in cells.tolist())
            file.write(f'<layer name="{name}" {size}><data encoding="csv">\n{rows}\n</data></layer>\n')
        file.write("</map>\n")
    return path


def write_channels(file: BinaryIO, picture: pyvips.Image) -> None:
    """Run-length coded, all in literals, as a photograph's rows nearly are."""
    packed_length = picture.width + picture.width // LONGEST_LITERAL
    file.write(struct.pack(">H", 1) + struct.pack(">I", packed_length) * picture.height * picture.bands)
    for band in range(picture.bands):
        literals = picture[band].numpy().reshape(-1, LONGEST_LITERAL)
        file.write(np.insert(literals, 0, LONGEST_LITERAL - 1, axis=1).tobytes())


def large_document() -> Path:
    """The mirrored relief as one layer, and as the flattened picture."""
    path = maps.WORK / "huge.psb"
    width, height = PSB_SIZE
    relief = pyvips.Image.new_from_file(str(maps.corpus("maps/shadedrelief.jpg")))
    picture = relief.embed(0, 0, width, height, extend="mirror")
    channel_length = 2 + height * (4 + width + width // LONGEST_LITERAL)
    record = struct.pack(">h4iH", 1, 0, 0, height, width, 3)
    record += b"".join(struct.pack(">hQ", channel, channel_length) for channel in range(3))
    record += struct.pack(">8s4B3I8p", b"8BIMnorm", 255, 0, 0, 0, 16, 0, 0, b"relief")
    layers_length = len(record) + 3 * channel_length
    with path.open("wb") as file:
        file.write(struct.pack(">4sH6xH2I2H2I", b"8BPS", 2, 3, height, width, 8, 3, 0, 0))
        file.write(struct.pack(">2Q", layers_length + 12, layers_length) + record)
        for band in range(3):
            write_channels(file, picture[band])
        file.write(bytes(4))
        write_channels(file, picture)
    return path


def main() -> None:
    """Prints the table."""
    vastmap = maps.command()
    output = maps.WORK / "runs" / "output"
    output.mkdir(parents=True, exist_ok=True)

    def run(source: Path, *options: str) -> Run:
        return measure([vastmap, "slice", str(source), "-o", str(output / "map"), *options], output)

    level = tiled_map()
    run(level)
    maps.assert_distinct(output / "map")
    picture = maps.WORK / "huge-tiled.png"
    if not picture.exists():
        joined = output / "joined.png"
        subprocess.run([vastmap, "join", output / "map", "-o", joined], check=True, stdout=subprocess.DEVNULL)
        maps.saved(picture.name, pyvips.Image.new_from_file(str(joined), access="sequential"), 6)
    pairs = [(run(level), run(picture)) for _ in range(RUNS)]
    drawn, decoded = (median(list(runs)) for runs in zip(*pairs, strict=True))
    shutil.rmtree(output.parent)

    maps.print_header("input", "time, output and peak memory")
    maps.print_row("32768² Tiled map", f"{costs(drawn)}: {drawn.seconds / decoded.seconds:.2f}× the PNG's time")
    maps.print_row("the same picture as a PNG", costs(decoded))
    document = large_document()
    for name, options in [("flattened", []), ("by `--layer`", ["--layer", "relief"])]:
        maps.print_row(f"32768×8192 PSB, {name}", costs(median([run(document, *options) for _ in range(RUNS)])))
    document.unlink()
    shutil.rmtree(output.parent)


if __name__ == "__main__":
    main()
