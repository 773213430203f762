"""A level's parts against the editors' pictures and against other readers of their files."""

import json
import shutil
from xml.etree import ElementTree

import glade
import numpy as np
import pytest
import pytmx
from helpers import BUILT, CORPUS, distance, eventually, joined, pixels, vastmap
from test_tiled import agreement, detached

# Each with layers that the editor draws in the order of their feet.
STANDING = {
    "city/example-city-zstd.tmx": ["Solid", "Solid Level 2"],
    "diamond/maps/isometric/infinite_diamond.tmx": ["Tile Layer 4"],
    "fantasy/sample_fantasy.tmx": ["Tile Layer 1"],
    "flat-top/maps/hexagonal/infinite_flat_top_odd.tmx": ["Tile Layer 2"],
    "forest/forest.tmx": ["platforms", "characters"],
    "groups/maps/orthogonal/group_layers.tmx": ["Tile Layer 1"],
    "hexagonal/hexagonal-mini.tmx": ["Ground"],
    "staggered/oversized_tiles_staggered.tmx": ["Tile Layer 1"],
    "sticker-knight/sticker-knight.world": ["game", "above"],
    "world/worlds/orthogonal.world": ["Tile Layer 1"],
}
WITH_OBJECTS = [
    "objects/maps/orthogonal/multiple_layers_with_colliders.tmx",
    "tiled/city/example-city-zstd.tmx",
    "tiled/forest/forest.tmx",
]
# What pytmx adds to a tile object's properties.
OF_PYTMX = {"id", "source", "trans", "width", "height", "frames", "colliders", "type", "x", "y"}


def listed(tile_map, *options):
    return json.loads(vastmap("objects", tile_map, "--json", *options).stdout)


def options(name, values):
    return [word for value in values for word in (name, value)]


def origin_of(tile_map):
    return np.array(json.loads((tile_map / "map.json").read_text()).get("origin", [0, 0]))


@pytest.mark.parametrize("name", STANDING)
def test_ground_and_props_are_the_editors_picture(name, tmp_path):
    vastmap("slice", CORPUS / "tiled" / name, "-o", tmp_path / "map", *options("--props", STANDING[name]))
    expected = pixels(CORPUS / "tiled" / f"{name.split('/')[0]}.expected.png")
    assert agreement(joined(tmp_path / "map"), expected) >= 0.997
    vastmap("join", tmp_path / "map", "-o", tmp_path / "ground.png", "--part", "ground")
    assert listed(tmp_path / "map")["props"] and not np.array_equal(
        pixels(tmp_path / "ground.png"), joined(tmp_path / "map")
    )


@pytest.mark.parametrize("name", WITH_OBJECTS)
def test_objects_are_those_that_pytmx_reads(name, tmp_path):
    folder = "/".join(name.split("/")[: 1 + name.startswith("tiled")])
    shutil.copytree(CORPUS / folder, tmp_path / folder, copy_function=shutil.copyfile)
    source = tmp_path / name
    # pytmx reads no Zstandard, and the tiles do not matter here.
    plain = ElementTree.parse(source)
    for layer in plain.findall("layer"):
        plain.getroot().remove(layer)
    plain.write(source.with_name("plain.tmx"))
    theirs = pytmx.TiledMap(detached(source.with_name("plain.tmx")))
    layers = [group.get("name") for group in ElementTree.parse(source).iterfind("objectgroup")]
    vastmap("slice", source, "-o", tmp_path / "map", *options("--objects", layers))
    ours = {record["id"]: record for record in listed(tmp_path / "map")["objects"]}
    objects = [one for layer in layers for one in theirs.get_layer_by_name(layer)]
    assert objects and set(ours) == {str(one.id) for one in objects}
    for one in objects:
        record = ours[str(one.id)]
        assert (record["name"], record["class"]) == (one.name or "", one.type or "")
        own = {key: value for key, value in one.properties.items() if key not in OF_PYTMX}
        assert record["properties"] == own
        if not one.rotation:
            points = np.array(getattr(one, "points", [(one.x, one.y), (one.x + one.width, one.y + one.height)]))
            low, high = points.min(axis=0), points.max(axis=0)
            assert record["bounds"] == pytest.approx([*(low + origin_of(tmp_path / "map")), *(high - low)], abs=0.01)


@pytest.mark.parametrize("name", ["editor/Typical_TopDown_example.ldtk", "api-sample/sample.ldtk"])
def test_objects_are_the_entities_of_ldtks_json(name, tmp_path):
    source = CORPUS / "ldtk" / name
    project = json.loads(source.read_text())
    levels = project["levels"] or project["worlds"][0]["levels"]
    levels = [
        json.loads((source.parent / level["externalRelPath"]).read_text()) if level["externalRelPath"] else level
        for level in levels
    ]
    layers = [layer["identifier"] for layer in project["defs"]["layers"] if layer["__type"] == "Entities"]
    vastmap("slice", source, "-o", tmp_path / "map", *options("--objects", layers))
    ours = {record["id"]: record for record in listed(tmp_path / "map")["objects"]}
    for level in levels:
        for layer in level["layerInstances"]:
            corner = origin_of(tmp_path / "map") + [level["worldX"], level["worldY"]]
            corner += [layer["__pxTotalOffsetX"], layer["__pxTotalOffsetY"]]
            for entity in layer["entityInstances"]:
                record, size = ours.pop(entity["iid"]), np.array([entity["width"], entity["height"]])
                assert (record["class"], record["layer"]) == (entity["__identifier"], layer["__identifier"])
                assert record["bounds"] == [*(corner + entity["px"] - size * entity["__pivot"]), *size]
                assert list(record["properties"]) == [field["__identifier"] for field in entity["fieldInstances"]]
                for field in entity["fieldInstances"]:
                    value, kind = record["properties"][field["__identifier"]], field["__type"]
                    if kind == "EntityRef":
                        assert value == (field["__value"] and field["__value"]["entityIid"])
                    elif not any(word in kind for word in ("Point", "Tile", "Color", "EntityRef")):
                        assert value == field["__value"], kind
    assert not ours


def test_the_command_joins_renders_and_lists_each_part(level, tmp_path):
    tile_map = level / "glade.pmtiles"

    def made(command, *more):
        vastmap(command, tile_map, "-o", tmp_path / "out.png", *more)
        return pixels(tmp_path / "out.png")

    assert np.array_equal(made("join"), pixels(level / "glade.png"))
    assert glade.error(made("join", "--part", "ground"), glade.ground()) == 0
    assert np.array_equal(made("join", "--part", "normal"), pixels(level / "normals.png"))
    assert glade.error(made("render", "--viewport", "640x400"), glade.picture()) == 0
    assert "normal" in vastmap("join", tile_map, "-o", tmp_path / "out.png", "--part", "glow", status=2).stderr

    near = listed(tile_map, "--region", "790,490,200,20")
    assert [record["id"] for record in near["objects"]] == ["10"]
    assert [(prop["bounds"], prop["foot"]) for prop in near["props"]] == [([940, 430, 120, 200], 630)]
    facts = json.loads(vastmap("info", tile_map, "--json").stdout)
    assert (facts["objects"], facts["props"], facts["channels"]) == (4, 3, ["normal"])
    vastmap("verify", tile_map)
    assert (
        "4 objects left out" in vastmap("slice", level / "glade.tmx", "-o", tmp_path / "m", "--props", "trees").stdout
    )


def test_the_viewers_figure_walks_among_the_props(desktop, level, tmp_path):
    def shows_the_level():
        return glade.error(desktop.screenshot()[120:520, 160:800], glade.picture()) == 0

    def coat():
        return (desktop.screenshot()[..., :3] == [230, 40, 150]).all(axis=2).sum()

    def steps_out():
        desktop.do("keydown", "Down", "sleep", 0.1, "keyup", "Down")
        return coat() >= 14 * 12

    def keep(title):
        shutil.copy(tmp_path / "screenshot.png", tmp_path / f"{title}.png")

    desktop.start(BUILT / "vastmap", "view", level / "glade.pmtiles")
    desktop.do("mousemove", 480, 320)
    eventually(lambda: desktop.do("key", "Home", "sleep", 0.5, "key", "0", "sleep", 1) or shows_the_level())
    desktop.do("key", "b")
    eventually(lambda: not shows_the_level())
    keep("objects")
    desktop.do("key", "b", "key", "c")
    normals = pixels(level / "normals.png")[400:800, 680:1320]
    eventually(lambda: distance(desktop.screenshot()[120:520, 160:800], normals)[50:].max() <= 1)
    desktop.do("key", "c", "key", "f")
    eventually(shows_the_level)
    keep("behind")
    eventually(steps_out)
    keep("before")
