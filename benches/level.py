"""Slices a huge level with and without its parts, and flies over it.

Usage: python benches/level.py     (it takes some minutes and 3 GB of disk)
"""

import shutil
import subprocess
from pathlib import Path

import maps
import numpy as np
import pyvips
from slicer import Run, costs, measure, median
from working_files import CELLS, TILE, cut_tiles

COUNT = 100_000
KINDS_OF_PROP = 200
RUNS = 3


def props_tileset(first_gid: int, generator: np.random.Generator) -> str:
    """Ovals of 48 to 160 px a side, cut from the painted chart."""
    chart = pyvips.Image.new_from_file(str(maps.corpus("maps/schagen1689.jpg")))
    tiles = ""
    for kind in range(KINDS_OF_PROP):
        left, top, width, height = generator.integers([0, 0, 48, 48], [1500, 1000, 161, 161]).tolist()
        down, across = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        alpha = pyvips.Image.new_from_array(255 * (down**2 + across**2 <= 1).astype(np.uint8))
        path = maps.saved(f"prop{kind}.png", chart.crop(left, top, width, height).bandjoin(alpha), 6)
        tiles += f'<tile id="{kind}"><image source="{path.name}" width="{width}" height="{height}"/></tile>'
    return f'<tileset firstgid="{first_gid}" name="props">{tiles}</tileset>\n'


def huge_level() -> Path:
    """A layer of random tiles from a real tileset, with props and objects all over it."""
    sheet = maps.corpus("tiled/city/assets/kenny-rpg-urban-pack/tilemap_packed.png")
    alphas = cut_tiles(pyvips.Image.new_from_file(str(sheet)))
    generator = np.random.default_rng(1)
    cells = generator.choice(np.flatnonzero(alphas.min(axis=1) == 255) + 1, (CELLS, CELLS))
    rows = ",\n".join(",".join(map(str, row)) for row in cells.tolist())
    props, things = generator.integers(160, CELLS * TILE - 160, (2, COUNT, 2)).tolist()
    first_gid = len(alphas) + 1
    tileset = props_tileset(first_gid, generator)
    size, tile_size = f'width="{CELLS}" height="{CELLS}"', f'tilewidth="{TILE}" tileheight="{TILE}"'
    path = maps.WORK / "level.tmx"
    with path.open("w") as file:
        file.write(f'<map orientation="orthogonal" {size} {tile_size}>\n')
        file.write(f'<tileset firstgid="1" {tile_size}><image source="{sheet.resolve()}"/></tileset>\n{tileset}')
        file.write(f'<layer name="ground" {size}><data encoding="csv">\n{rows}\n</data></layer>\n')
        file.write('<objectgroup name="props">\n')
        for number, (x, y) in enumerate(props, 1):
            file.write(f'<object id="{number}" gid="{first_gid + number % KINDS_OF_PROP}" x="{x}" y="{y}"/>\n')
        file.write('</objectgroup><objectgroup name="things">\n')
        for number, (x, y) in enumerate(things, COUNT + 1):
            file.write(f'<object id="{number}" name="thing {number}" type="kind {number % 50}" x="{x}" y="{y}" ')
            file.write('width="32" height="32"><properties><property name="gold" type="int" value="5"/>')
            file.write(f'<property name="says" value="line {number}"/></properties></object>\n')
        file.write("</objectgroup></map>\n")
    return path


def main() -> None:
    """Prints the tables."""
    vastmap = maps.command()
    flight = maps.build(*maps.WITHOUT_WINDOW, "--bench", "level")
    output = maps.WORK / "runs" / "output"
    output.mkdir(parents=True, exist_ok=True)
    level = huge_level()

    def run(*options: str) -> Run:
        return measure([vastmap, "slice", str(level), "-o", str(output / "map"), *options], output)

    pairs = [(run(), run("--props", "props", "--objects", "things")) for _ in range(RUNS)]
    plain, whole = (median(list(runs)) for runs in zip(*pairs, strict=True))
    maps.print_header("sliced", "time, tiles and peak memory")
    maps.print_row("as one picture", costs(plain))
    maps.print_row("with its props and objects", f"{costs(whole)}: {whole.seconds / plain.seconds:.2f}× the time")
    print(flush=True)
    subprocess.run([flight, output / "map"], check=True)
    shutil.rmtree(output.parent)


if __name__ == "__main__":
    main()
