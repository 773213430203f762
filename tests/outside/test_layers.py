"""Photoshop's files against psd-tools."""

import numpy as np
import pytest
from helpers import CORPUS, distance, joined, pixels, vastmap
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import BlendMode, Compression

FILES = sorted((CORPUS / "psd").glob("*.ps[bd]"))
REFUSED = {"32bit5x5.psd": "32-bit", "4x4_8bit_lab.psd": "Lab"}
READ = [path for path in FILES if path.name not in REFUSED]


def sliced(source, folder, *options):
    vastmap("slice", source, "-o", folder / "map", *options)
    return joined(folder / "map")


def premultiplied(array):
    alpha = array[..., 3:].astype(np.float32)
    return np.concatenate([array[..., :3] * alpha / 255, alpha], axis=2).round().astype(np.uint8)


def worst(ours, theirs, share=1.0):
    return np.quantile(distance(premultiplied(ours), premultiplied(pixels(theirs))).max(axis=2), share)


def flattened(document):
    return document.topil() or document.composite(color=0.0, alpha=0.0)


def alone(source, chosen):
    """What psd-tools draws of the layer at one place among all, with the groups around it."""
    document = PSDImage.open(source)
    layer = list(document.descendants())[chosen]
    kept = [layer, *(inner for inner in getattr(layer, "descendants", list)() if inner.visible)]
    while layer.parent is not document:
        kept.append(layer := layer.parent)
    for other in document.descendants():
        other.visible = any(other is one for one in kept)
    return document.composite(force=False, ignore_preview=True, color=0.0, alpha=0.0)


def path_of(layer):
    return layer.name if isinstance(layer.parent, PSDImage) else f"{path_of(layer.parent)}/{layer.name}"


def test_the_corpus_is_there():
    assert len(FILES) == 16


@pytest.mark.parametrize("name", REFUSED)
def test_a_mode_that_is_not_read_is_named(name, tmp_path):
    message = vastmap("slice", CORPUS / "psd" / name, "-o", tmp_path / "map", status=1).stderr
    assert name in message and REFUSED[name] in message and "Image > Mode" in message


@pytest.mark.parametrize("source", READ, ids=lambda path: path.name)
def test_the_flattened_picture_is_the_stored_one(source, tmp_path):
    assert worst(sliced(source, tmp_path), flattened(PSDImage.open(source))) <= 1


@pytest.mark.parametrize("source", READ, ids=lambda path: path.name)
def test_each_layer_is_drawn_alone_on_the_canvas(source, tmp_path):
    for place, layer in enumerate(PSDImage.open(source).descendants()):
        if not layer.clipping:
            ours = sliced(source, tmp_path, "--layer", path_of(layer))
            # Where the soft edges of a clipped layer and its base cross, psd-tools differs from Photoshop.
            assert worst(ours, alone(source, place), 0.9999) <= 2, layer.name


@pytest.mark.parametrize("source", READ, ids=lambda path: path.name)
def test_the_visible_layers_compose_to_the_flattened_picture(source, tmp_path):
    document = PSDImage.open(source)
    options = [word for layer in document if layer.visible for word in ("--layer", layer.name)]
    assert worst(sliced(source, tmp_path, *options), flattened(document)) <= 2


MODES = [mode.name for mode in BlendMode if mode.name not in ("PASS_THROUGH", "DISSOLVE")]


@pytest.mark.parametrize(
    ("mode", "compression"),
    [*((mode, Compression.RLE) for mode in MODES), *(("NORMAL", other) for other in Compression)],
)
def test_blend_modes_and_compressions(mode, compression, tmp_path):
    generator = np.random.default_rng(5)
    document = PSDImage.new("RGBA", (70, 50))
    for name, corner in [("under", -9), ("over", 12)]:
        picture = Image.fromarray(generator.integers(0, 256, (45, 64, 4), np.uint8))
        layer = document.create_pixel_layer(picture, name=name, top=corner, left=corner, compression=compression)
    layer.blend_mode = BlendMode[mode]
    layer.opacity = 200
    document.save(tmp_path / "a.psd")
    ours = sliced(tmp_path / "a.psd", tmp_path, "--layer", "under", "--layer", "over")
    # Three of the modes jump between two colours, and a tie may fall either way.
    share = 0.995 if mode in ("HARD_MIX", "DARKER_COLOR", "LIGHTER_COLOR") else 1.0
    assert worst(ours, document.composite(ignore_preview=True, color=0.0, alpha=0.0), share) <= 2
