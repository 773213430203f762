"""LDtk's and Aseprite's files against their own exports, and animations, palettes and PNG's colour chunks against Pillow."""

import base64
import io
import json
import shutil
import struct

import numpy as np
import pytest
from helpers import CORPUS, distance, joined, pixels, vastmap, visible
from PIL import Image, PngImagePlugin

EXPORTED = ["indexed", "layers_and_tags", "linked_cels", "tilemap_multi", "transparency"]


def sliced(source, folder, *options):
    vastmap("slice", source, "-o", folder / "map", *options)
    return joined(folder / "map")


def unpacked(source, folder):
    """The atlas's frames, and the folder of its sprites."""
    vastmap("atlas", "pack", source, "-o", folder / "a.json", "--no-bleed")
    vastmap("atlas", "unpack", folder / "a.json", "-o", folder / "sprites")
    return json.loads((folder / "a.json").read_text()), sorted((folder / "sprites").glob("*.png"))


@pytest.mark.parametrize("name", EXPORTED)
def test_each_frame_of_an_aseprite_file_is_its_export(name, tmp_path):
    source = CORPUS / "aseprite" / f"{name}.aseprite"
    exports = sorted(source.parent.glob(f"{name}*.png"))
    assert distance(visible(Image.fromarray(sliced(source, tmp_path))), visible(exports[0])).max() <= 1
    for sprite, export in zip(unpacked(source, tmp_path)[1][: len(exports)], exports, strict=True):
        assert distance(visible(sprite), visible(export)).max() <= 1, export.name


def test_each_level_of_an_ldtk_project_is_its_export(tmp_path):
    folder = shutil.copytree(CORPUS / "ldtk/api-sample", tmp_path / "sample", copy_function=shutil.copyfile)
    project = json.loads((folder / "sample.ldtk").read_text())
    levels = project["worlds"][0]["levels"]
    # The export draws a background without the scale that the editor and the project give it.
    for level in levels:
        level["__bgPos"]["scale"] = [1, 1]
    (folder / "sample.ldtk").write_text(json.dumps(project))
    world = sliced(folder / "sample.ldtk", tmp_path)
    for level in levels:
        ours = world[level["worldY"] :, level["worldX"] :][: level["pxHei"], : level["pxWid"]]
        assert distance(ours, pixels(folder / f"sample/png/{level['identifier']}.png")).max() <= 1


def test_an_int_grid_as_data_is_its_numbers(tmp_path):
    source = CORPUS / "ldtk/editor/Typical_TopDown_example.ldtk"
    world = sliced(source, tmp_path, "--layer", "Collisions", "--data")
    for level in json.loads(source.read_text())["levels"]:
        (layer,) = (layer for layer in level["layerInstances"] if layer["__identifier"] == "Collisions")
        ours = world[level["worldY"] :, level["worldX"] :][: level["pxHei"] : 16, : level["pxWid"] : 16, 0]
        assert ours.ravel().tolist() == layer["intGridCsv"]


def test_a_tabletop_map_is_its_picture_and_info_counts_its_walls(tmp_path):
    source = CORPUS / "uvtt/red-tower.dd2vtt"
    picture = Image.open(io.BytesIO(base64.b64decode(json.loads(source.read_text())["image"])))
    assert distance(sliced(source, tmp_path), pixels(picture)).max() == 0
    layers = json.loads(vastmap("info", source, "--json").stdout)["layers"]
    assert {layer["path"]: layer["objects"] for layer in layers if layer["objects"]} == {"walls": 61, "portals": 41}


@pytest.mark.parametrize(
    ("extension", "options"), [("gif", {"disposal": 2}), ("png", {}), ("webp", {"lossless": True})]
)
def test_an_animated_sprite_is_an_animation_with_its_durations(extension, options, tmp_path):
    frames = [Image.new("RGBA", (16, 12)) for _ in range(3)]
    for number, frame in enumerate(frames):
        frame.paste((250, 80 * number, 0, 255), (4 * number, 2, 4 * number + 5, 9))
    source = tmp_path / f"coin.{extension}"
    frames[0].save(source, save_all=True, append_images=frames[1:], duration=[80, 120, 200], **options)
    atlas, sprites = unpacked(source, tmp_path)
    assert [atlas["frames"][name]["duration"] for name in atlas["animations"]["coin"]] == [80, 120, 200]
    assert all(
        distance(pixels(sprite), pixels(frame)).max() == 0 for sprite, frame in zip(sprites, frames, strict=True)
    )


@pytest.mark.parametrize("name", ["a.png", "four.png", "a.bmp", "a.gif", "a.tif", "a.tga"])
def test_a_palettes_indices_are_the_data_even_where_two_share_a_colour(name, tmp_path):
    indices = np.random.default_rng(1).integers(0, 16 if name == "four.png" else 256, (21, 37), np.uint8)
    picture = Image.fromarray(indices).convert("P")
    picture.putpalette([value for index in range(int(indices.max()) + 1) for value in (index // 2, 9, 200)])
    picture.save(tmp_path / name, optimize=False)
    assert (sliced(tmp_path / name, tmp_path, "--indices")[..., 0] == indices).all()
    picture.convert("RGB").save(tmp_path / "plain.png")
    assert "no palette" in vastmap("slice", tmp_path / "plain.png", "-o", tmp_path / "m", "--indices", status=2).stderr


def test_cicp_is_applied_and_gama_is_only_warned_of(tmp_path):
    ramp = np.arange(256, dtype=np.uint8)[None].repeat(2, 0)

    def save(kind, data, mode="RGB"):
        chunks = PngImagePlugin.PngInfo()
        chunks.add(kind, data)
        Image.fromarray(ramp).convert(mode).save(tmp_path / "a.png", pnginfo=chunks)
        return vastmap("slice", tmp_path / "a.png", "-o", tmp_path / "map").stderr, joined(tmp_path / "map")[..., 1]

    light = ramp / 255
    in_srgb = 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    for mode in ("RGB", "L"):
        assert np.abs(save(b"cICP", bytes([1, 8, 0, 1]), mode)[1] - in_srgb).max() <= 1.5
    for kind, data, is_warned_of in [
        (b"cICP", bytes([1, 13, 0, 1]), False),
        (b"gAMA", struct.pack(">I", 45455), False),
        (b"gAMA", struct.pack(">I", 100000), True),
        (b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000), True),
    ]:
        warnings, values = save(kind, data)
        assert (values == ramp).all() and (kind.decode() in warnings) == is_warned_of
