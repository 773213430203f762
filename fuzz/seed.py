"""Fills fuzz/corpus with a few valid files for each target."""

import gzip
import json
import plistlib
import struct
import zlib
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "tests/fixtures/v1"


def read(pattern: str) -> list[bytes]:
    """The fixtures that match."""
    return [path.read_bytes() for path in sorted(FIXTURES.glob(pattern))]


def archive(metadata: bytes, compression: int) -> bytes:
    """A small archive with a leaf directory. Uncompressed, its every byte is open to mutation."""
    tile = read("grid-png/0/0_0.png")[0]
    pack = gzip.compress if compression == 2 else bytes
    leaf = pack(bytes([2, 0, 1, 1, 4, *[len(tile) & 127 | 128, len(tile) >> 7] * 2, 1, 1]))
    sections = [pack(bytes([1, 0, 0, len(leaf), 1])), pack(metadata), leaf, tile]
    places = [n for i, part in enumerate(sections) for n in (127 + sum(map(len, sections[:i])), len(part))]
    header = struct.pack("<7sB11Q6B25x", b"PMTiles", 3, *places, 5, 2, 1, 1, compression, 1, 2, 0, 1)
    return header + b"".join(sections)


def png_seed(level: int, channels: int) -> bytes:
    """A shape of 23×19, and rows with every filter."""
    rows = [bytes([y % 5, *(x * x * y % 7 for x in range(23 * channels))]) for y in range(19)]
    return bytes([23, 19, channels - 3]) + zlib.compress(b"".join(rows), level)


def main() -> None:
    """Writes the files."""
    manifest = read("xyz/map.json")[0].replace(b"xyz", b"pmtiles")
    rect = {"x": 1, "y": 2, "w": 3, "h": 4}
    frame = {
        "frame": rect,
        "duration": 9,
        "anchor": rect,
        "vertices": [[0, 0], [3, 0], [0, 4]],
        "triangles": [[0, 1, 2]],
    }
    tags = {"frameTags": [{"name": "t", "from": 0, "to": 1, "direction": "pingpong"}]}
    rich_json = json.dumps({"frames": {"a": frame, "b": frame}, "animations": {"c": ["a"]}, "meta": tags}).encode()
    old = {
        "x": 1,
        "y": 1,
        "width": 2,
        "height": 3,
        "offsetX": 0.5,
        "offsetY": 1,
        "originalWidth": 9,
        "originalHeight": 9,
    }
    old_plist = plistlib.dumps(
        {"frames": {"a": {**old, "vertices": "0 0 2 0 0 3", "triangles": "0 1 2", "anchor": "{0,1}"}}}
    )
    plists = [old_plist, *read("atlas/*.plist")]
    starling = 'x="1" y="2" width="3" height="4" rotated="true" frameX="-1" frameY="0" frameWidth="9" frameHeight="9" pivotX="1"'
    seeds = {
        "png": [png_seed(level, channels) for level in (0, 1, 9) for channels in (3, 4)],
        "manifest": read("*/map.json"),
        "deep_zoom": [*read("*.dzi"), read("*.dzi")[0].split(b"<!--")[0]],
        "pmtiles": [archive(metadata, compression) for metadata in (b"{}", manifest) for compression in (1, 2)],
        "plist": [*plists, *(plistlib.dumps(plistlib.loads(text), fmt=plistlib.FMT_BINARY) for text in plists)],
        "json": [text[1:] for text in (rich_json, *read("atlas/*.json"))],
        "gdx": [*read("atlas/*.atlas"), b"p.png\nsize:9,9\na\nbounds:1,2,3,4\noffsets:1,1,7,6\nrotate:270\nindex:2\n"],
        "starling": [f' imagePath="p.png"><SubTexture name="a&amp;" {starling}/></TextureAtlas>'.encode()],
    }
    for target, files in seeds.items():
        (HERE / "corpus" / target).mkdir(parents=True, exist_ok=True)
        for index, data in enumerate(files):
            (HERE / "corpus" / target / f"seed-{index}").write_bytes(data)


if __name__ == "__main__":
    main()
