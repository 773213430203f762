"""Tiled's maps against the pictures that Tiled draws of them."""

import base64
import gzip
import json
import os
import random
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from helpers import CORPUS, distance, joined, pixels, vastmap
from PIL import Image

REAL = [
    "city/example-city-zstd.tmx",
    "diamond/maps/isometric/infinite_diamond.tmx",
    "fantasy/sample_fantasy.tmx",
    "flat-top/maps/hexagonal/infinite_flat_top_odd.tmx",
    "forest/forest.tmx",
    "groups/maps/orthogonal/group_layers.tmx",
    "hexagonal/hexagonal-mini.tmx",
    "staggered/oversized_tiles_staggered.tmx",
    "sticker-knight/sticker-knight.world",
    "walls/perspective_walls.tmx",
    "world/worlds/orthogonal.world",
]
GEOMETRIES = [
    *(
        f'orientation="orthogonal" renderorder="{order}"'
        for order in ("right-down", "right-up", "left-down", "left-up")
    ),
    'orientation="isometric"',
    *(
        f'orientation="{kind}" staggeraxis="{axis}" staggerindex="{index}" hexsidelength="6"'
        for kind in ("staggered", "hexagonal")
        for axis in "xy"
        for index in ("odd", "even")
    ),
]


def agreement(ours, theirs):
    """The share of the pixels that are visible in either and within 2."""
    assert ours.shape == theirs.shape
    visible = (ours[..., 3] > 0) | (theirs[..., 3] > 0)
    assert visible.any()
    return (distance(ours, theirs).max(axis=2) <= 2)[visible].mean()


def sliced(source, folder, *options):
    vastmap("slice", source, "-o", folder / "map", *options)
    return joined(folder / "map")


def tiled(*command):
    env = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(command[-1].parent)}
    subprocess.run(command, env=env, check=True, capture_output=True)


def rasterized(source, *options):
    output = source.with_suffix(".tiled.png")
    tiled("tmxrasterizer", "--no-smoothing", *options, source, output)
    return pixels(output)


def detached(source):
    """A copy without templates, which Debian's rasterizer does not read."""
    copy = source.with_name("detached.tmx")
    tiled("tiled", "--detach-templates", "--export-map", "tmx", source, copy)
    return copy


@pytest.mark.parametrize("name", REAL)
def test_a_real_map_is_drawn_as_tiled_draws_it(name, tmp_path):
    expected = pixels(CORPUS / "tiled" / f"{name.split('/')[0]}.expected.png")
    assert agreement(sliced(CORPUS / "tiled" / name, tmp_path), expected) >= 0.99


def art(folder):
    """A sheet of 16×12 tiles with margins and a colour key, and a collection of larger pictures."""
    generator = np.random.default_rng(3)

    def noise(width, height, alphas):
        array = generator.integers(0, 256, (height, width, 4), np.uint8)
        array[..., 3] = generator.choice(alphas, (height, width))
        return array

    sheet = noise(76, 46, [255])
    sheet[generator.random((46, 76)) < 0.3] = (255, 0, 255, 255)
    Image.fromarray(sheet).convert("RGB").save(folder / "sheet.png")
    Image.fromarray(noise(24, 38, [0, 255, 255])).save(folder / "tree.png")
    Image.fromarray(noise(30, 20, [0, 200, 255])).save(folder / "rock.png")
    (folder / "sets").mkdir()
    (folder / "sets/things.tsx").write_text(
        '<tileset name="things" tilewidth="30" tileheight="38"><tileoffset x="-3" y="5"/>'
        '<tile id="0"><image source="../tree.png"/></tile><tile id="2"><image source="../rock.png"/></tile></tileset>'
    )
    (folder / "rock.tx").write_text(
        '<template><tileset firstgid="1" source="sets/things.tsx"/><object gid="3" width="60" height="40"/></template>'
    )
    return (
        '<tileset firstgid="1" name="sheet" tilewidth="16" tileheight="12" margin="3" spacing="2">'
        '<image source="sheet.png" trans="ff00ff"/>'
        '<tile id="4"><animation><frame tileid="7" duration="90"/><frame tileid="1" duration="90"/></animation></tile>'
        '</tileset><tileset firstgid="13" source="sets/things.tsx"/>'
    )


def encoded(cells, encoding):
    packed = struct.pack(f"<{len(cells)}I", *cells)
    if encoding == "xml":
        return "", "".join(f'<tile gid="{cell}"/>' if cell else "<tile/>" for cell in cells)
    if encoding == "csv":
        return 'encoding="csv"', ",".join(map(str, cells))
    compress = {"": bytes, "gzip": gzip.compress, "zlib": zlib.compress}[encoding]
    return f'encoding="base64" compression="{encoding}"', base64.b64encode(compress(packed)).decode()


def generated(folder, geometry, is_infinite):
    """A map with everything that the installed Tiled knows of, at random."""
    chance = random.Random(geometry + str(is_infinite))
    # A tile that is turned by sixths is sampled between its pixels, where rounding decides.
    flips = [0, 4, 8, 12] if "hexagonal" in geometry else range(0, 16, 2)

    def layer(name, numbers, more=""):
        encoding = chance.choice(["xml", "csv", "", "gzip", "zlib"])

        def cells(count):
            numbers_drawn = chance.choices(numbers, k=count)
            return encoded([number and number | chance.choice(flips) << 28 for number in numbers_drawn], encoding)

        attributes, data = cells(13 * 11)
        if is_infinite:
            corners = [(16, 0), (-16, 0), (0, 0), (0, -16)]
            data = "".join(f'<chunk x="{x}" y="{y}" width="16" height="16">{cells(256)[1]}</chunk>' for x, y in corners)
        return f'<layer name="{name}" width="13" height="11" {more}><data {attributes}>{data}</data></layer>'

    def thing(what):
        place = f'x="{chance.randrange(20, 120) * 2}" y="{chance.randrange(10, 60) * 2}"'
        return f'<object {what} {place} rotation="{chance.choice([0, 0, 90, 180])}"/>'

    kinds = ['gid="13"', f'gid="{15 | 1 << 31}"', 'gid="2" width="48" height="24"', 'template="rock.tx"']
    things = "".join(thing(kind) for kind in [*kinds, *kinds, 'gid="13" visible="0"'])
    source = folder / "level.tmx"
    source.write_text(
        f'<map version="1.8" {geometry} width="13" height="11" tilewidth="16" tileheight="12" '
        f'infinite="{int(is_infinite)}">{art(folder)}'
        '<imagelayer name="sky"><image source="rock.png"/></imagelayer>'
        + layer("ground", range(13))
        + layer("secret", range(13), 'visible="0"')
        + '<group name="upper" offsetx="4" offsety="-6" opacity="0.75" tintcolor="#80ffc0">'
        + layer("trees", [0] * 8 + [13], 'offsetx="-9"')
        + f'</group><objectgroup name="things">{things}</objectgroup></map>'
    )
    return source


@pytest.mark.parametrize("is_infinite", [False, True])
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_a_generated_map_is_drawn_as_tiled_draws_it_and_so_is_its_json(geometry, is_infinite, tmp_path):
    source = generated(tmp_path, geometry, is_infinite)
    ours = sliced(source, tmp_path)
    # Debian's Tiled draws an infinite isometric map partly off its canvas. The real maps have one.
    if not (is_infinite and "isometric" in geometry):
        assert agreement(ours, rasterized(detached(source))) >= 0.99
    tiled("tiled", "--export-map", "json", source, tmp_path / "level.tmj")
    assert np.array_equal(sliced(tmp_path / "level.tmj", tmp_path), ours)


def test_layers_are_chosen_as_tiled_chooses_them(tmp_path):
    source = generated(tmp_path, GEOMETRIES[0], False)
    theirs = rasterized(source, "--ignore-visibility", "--show-layer", "secret", "--show-layer", "sky")
    assert agreement(sliced(source, tmp_path, "--layer", "secret", "--layer", "sky"), theirs) >= 0.99


def test_tilesets_and_templates_may_be_json(tmp_path):
    source = generated(tmp_path, GEOMETRIES[0], False)
    expected = sliced(source, tmp_path)
    tiled("tiled", "--export-tileset", "json", tmp_path / "sets/things.tsx", tmp_path / "sets/things.tsj")
    tileset = {"firstgid": 1, "source": "sets/things.tsj"}
    template = {"type": "template", "tileset": tileset, "object": {"gid": 3, "width": 60, "height": 40}}
    (tmp_path / "rock.tj").write_text(json.dumps(template))
    source.write_text(source.read_text().replace(".tsx", ".tsj").replace(".tx", ".tj"))
    assert np.array_equal(sliced(source, tmp_path), expected)


def test_a_world_finds_its_maps_by_pattern(tmp_path):
    source = detached(generated(tmp_path, GEOMETRIES[0], False))
    places = [(-1, 0), (0, 0), (1, 2)]
    for x, y in places:
        shutil.copy(source, tmp_path / f"part_{x}_{y}.tmx")
    pattern = {"regexp": r"part_(-?\d+)_(\d+)\.tmx$", "multiplierX": 300, "multiplierY": 200, "offsetY": -50}
    world = tmp_path / "all.world"
    world.write_text(json.dumps({"patterns": [pattern], "type": "world"}))
    assert agreement(sliced(world, tmp_path), rasterized(world)) >= 0.99
    assert json.loads(vastmap("info", tmp_path / "map", "--json").stdout)["origin"] == {"x": 300, "y": 50}
