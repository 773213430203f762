"""A matrix of TIFFs from three writers. The truth is the array that was written or, for JPEG, what libtiff reads."""

import itertools

import numpy as np
import pytest
import pyvips
import tifffile
from helpers import distance, joined, pixels, vastmap
from PIL import Image

SIZES = [(1, 1), (37, 53), (65, 48), (130, 17)]
UNSPECIFIED, STRAIGHT = 0, 2


def samples(size, bands, seed):
    """Runs of flat colour beside noise, from 0 to 255."""
    random = np.random.default_rng(seed)
    array = random.integers(0, 256, (*size, bands), np.uint8)
    array[:, : size[1] // 2] = array[:1, :1]
    return array


def as_rgba(colors, alpha=None):
    rgb = colors if colors.shape[2] == 3 else colors.repeat(3, axis=2)
    return np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8) if alpha is None else alpha])


def widened(array, kind):
    if np.dtype(kind).kind == "f":
        return (array / 255).astype(kind)
    return array.astype(kind) * (np.iinfo(kind).max // 255)


def read(path):
    vastmap("slice", path, "-o", path.with_suffix(".pmtiles"), "--format", "qoi")
    return joined(path.with_suffix(".pmtiles"))


CODINGS = [(None, False), ("packbits", False), *itertools.product(["lzw", "zlib", "zstd"], [False, True])]
BANDS = [(1, ()), (1, (STRAIGHT,)), (3, ()), (3, (STRAIGHT,)), (3, (UNSPECIFIED,)), (3, (UNSPECIFIED, STRAIGHT))]
STORAGES = [{"rowsperstrip": 5}, {"rowsperstrip": 9999}, {"tile": (16, 32)}]


@pytest.mark.parametrize(("compression", "predictor"), CODINGS)
@pytest.mark.parametrize("kind", ["uint8", "uint16", "uint32", "float16", "float32", "float64"])
def test_what_tifffile_writes(compression, predictor, kind, tmp_path):
    matrix = itertools.product(BANDS, STORAGES, ["contig", "separate"])
    for index, ((colors, extras), storage, planes) in enumerate(matrix):
        array = samples(SIZES[(index + index // 4) % 4], colors + len(extras), index)
        stored = widened(array, kind)
        if array.shape[2] == 1:
            stored, planes = stored[..., 0], None
        elif planes == "separate":
            stored = stored.transpose(2, 0, 1)
        options = {"byteorder": "<>"[index // 2 % 2], "bigtiff": index % 3 == 0, "planarconfig": planes, **storage}
        photometric = "rgb" if colors == 3 else "minisblack"
        path = tmp_path / "a.tif"
        tifffile.imwrite(
            path,
            stored,
            photometric=photometric,
            extrasamples=extras,
            compression=compression,
            predictor=predictor,
            **options,
        )
        expected = as_rgba(array[..., :colors], array[..., -1] if STRAIGHT in extras else None)
        assert np.array_equal(read(path), expected), (colors, extras, options)


@pytest.mark.parametrize("bits", [1, 2, 4, 12])
def test_samples_that_are_not_whole_bytes(bits, tmp_path):
    most = 2**bits - 1
    array = np.random.default_rng(bits).integers(0, most + 1, (37, 53, 1)).astype("uint8" if bits < 8 else "uint16")
    for photometric in ("minisblack", "miniswhite"):
        stored = array[..., 0].astype(bool) if bits == 1 else array[..., 0]
        tifffile.imwrite(tmp_path / "a.tif", stored, bitspersample=bits, photometric=photometric)
        grey = np.rint(array * (255 / most)).astype(np.uint8)
        expected = as_rgba(grey if photometric == "minisblack" else 255 - grey)
        assert distance(read(tmp_path / "a.tif"), expected).max() <= (bits > 8)


@pytest.mark.parametrize("compression", ["none", "lzw", "deflate", "packbits"])
@pytest.mark.parametrize("predictor", ["none", "horizontal"])
def test_what_libvips_writes(compression, predictor, tmp_path):
    matrix = itertools.product([1, 2, 3, 4], [False, True], ["uint8", "uint16"], [(37, 53), (300, 270)])
    for index, (bands, tile, kind, size) in enumerate(matrix):
        array = samples(size, bands, index)
        meaning = [["b-w", "srgb"], ["grey16", "rgb16"]][kind == "uint16"][bands > 2]
        picture = pyvips.Image.new_from_array(widened(array, kind), interpretation=meaning)
        picture.tiffsave(str(tmp_path / "a.tif"), compression=compression, predictor=predictor, tile=tile, pyramid=tile)
        expected = as_rgba(array[..., : 3 if bands > 2 else 1], array[..., -1] if bands % 2 == 0 else None)
        assert np.array_equal(read(tmp_path / "a.tif"), expected), (bands, tile, kind, size)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits"])
@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "RGBX", "CMYK", "YCbCr"])
def test_what_pillow_writes(compression, mode, tmp_path):
    source = Image.fromarray(samples((37, 53), 4, 1))
    picture = source.convert("RGB").convert(mode.removesuffix("A"))
    if mode.endswith("A"):
        picture.putalpha(source.getchannel("A"))
    picture.save(tmp_path / "a.tif", compression=compression)
    assert distance(read(tmp_path / "a.tif"), pixels(picture)).max() <= (2 if mode in ("CMYK", "YCbCr") else 0)


@pytest.mark.parametrize("compression", ["tiff_ccitt", "group3", "group4"])
@pytest.mark.parametrize("tags", [{}, {266: 2}, {262: 0}, {292: 1}, {292: 5}, {278: 7}], ids=str)
def test_fax_codings(compression, tags, tmp_path):
    if 292 in tags and compression != "group3":
        tags = {}
    picture = Image.fromarray(samples((37, 3001), 1, 1)[..., 0] > 99)
    picture.save(tmp_path / "a.tif", compression=compression, tiffinfo=tags)
    assert np.array_equal(read(tmp_path / "a.tif"), pixels(tmp_path / "a.tif"))


@pytest.mark.parametrize("options", [{"Q": 80}, {"Q": 95}, {"Q": 80, "tile": True}, {"Q": 95, "tile": True}], ids=str)
def test_jpeg_chunks(options, chart, tmp_path):
    picture = pyvips.Image.new_from_file(str(chart)).crop(0, 0, 301, 277)
    for source in (picture, picture.colourspace("b-w")):
        source.tiffsave(str(tmp_path / "a.tif"), compression="jpeg", **options)
        assert distance(read(tmp_path / "a.tif"), pixels(tmp_path / "a.tif")).mean() < 1


@pytest.mark.parametrize("bands", [3, 4])
def test_webp_chunks(bands, tmp_path):
    array = samples((70, 53), bands, 1) | 1
    options = {"compression": "webp", "compressionargs": {"lossless": True}, "tile": (32, 32)}
    tifffile.imwrite(tmp_path / "a.tif", array, photometric="rgb", **options)
    assert np.array_equal(read(tmp_path / "a.tif"), as_rgba(array[..., :3], array[..., 3] if bands == 4 else None))


def test_one_strip_of_over_128_mib_streams(tmp_path):
    Image.new("RGB", (6700, 6700), (1, 2, 3)).save(tmp_path / "a.tif")
    vastmap("slice", tmp_path / "a.tif", "-o", tmp_path / "m", "--max-memory", "32MiB", "--threads", 2)
    assert (pixels(tmp_path / "m/0/26_26.png") == (1, 2, 3, 255)).all()


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("options", [{"rowsperstrip": 7}, {"rowsperstrip": 400}, {"tile": (48, 80)}], ids=str)
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_chunks_that_are_decoded_side_by_side(threads, options, planes, tmp_path):
    array = samples((1501, 1203), 3, 1)
    stored = array if planes == "contig" else array.transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", compression="lzw", planarconfig=planes, **options)
    vastmap("slice", tmp_path / "a.tif", "-o", tmp_path / "m", "--threads", threads)
    assert np.array_equal(joined(tmp_path / "m"), as_rgba(array))
