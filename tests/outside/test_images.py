"""The slicer's inputs, against what Pillow and libvips decode."""

import io
import struct
import subprocess
import time
import zlib

import numpy as np
import pytest
import pyvips
from helpers import BUILT, CORPUS, distance, joined, pixels, vastmap
from PIL import Image, ImageCms, ImageOps

KINDS = {".png", ".jpg", ".tif", ".tiff", ".webp", ".bmp", ".tga", ".gif", ".qoi"}
IMAGES = sorted(p for p in (CORPUS / "images").rglob("*") if p.suffix in KINDS and "dzi" not in p.parts)


def by_pillow(path):
    picture = ImageOps.exif_transpose(Image.open(path))
    if picture.mode.startswith("I"):
        raise OSError("Pillow clamps 16-bit grey")
    if picture.mode == "La":
        # Pillow loses this planar file's alpha and libvips garbles it, so each plane is decoded alone.
        planes = [path.read_bytes()[offset:] for offset in Image.open(path).tag_v2[273]]
        planes = [Image.frombytes("L", picture.size, plane, "packbits", "L") for plane in planes]
        picture = Image.merge("La", planes).convert("LA")
    if profile := picture.info.get("icc_profile"):
        mode = "RGBA" if picture.mode == "RGBA" else "RGB"
        yield pixels(ImageCms.profileToProfile(picture, io.BytesIO(profile), ImageCms.createProfile("sRGB"), 0, mode))
    yield pixels(picture)


def by_libvips(path):
    picture = pyvips.Image.new_from_file(str(path)).autorot()
    if picture.format == "ushort":
        picture = (picture / 257).rint().cast("uchar")
    yield pixels(Image.fromarray(np.atleast_2d(picture.numpy())))


def references(path):
    for decoder in (by_pillow, by_libvips):
        try:
            yield from decoder(path)
        except (OSError, TypeError, ValueError, pyvips.Error, ImageCms.PyCMSError):
            continue


def is_lossless_8_bit_srgb(path):
    try:
        picture = Image.open(path)
    except OSError:
        return True
    tags = getattr(picture, "tag_v2", {})
    lossy = path.suffix == ".jpg" or "jpeg" in path.name or (path.suffix == ".webp" and "lossless" not in path.name)
    premultiplied = tags.get(338) == (1,)
    return not (lossy or premultiplied or "16" in path.name or picture.mode == "CMYK" or "icc_profile" in picture.info)


def test_the_corpus_is_there():
    assert len(IMAGES) > 200


@pytest.mark.parametrize("path", IMAGES, ids=lambda path: str(path.relative_to(CORPUS / "images")))
def test_a_corpus_image_slices_to_what_others_decode(path, tmp_path):
    if "x12_" in path.name or path.name == "testimgari.jpg":
        refusal = vastmap("slice", path, "-o", tmp_path / "m", status=1).stderr
        assert path.name in refusal and ("12-bit" if "x12_" in path.name else "arithmetic") in refusal
        return
    vastmap("slice", path, "-o", tmp_path / "m")
    ours = joined(tmp_path / "m")
    theirs = [reference for reference in references(path) if reference.shape == ours.shape]
    if "icc" in path.parts:
        theirs = theirs[:1]
    closest = min((distance(ours, other) * (other[..., 3:] | ours[..., 3:] > 0) for other in theirs), key=np.mean)
    assert closest.max() == 0 if is_lossless_8_bit_srgb(path) else closest.mean() < 1, (closest.max(), closest.mean())


@pytest.mark.parametrize(
    "name", ["relief", "browserquest-world.png", "kenney-sample_map.png", "schagen1689.jpg", "shadedrelief.jpg"]
)
def test_a_real_map_comes_back_in_every_lossless_format(name, relief, tmp_path):
    source = relief if name == "relief" else CORPUS / "maps" / name
    expected = pixels(source)
    for tile_format in ("png", "webp", "qoi"):
        vastmap("slice", source, "-o", tmp_path / "m", "--format", tile_format)
        ours = joined(tmp_path / "m")
        if source.suffix == ".jpg" and tile_format == "png":
            # JPEG decoders round differently; the other formats must then equal this one.
            assert distance(ours, expected).mean() < 1
            expected = ours
        assert np.array_equal(ours, expected)
        if tile_format != "qoi":
            assert np.array_equal(pixels(tmp_path / f"m/0/1_2.{tile_format}"), expected[507:763, 253:509])
    if name == "relief":
        assert (len(list(tmp_path.glob("m/0/*"))), len(list(tmp_path.glob("m/[0-9]/*")))) == (289, 409)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_every_orientation_is_applied(orientation, suffix, tmp_path):
    picture, exif = Image.fromarray(np.random.default_rng(1).integers(0, 256, (40, 70, 3), np.uint8)), Image.Exif()
    exif[274] = orientation
    picture.save(tmp_path / f"a.{suffix}", exif=exif, lossless=True)
    vastmap("slice", tmp_path / f"a.{suffix}", "-o", tmp_path / "m")
    assert np.array_equal(joined(tmp_path / "m"), pixels(ImageOps.exif_transpose(Image.open(tmp_path / f"a.{suffix}"))))


def measured(*arguments, limits=""):
    """The status, stderr, seconds and peak bytes of one run."""
    start = time.monotonic()
    script = f'{limits} exec /usr/bin/time -f %M "$@"'
    done = subprocess.run(
        ["bash", "-c", script, "-", BUILT / "vastmap", *arguments], capture_output=True, text=True, check=False
    )
    return done.returncode, done.stderr, time.monotonic() - start, int(done.stderr.split()[-1]) * 1024


def lying_headers():
    def saved(kind, **options):
        data = io.BytesIO()
        Image.new("RGB", (16, 16), "red").save(data, kind, **options)
        return bytearray(data.getvalue())

    def patched(data, at, layout, *values):
        struct.pack_into(layout, data, at, *values)
        return data

    for width, height in [(46341, 46341), (2**31 - 1, 1), (1, 2**31 - 1), (2**31, 2**31), (65535, 32769)]:
        for interlace in (0, 1):
            png = patched(saved("PNG"), 16, ">IIBBBBB", width, height, 8, 2, 0, 0, interlace)
            yield "png", patched(png, 29, ">I", zlib.crc32(png[12:29]))
        yield "bmp", patched(saved("BMP"), 18, "<II", width, height)
        yield "qoi", patched(saved("QOI"), 4, ">II", width, height)
        yield "tif", patched(patched(saved("TIFF"), 18, "<I", width), 30, "<I", height)
    for progressive, marker in [(False, b"\xff\xc0"), (True, b"\xff\xc2")]:
        jpeg = saved("JPEG", progressive=progressive)
        yield "jpg", patched(jpeg, jpeg.index(marker) + 5, ">HH", 46341, 46341)
    yield "tga", patched(saved("TGA"), 12, "<HH", 46341, 46341)
    yield "gif", patched(saved("GIF"), 6, "<HH", 46341, 46341)


def test_a_header_that_claims_two_billion_pixels_is_refused_cheaply(tmp_path):
    for suffix, data in lying_headers():
        (tmp_path / f"liar.{suffix}").write_bytes(data)
        status, message, _, peak = measured("slice", tmp_path / f"liar.{suffix}", "-o", tmp_path / "m")
        assert status == 1 and "liar." in message and "panicked" not in message and peak < 100e6, (suffix, message)
        assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("name", "options", "remedy"),
    [
        ("a.png", {}, None),
        ("a.jpg", {}, None),
        ("a.tif", {"compression": "lzw"}, None),
        ("a.tif", {"tile": True, "bigtiff": True}, None),
        ("a.png", {"interlace": True}, "without interlacing"),
        ("a.jpg", {"interlace": True}, "baseline"),
        ("a.webp", {}, "PNG or TIFF"),
    ],
)
def test_what_cannot_stream_is_refused_over_the_memory_limit(name, options, remedy, chart, tmp_path):
    pyvips.Image.new_from_file(str(chart)).replicate(1, 8).write_to_file(str(tmp_path / name), **options)
    done = vastmap(
        "slice",
        tmp_path / name,
        "-o",
        tmp_path / "m",
        "--max-memory",
        "12MiB",
        "--threads",
        2,
        status=int(bool(remedy)),
    )
    assert remedy is None or (remedy in done.stderr and "--max-memory" in done.stderr)


def test_a_huge_one_bit_png_slices_in_little_memory(tmp_path):
    Image.new("1", (16384, 16384), 1).save(tmp_path / "a.png")
    assert (
        '"tiles": 5723'
        in vastmap(
            "slice", tmp_path / "a.png", "-o", tmp_path / "m", "--max-memory", "80MiB", "--threads", 2, "--json"
        ).stdout
    )


def test_a_wide_mosaic_needs_few_open_files(tmp_path):
    picture = np.random.default_rng(1).integers(0, 256, (320, 320, 4), np.uint8)
    for x, y in np.ndindex(40, 40):
        Image.fromarray(picture[y * 8 : y * 8 + 8, x * 8 : x * 8 + 8]).save(tmp_path / f"p_{x}_{y}.png")
    assert measured("slice", tmp_path / "p_{x}_{y}.png", "-o", tmp_path / "m", limits="ulimit -n 64;")[0] == 0
    assert np.array_equal(joined(tmp_path / "m"), picture)


@pytest.mark.parametrize("name", ["m", "m.pmtiles"])
def test_a_full_disk_or_ctrl_c_leaves_the_old_map(name, chart, relief, tmp_path):
    vastmap("slice", chart, "-o", tmp_path / name)
    status, message, _, _ = measured("slice", relief, "-o", tmp_path / name, limits="trap '' XFSZ; ulimit -f 20;")
    assert status == 1 and "free some disk space" in message

    command = [BUILT / "vastmap", "slice", relief, "-o", tmp_path / name, "--effort", "best"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as slicer:
        while not (tmp_path / f".{name}.vastmap").exists():
            time.sleep(0.01)
        slicer.send_signal(2)
        assert "cancelled" in slicer.stderr.read() and slicer.wait() == 1
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert np.array_equal(joined(tmp_path / name), pixels(chart))
